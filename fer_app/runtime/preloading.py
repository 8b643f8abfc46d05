"""The large libraries of the pages other than Home, which a server imports as it starts."""

import gc
import threading
from functools import cache
from importlib import import_module

# A process cannot unload these, and a page that imported them would stall for seconds.
_MODULE_NAMES = (
    "pandas",
    "pyarrow",
    "aiortc",  # not streamlit_webrtc, which must be imported in a script run
    "scipy.signal",
    "fer_core.learning.experiment",
)
_lock = threading.Lock()  # two threads that enter one import cycle can see partial modules


@cache
def _import_modules() -> None:
    for name in _MODULE_NAMES:
        import_module(name)
    gc.collect()
    gc.freeze()  # later collections skip the libraries' objects


def load_libraries() -> None:
    """Import the libraries once, or wait for the thread that is importing them."""
    with _lock:
        _import_modules()


def are_libraries_loaded() -> bool:
    """Return whether `load_libraries` would return at once."""
    return _import_modules.cache_info().currsize > 0

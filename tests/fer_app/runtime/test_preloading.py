import subprocess
import sys

SCRIPT = """
import sys
from fer_app.runtime import preloading
assert not preloading.are_libraries_loaded()
preloading.load_libraries()
assert preloading.are_libraries_loaded()
print(*sys.modules)
"""


def test_preloading_imports_sklearn_but_not_streamlit_webrtc():
    module_names = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert "sklearn.ensemble" in module_names
    assert "streamlit_webrtc" not in module_names

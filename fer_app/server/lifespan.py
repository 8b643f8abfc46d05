"""The background tasks of a running server."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

from starlette.formparsers import MultiPartParser
from streamlit.runtime import Runtime

from fer_app.runtime import allocator, preloading
from fer_app.runtime.registry import get_registry
from fer_app.runtime.warning_filters import ignore_expected_warnings
from fer_core.detection.network import release_idle_interpreters

_EXPIRY_INTERVAL_S = 2
_COLLECTION_INTERVAL_S = 20
_INTERPRETER_TIMEOUT_S = 20
_TRIM_INTERVAL_S = 1


def _load_pipeline() -> None:
    """Import what the pages need before the first visitor does, Home's part first."""
    import_module("cv2").setNumThreads(1)
    import_module("fer_app.views.home.view")
    import_module("fer_app.camera.capacity").get_camera_limit()
    preloading.load_libraries()


def _release_memory() -> None:
    get_registry().measure_usage()
    release_idle_interpreters(_INTERPRETER_TIMEOUT_S)
    gc.collect()  # Streamlit's collection after every rerun is off because it stalls the cameras
    allocator.trim_heap()


async def _release_memory_periodically() -> None:
    while True:
        await asyncio.sleep(_COLLECTION_INTERVAL_S)
        await asyncio.to_thread(_release_memory)


async def _trim_heap_during_jobs() -> None:
    """Jobs free frames and uploads, whose pages would add up between two collections."""
    while True:
        await asyncio.sleep(_TRIM_INTERVAL_S)
        if get_registry().scheduler.job_count:
            await asyncio.to_thread(allocator.trim_heap)


async def _expire_workspaces_periodically() -> None:
    while True:
        await asyncio.sleep(_EXPIRY_INTERVAL_S)
        for session_id in await asyncio.to_thread(get_registry().erase_expired):
            # Streamlit's own expiry does not release a session's uploads and media files.
            Runtime.instance().close_session(session_id)


@asynccontextmanager
async def run_lifespan(app: Any) -> AsyncIterator[None]:
    """Own the workspaces and their job threads while the server runs.

    Parameters
    ----------
    app : st.App
        Unused.
    """
    ignore_expected_warnings()
    MultiPartParser.spool_max_size = 0  # otherwise uploads over 1 MB are spooled to disk
    allocator.configure_allocator()
    registry = get_registry()
    registry.is_serving = True
    tasks = [
        asyncio.create_task(asyncio.to_thread(_load_pipeline)),
        asyncio.create_task(_release_memory_periodically()),
        asyncio.create_task(_trim_heap_during_jobs()),
        asyncio.create_task(_expire_workspaces_periodically()),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        registry.shut_down()
        get_registry.cache_clear()

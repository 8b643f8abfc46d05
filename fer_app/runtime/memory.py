"""Memory budgets, and the size of the objects that count against them."""

import dataclasses
import sys
import threading
from collections import deque
from functools import partial
from typing import NamedTuple

import psutil

from fer_core.common.errors import MienError
from fer_core.common.settings import get_settings

_SERVER_MEMORY_FRACTION = 0.2
_MIN_WORKSPACE_BYTES = 150_000_000  # the largest upload, with its results
_MAX_WORKSPACE_BYTES = 1_000_000_000

analysis_slots = threading.BoundedSemaphore(2)
"""Held by a script thread while it decodes video or runs networks, which takes 30 to 40 MB.

Streamlit runs every tab's script at once. Jobs and cameras are bounded by their workers instead.
"""


class BudgetExceeded(MienError):
    """New work does not fit in memory. Existing work is unchanged."""


class Budget(NamedTuple):
    """Memory limits in bytes: for one workspace, and for all of them together."""

    workspace_bytes: int
    server_bytes: int


def compute_budget(memory_bytes: int | None = None) -> Budget:
    """Derive the memory limits from the size of a machine.

    Parameters
    ----------
    memory_bytes : int, optional
        Physical memory. Defaults to this machine's.

    Returns
    -------
    Budget
        For the server, `MIEN_WORKSPACE_MEMORY_MB` or else a fifth of the memory. For one workspace,
        a third of that, clipped to the range from 150 MB to 1 GB.
    """
    server_bytes = int((memory_bytes or psutil.virtual_memory().total) * _SERVER_MEMORY_FRACTION)
    if configured_mb := get_settings().workspace_memory_mb:
        server_bytes = configured_mb * 10**6
    workspace_bytes = min(max(server_bytes // 3, _MIN_WORKSPACE_BYTES), _MAX_WORKSPACE_BYTES)
    return Budget(workspace_bytes, server_bytes)


def _list_references(value: object) -> list[object]:
    """Copy the references in one step, because another thread may be changing the container."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return list(value)
    if isinstance(value, partial):
        return [value.args, value.keywords]
    if isinstance(value, type):
        return []
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    if type(value).__module__.startswith("fer_"):
        return list(getattr(value, "__dict__", {}).values())
    return []


def measure_bytes(root: object) -> int:
    """Estimate the memory that an object keeps alive.

    Containers, dataclasses and instances of this project's classes are traversed, and each object
    is counted once. An object with an `nbytes` attribute reports its own size and is not traversed.

    Parameters
    ----------
    root : object
        The object to measure.

    Returns
    -------
    int
        The size in bytes.
    """
    visited: dict[int, object] = {}
    stack, byte_count = [root], 0
    while stack:
        value = stack.pop()
        if id(value) in visited:
            continue
        visited[id(value)] = value
        if isinstance(own_bytes := getattr(value, "nbytes", None), int):
            byte_count += own_bytes
        else:
            byte_count += sys.getsizeof(value)
            stack += _list_references(value)
    return byte_count

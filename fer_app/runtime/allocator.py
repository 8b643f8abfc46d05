"""Settings and calls that make glibc return freed memory. They do nothing on other systems."""

import ctypes
import platform

# By default each thread has its own arena, which keeps up to 64 MB of freed frames and uploads.
_MALLOC_OPTIONS = {
    -1: 16 * 2**20,  # M_TRIM_THRESHOLD
    -3: 2 * 2**20,  # M_MMAP_THRESHOLD: above a camera's frame, below an HD video's
    -8: 2,  # M_ARENA_MAX
}
_PR_SET_THP_DISABLE = 41
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def configure_allocator() -> None:
    """Limit the arenas, and disable transparent huge pages for this process."""
    if _glibc:
        for option, value in _MALLOC_OPTIONS.items():
            _glibc.mallopt(option, value)
        # NumPy and x264 request huge pages, with which the kernel refills the trimmed heap.
        _glibc.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def trim_heap() -> None:
    """Return the heap's free pages to the system, which `free` does only at the heap's end."""
    if _glibc:
        _glibc.malloc_trim(0)

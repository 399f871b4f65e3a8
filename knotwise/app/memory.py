"""Keep the process small enough for a small host, where the allocator would hold on to what has been freed."""

import ctypes
import os
import platform
from functools import cache

_M_ARENA_MAX = -8  # From malloc.h.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@cache
def share_freed_memory() -> None:
    """Left alone, glibc keeps a heap for each thread and Arrow one of its own."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if _GLIBC is not None:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Left alone, glibc stays at the size of the largest job."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)

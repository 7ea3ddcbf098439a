"""Keeps a process that handles large rule sets for months from holding on to their memory."""

import ctypes
import gc

FRUGAL_ENVIRONMENT = {"PYTHONMALLOC": "malloc", "MALLOC_ARENA_MAX": "1"}
"""Else each thread, and Python's own allocator, would keep freed memory out of a trim's reach."""


def return_freed_memory() -> None:
    gc.collect()
    # Only glibc keeps freed memory, and only it has this function.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

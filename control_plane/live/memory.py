"""Keeps a process that handles large rule sets for months from holding on to their memory."""

import ctypes
import gc


def return_freed_memory() -> None:
    gc.collect()
    # Only glibc keeps freed memory, and only it has this function.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

"""Compiles with the system's Hyperscan or Vectorscan, so that the host starts without a wait."""

import ctypes
import functools
from collections.abc import Sequence

from dfa_compiler.model import CompileError

_LIBRARY = "libhs.so.5"
_FLAG_SINGLEMATCH = 8
_MODE_BLOCK = 1


class _Error(ctypes.Structure):
    _fields_ = (("message", ctypes.c_char_p), ("expression", ctypes.c_int))


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(_LIBRARY)
    except OSError as error:
        raise CompileError(
            f"cannot load {_LIBRARY}: install the Debian package libhyperscan5 or libvectorscan5"
        ) from error


def serialized_database(expressions: Sequence[bytes]) -> bytes:
    """A block-mode database that reports each expression once, by its position."""
    library, count = _library(), len(expressions)
    database, error = ctypes.c_void_p(), ctypes.POINTER(_Error)()
    if library.hs_compile_multi(
        (ctypes.c_char_p * count)(*expressions),
        (ctypes.c_uint * count)(*[_FLAG_SINGLEMATCH] * count),
        (ctypes.c_uint * count)(*range(count)),
        count,
        _MODE_BLOCK,
        None,
        ctypes.byref(database),
        ctypes.byref(error),
    ):
        message = error.contents.message.decode(errors="replace")
        library.hs_free_compile_error(error)
        raise CompileError(f"Hyperscan cannot compile the rules' literals: {message}")

    data, size = ctypes.c_void_p(), ctypes.c_size_t()
    status = library.hs_serialize_database(database, ctypes.byref(data), ctypes.byref(size))
    library.hs_free_database(database)
    if status:
        raise CompileError(f"Hyperscan cannot serialize the rules' literals: error {status}")
    serialized = ctypes.string_at(data, size.value)
    ctypes.CDLL(None).free(data)
    return serialized

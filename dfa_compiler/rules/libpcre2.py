"""Checks a regular expression with the library that will run it."""

import ctypes
import functools

from dfa_compiler.model import CompileError, PcreOption

_LIBRARY = "libpcre2-8.so.0"

# From pcre2.h.
_OPTION_BITS = {
    PcreOption.CASELESS: 0x00000008,
    PcreOption.DOLLAR_ENDONLY: 0x00000010,
    PcreOption.DOTALL: 0x00000020,
    PcreOption.EXTENDED: 0x00000080,
    PcreOption.MULTILINE: 0x00000400,
    PcreOption.UNGREEDY: 0x00040000,
    PcreOption.ANCHORED: 0x80000000,
}


@functools.lru_cache(maxsize=4096)
def compile_error(pattern: bytes, options: PcreOption) -> str | None:
    """Why PCRE2 rejects the pattern, or None if it compiles."""
    library = _library()
    bits = _bits(options)
    error, offset = ctypes.c_int(), ctypes.c_size_t()
    code = library.pcre2_compile_8(pattern, len(pattern), bits, error, offset, None)
    if code:
        library.pcre2_code_free_8(code)
        return None
    message = ctypes.create_string_buffer(256)
    library.pcre2_get_error_message_8(error, message, len(message))
    return f"{message.value.decode()} at offset {offset.value}"


@functools.cache
def _bits(options: PcreOption) -> int:
    return sum(_OPTION_BITS[option] for option in options)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_LIBRARY)
    except OSError as error:
        raise CompileError(
            f"pcre rules need {_LIBRARY}; install the Debian package libpcre2-8-0"
        ) from error
    library.pcre2_compile_8.restype = ctypes.c_void_p
    library.pcre2_compile_8.argtypes = [
        ctypes.c_char_p,
        ctypes.c_size_t,
        ctypes.c_uint32,
        ctypes.POINTER(ctypes.c_int),
        ctypes.POINTER(ctypes.c_size_t),
        ctypes.c_void_p,
    ]
    library.pcre2_code_free_8.restype = None
    library.pcre2_code_free_8.argtypes = [ctypes.c_void_p]
    library.pcre2_get_error_message_8.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t]
    return library

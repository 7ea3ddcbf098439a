"""PCRE2's interpreter through ctypes, since Python's `re` speaks another dialect."""

import ctypes
import functools
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint32, c_void_p

from dfa_compiler.model import PcreOption

_OPTION_BITS = {
    PcreOption.CASELESS: 0x8,
    PcreOption.DOLLAR_ENDONLY: 0x10,
    PcreOption.DOTALL: 0x20,
    PcreOption.EXTENDED: 0x80,
    PcreOption.MULTILINE: 0x400,
    PcreOption.UNGREEDY: 0x40000,
    PcreOption.ANCHORED: 0x80000000,
}
_NOT_BEGINNING_OF_LINE = 1
_LIBRARY = ctypes.CDLL("libpcre2-8.so.0")


def _function(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((f"pcre2_{name}_8", _LIBRARY))


_compile = _function("compile", c_void_p, c_char_p, c_size_t, c_uint32, *[c_void_p] * 3)
_match = _function(
    "match", c_int, c_void_p, c_char_p, c_size_t, c_size_t, c_uint32, c_void_p, c_void_p
)
_MATCH_DATA = _function("match_data_create", c_void_p, c_uint32, c_void_p)(1, None)
_SPAN = _function("get_ovector_pointer", POINTER(c_size_t), c_void_p)(_MATCH_DATA)


@functools.cache
def _compiled(pattern, options):
    bits = sum(bit for option, bit in _OPTION_BITS.items() if option in options)
    code = _compile(pattern, len(pattern), bits, byref(c_int()), byref(c_size_t()), None)
    assert code, f"PCRE2 refuses {pattern!r}"
    return code


def spans(pcre, subject, starts_at_beginning):
    """Yields (start, end) of the match at each place where one starts."""
    if PcreOption.ANCHORED in pcre.options and not starts_at_beginning:
        return
    code = _compiled(pcre.pattern, pcre.options)
    flags = 0 if starts_at_beginning else _NOT_BEGINNING_OF_LINE
    position = 0
    while _match(code, subject, len(subject), position, flags, _MATCH_DATA, None) >= 0:
        start, end = _SPAN[0], _SPAN[1]
        yield start, end
        position = start + 1

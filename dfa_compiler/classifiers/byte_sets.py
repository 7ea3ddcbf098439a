"""Sets of byte values as 256-bit numbers, as PCRE2's default tables have them."""

import string
from collections.abc import Iterable


def of(values: Iterable[int]) -> int:
    return sum(1 << value for value in set(values))


ALL = of(range(256))
_CASE_DISTANCE = ord("a") - ord("A")
_UPPER = of(string.ascii_uppercase.encode())
_LOWER = of(string.ascii_lowercase.encode())
_DIGITS = of(string.digits.encode())

POSIX = {
    b"alnum": _UPPER | _LOWER | _DIGITS,
    b"alpha": _UPPER | _LOWER,
    b"ascii": of(range(128)),
    b"blank": of(b" \t"),
    b"cntrl": of([*range(32), 127]),
    b"digit": _DIGITS,
    b"graph": of(range(33, 127)),
    b"lower": _LOWER,
    b"print": of(range(32, 127)),
    b"punct": of(string.punctuation.encode()),
    b"space": of(string.whitespace.encode()),
    b"upper": _UPPER,
    b"word": _UPPER | _LOWER | _DIGITS | of(b"_"),
    b"xdigit": of(string.hexdigits.encode()),
}

ESCAPES = {
    b"d": _DIGITS,
    b"h": of(b" \t\xa0"),
    b"s": POSIX[b"space"],
    b"v": of(b"\n\v\f\r\x85"),
    b"w": POSIX[b"word"],
}


def in_both_cases(values: int) -> int:
    return values | (values & _UPPER) << _CASE_DISTANCE | (values & _LOWER) >> _CASE_DISTANCE

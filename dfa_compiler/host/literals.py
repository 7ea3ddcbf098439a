"""The literals by which the host can find a rule, where they may lie, and how rare they are."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from dfa_compiler.host.layout import ANYWHERE, LONGEST_LITERAL
from dfa_compiler.model import (
    Base64Decode,
    Content,
    IsDataAt,
    PayloadTest,
    Size,
    Variable,
    moves_cursor,
)

_BITS_OF_A_PLACE = 8
"""What a literal gains by having one place, where another may be anywhere in a few hundred."""

_AT_THE_END = IsDataAt(1, negated=True, relative=True)


def _byte_bits(byte: int) -> int:
    if byte == 0:
        return 2
    if byte in b"\x01\xff \r\n":
        return 4
    return 5 if chr(byte).isascii() and chr(byte).isalnum() else 7


_MORE_BITS = bytes(_byte_bits(byte) - 1 for byte in range(256))


@functools.lru_cache(maxsize=4096)
def _rarity(text: bytes) -> int:
    """Roughly -log2 of the chance to meet `text` at one position. A repeated byte adds little."""
    return sum(bytes(set(text)).translate(_MORE_BITS)) + len(text)


class Literal(NamedTuple):
    """As `layout.Literal`."""

    text: bytes
    nocase: bool
    first_start: int
    last_start: int
    tail: int
    least_size: int
    most_size: int

    @property
    def rarity(self) -> int:
        places = 1 if self.tail != ANYWHERE else self.last_start - self.first_start + 1
        gain = _BITS_OF_A_PLACE + 1 - places.bit_length()
        return _rarity(self.text) + (gain if gain > 0 else 0)


def required_literals(
    tests: Sequence[PayloadTest], *, has_size: bool, has_end: bool, only_fast: bool = False
) -> list[tuple[Literal, bool]]:
    """Each literal that a match needs in the buffer, and whether it is the `fast_pattern`.

    The flags tell whether a scan sees the size and the end that the tests will see.
    """
    found = []
    sizes = _sizes(tests) if has_size else (0, ANYWHERE)
    cursor: tuple[int, int] | None = (0, 0)
    for number, test in enumerate(tests, 1):
        if isinstance(test, Content):
            if test.negated:
                continue
            starts = None if test.span is None else _starts(test, cursor)
            if test.fast_pattern or not only_fast:
                is_last = test.ends_with or (number < len(tests) and tests[number] == _AT_THE_END)
                literal = _literal(test, starts, is_last and has_end, sizes)
                found.append((literal, test.fast_pattern))
            cursor = starts and (starts[0] + len(test.pattern), starts[1] + len(test.pattern))
        elif isinstance(test, Base64Decode):
            break
        elif moves_cursor(test):
            cursor = None
    return found


def _sizes(tests: Sequence[PayloadTest]) -> tuple[int, int]:
    for test in tests:
        if isinstance(test, Base64Decode):
            break
        if isinstance(test, Size) and not (test.negated or test.relative):
            return min(max(test.low, 0), ANYWHERE), min(max(test.high, 0), ANYWHERE)
    return 0, ANYWHERE


def _starts(content: Content, cursor: tuple[int, int] | None) -> tuple[int, int] | None:
    """The first and last position at which it can start. None unless there is a last."""
    base = cursor if content.relative else (0, 0)
    start, span = content.start or 0, content.span
    if base is None or span is None or isinstance(start, Variable) or isinstance(span, Variable):
        return None
    if span < len(content.pattern):
        return None
    first, last = max(base[0] + start, 0), base[1] + start + span - len(content.pattern)
    return (first, last) if first <= last < ANYWHERE - len(content.pattern) else None


def _literal(
    content: Content, starts: tuple[int, int] | None, is_last: bool, sizes: tuple[int, int]
) -> Literal:
    whole = content.pattern.lower() if content.nocase else content.pattern
    text, skipped = whole, 0
    if (spare := len(whole) - LONGEST_LITERAL) > 0:
        offsets = (*range(0, spare, LONGEST_LITERAL // 2), spare)
        skipped = max(offsets, key=lambda at: _rarity(whole[at : at + LONGEST_LITERAL]))
        text = whole[skipped : skipped + LONGEST_LITERAL]
    first, last = (starts[0] + skipped, starts[1] + skipped) if starts else (0, ANYWHERE)
    tail = len(whole) - skipped - len(text) if is_last else ANYWHERE
    return Literal(text, content.nocase and text != text.upper(), first, last, tail, *sizes)

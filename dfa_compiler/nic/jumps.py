"""What a byte_jump says of the number that it reads: a jump past the buffer's end fails."""

import itertools
from dataclasses import replace

from dfa_compiler.model import (
    Base64Decode,
    ByteJump,
    ByteTest,
    Comparison,
    JumpOrigin,
    PayloadTest,
    Pcre,
    PcreOption,
    Scope,
)

_MODEST = 1 << 16


def _needs_the_start(test: PayloadTest) -> bool:
    return (
        isinstance(test, Pcre)
        and not (test.negated or test.relative)
        and not test.options & (PcreOption.MULTILINE | PcreOption.EXTENDED)
        and test.pattern.startswith(b"^")
        and test.pattern[1:2] not in b"*+?{"
        and b"|" not in test.pattern
    )


def implied_test(jump: ByteJump, tests: tuple[PayloadTest, ...], scope: Scope) -> ByteTest | None:
    """No window has 2^23 bytes, so the top byte of a 32-bit jump within one is 0."""
    number = jump.number
    if (number.size, number.base, jump.bitmask) != (4, None, None):
        return None
    if not (0 < jump.multiplier < _MODEST and abs(jump.post_offset) < _MODEST):
        return None
    # A stream's beginning may lie far before its window.
    on_the_wire = itertools.takewhile(lambda test: not isinstance(test, Base64Decode), tests)
    sees_the_start = scope is Scope.PACKET or any(map(_needs_the_start, on_the_wire))
    if jump.origin is JumpOrigin.BEGINNING and not sees_the_start:
        return None
    if not isinstance(number.offset, int):
        return None
    top_byte = replace(number, size=1, offset=number.offset + 3 * number.little_endian)
    return ByteTest(top_byte, Comparison.EQUAL, 0)

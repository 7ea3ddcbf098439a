"""Works out where a rule's tests can lie, from the start and from each other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dfa_compiler.model import (
    Base64Decode,
    ByteJump,
    ByteTest,
    Content,
    PayloadTest,
    Scope,
    Variable,
    moves_cursor,
)
from dfa_compiler.nic.jumps import implied_test

START = 0


@dataclass(frozen=True, slots=True)
class Place:
    """A position: `offset` bytes after a base, and between two distances from the start.

    Places with the same base are a fixed distance apart. Base START is the start itself.
    """

    base: int = START
    offset: int = 0
    earliest: int = 0
    latest: float = 0

    def after(self, distance: int) -> "Place":
        return Place(
            self.base,
            self.offset + distance,
            max(self.earliest + distance, 0),
            self.latest + distance,
        )


@dataclass(frozen=True, slots=True)
class Placed:
    """A test that every match satisfies, with the place of its first byte."""

    test: Content | ByteTest
    place: Place
    length: int


def _place_content(content: Content, cursor: Place, base: int) -> Place:
    if isinstance(content.start, Variable):
        return Place(base, latest=math.inf)
    first = (cursor if content.relative else Place()).after(content.start or 0)
    slack = content.span - len(content.pattern) if isinstance(content.span, int) else math.inf
    if slack == 0:
        return first
    return replace(first, base=base, offset=0, latest=first.latest + max(slack, 0))


def _place_byte_test(test: ByteTest, cursor: Place) -> Iterator[Placed]:
    number = test.number
    if isinstance(number.size, int) and isinstance(number.offset, int):
        origin = cursor if number.relative else Place()
        yield Placed(test, origin.after(number.offset), number.size)


def place_tests(tests: tuple[PayloadTest, ...], scope: Scope) -> Iterator[Placed]:
    """Each content that is not negated, and each byte test with a constant size and offset,
    which a jump may imply.

    What follows a decoding is not on the wire.
    """
    cursor = Place()
    for base, test in enumerate(tests, START + 1):
        if isinstance(test, Base64Decode):
            return
        if isinstance(test, Content) and not test.negated:
            place = _place_content(test, cursor, base)
            yield Placed(test, place, len(test.pattern))
            cursor = place.after(len(test.pattern))
        elif isinstance(test, ByteTest):
            yield from _place_byte_test(test, cursor)
        elif moves_cursor(test):
            if isinstance(test, ByteJump) and (implied := implied_test(test, tests, scope)):
                yield from _place_byte_test(implied, cursor)
            cursor = Place(base, latest=math.inf)

"""Glushkov's automaton of one pattern: a position for each byte that the pattern reads.

Sets of positions are the bits of a number.
"""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dfa_compiler.classifiers.classifier import PatternError
from dfa_compiler.classifiers.syntax import Chain, Choice, Node, OneOf, Repeat, Start

MOST_POSITIONS = 4096


def members(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest


@dataclass(frozen=True)
class Ends:
    """How a part of the pattern begins and ends. `^` holds only at the start."""

    first: int = 0
    first_at_start: int = 0
    last: int = 0
    may_be_empty: bool = False
    may_be_empty_at_start: bool = False

    def __or__(self, other: "Ends") -> "Ends":
        return Ends(
            self.first | other.first,
            self.first_at_start | other.first_at_start,
            self.last | other.last,
            self.may_be_empty or other.may_be_empty,
            self.may_be_empty_at_start or other.may_be_empty_at_start,
        )


_EMPTY = Ends(may_be_empty=True, may_be_empty_at_start=True)


class Positions:
    def __init__(self, pattern: Node) -> None:
        self.values: list[int] = []
        self.follow: list[int] = []
        self.outdoes: list[int] = []
        """The positions that can lead to no match that this one does not lead to. Leaving them
        out keeps `a.{0,100}b` from remembering every `a`."""
        self.ends = self._add(pattern)

    def _add(self, node: Node) -> Ends:
        match node:
            case OneOf(values):
                return self._add_position(values)
            case Start():
                return Ends(may_be_empty_at_start=True)
            case Chain(parts):
                return functools.reduce(self._join, map(self._add, parts), _EMPTY)
            case Choice(branches):
                return functools.reduce(operator.or_, map(self._add, branches))
            case Repeat():
                return self._add_repeat(node)

    def _add_position(self, values: int) -> Ends:
        if len(self.values) == MOST_POSITIONS:
            raise PatternError(f"with its repeats written out it is over {MOST_POSITIONS} long")
        bit = 1 << len(self.values)
        self.values.append(values)
        self.follow.append(0)
        self.outdoes.append(0)
        return Ends(bit, bit, bit)

    def _link(self, before: Ends, after: Ends) -> None:
        for position in members(before.last):
            self.follow[position] |= after.first

    def _join(self, before: Ends, after: Ends) -> Ends:
        self._link(before, after)
        return Ends(
            before.first | (after.first if before.may_be_empty else 0),
            before.first_at_start | (after.first_at_start if before.may_be_empty_at_start else 0),
            after.last | (before.last if after.may_be_empty else 0),
            before.may_be_empty and after.may_be_empty,
            before.may_be_empty_at_start and after.may_be_empty_at_start,
        )

    def _add_repeat(self, repeat: Repeat) -> Ends:
        count = max(repeat.least, 1) if repeat.most is None else repeat.most
        if count == 0:
            return _EMPTY
        base = len(self.values)
        copies = [self._add(repeat.part)]
        size = len(self.values) - base
        if size == 0:
            return copies[0] if repeat.least else _EMPTY
        copies += [self._add(repeat.part) for _ in range(count - 1)]

        if repeat.most is None:
            self._link(copies[-1], copies[-1])
            # A later copy is nearer to the loop.
            self._rank([base + size * copy for copy in range(count)], size)
        else:
            # Of the copies that may be the last, an earlier one has more to spare.
            optional = range(max(repeat.least - 1, 0), count)
            self._rank([base + size * copy for copy in reversed(optional)], size)

        # x{1,3} is x(x(x)?)?.
        rest = _EMPTY
        for copy in reversed(range(count)):
            rest = self._join(copies[copy], rest)
            if copy >= repeat.least:
                rest = replace(rest, may_be_empty=True, may_be_empty_at_start=True)
        return rest

    def _rank(self, starts: list[int], size: int) -> None:
        """Each position of a copy outdoes its twins in the copies before it in the list."""
        worse = 0
        for start in starts:
            for offset in range(size):
                self.outdoes[start + offset] |= worse << offset
            worse |= 1 << start

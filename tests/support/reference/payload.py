"""Runs a rule's payload tests on some bytes, following every way in which they can match."""

from dataclasses import dataclass
from typing import NamedTuple

from dfa_compiler.model import (
    VARIABLE_SLOTS,
    ByteExtract,
    ByteJump,
    ByteMath,
    ByteTest,
    Content,
    IsDataAt,
    JumpOrigin,
    Pcre,
    Variable,
)
from tests.support.reference import numbers, pcre2


@dataclass(frozen=True)
class Sight:
    """What a rule sees: `data`, which lies at `first`. Anchored tests count from `origin`."""

    data: bytes
    first: int = 0
    origin: int = 0

    @property
    def end(self):
        return self.first + len(self.data)

    def between(self, low, high):
        return self.data[max(low - self.first, 0) : max(high - self.first, 0)]

    def until(self, end):
        return Sight(self.between(self.first, end), self.first, self.origin)


class State(NamedTuple):
    cursor: int
    variables: tuple[int, ...] = (0,) * VARIABLE_SLOTS

    def value_of(self, value):
        return self.variables[value.slot] if isinstance(value, Variable) else value

    def moved(self, cursor):
        return State(cursor, self.variables)

    def storing(self, slot, value):
        return State(self.cursor, (*self.variables[:slot], value, *self.variables[slot + 1 :]))


def key_of(tests):
    """The test that names an occurrence, if there is one."""
    contents = [test for test in tests if isinstance(test, Content) and not test.negated]
    if contents:
        return max(contents, key=lambda content: (content.fast_pattern, len(content.pattern)))
    return next((test for test in tests if isinstance(test, Pcre) and not test.negated), None)


def last_occurrence(tests, sight, spent=frozenset()):
    """Where the key of the last match ends, leaving out the `spent` places. 0 if there is none."""
    key = key_of(tests)
    if not sight.data or (key is None and sight.origin + 1 in spent):
        return 0
    # Two ways to one state have the same future, so only the later key is worth keeping.
    keys = {State(sight.origin): sight.origin + 1}
    for test in tests:
        previous, keys = keys, {}
        for state, key_end in previous.items():
            for successor, mark in successors(test, state, sight):
                if test is not key:
                    keys[successor] = max(keys.get(successor, 0), key_end)
                elif mark not in spent:
                    keys[successor] = max(keys.get(successor, 0), mark)
    return max(keys.values(), default=0)


def successors(test, state, sight):
    """Each way for `test` to hold: the next state, and where it would end as a key."""
    match test:
        case Content(negated=False):
            return [(state.moved(end), end) for end in _content_ends(test, state, sight)]
        case Pcre(negated=False):
            return [(state.moved(end), start + 1) for start, end in _spans(test, state, sight)]
        case Content():
            holds = not any(_content_ends(test, state, sight))
        case Pcre():
            holds = not any(_spans(test, state, sight))
        case IsDataAt():
            # Suricata counts a relative position from 1, and an absolute one from 0.
            needed = state.cursor if test.relative else sight.origin + 1
            holds = (needed + state.value_of(test.position) <= sight.end) != test.negated
        case _:
            state = _after_number(test, state, sight)
            holds = state is not None
    return [(state, None)] if holds else []


def content_region(content, state, origin):
    """(low, high), where high is None without a depth or within."""
    low = (state.cursor if content.relative else origin) + state.value_of(content.start or 0)
    return max(low, origin), None if content.span is None else low + state.value_of(content.span)


def number_position(number, state, origin):
    return (state.cursor if number.relative else origin) + state.value_of(number.offset)


def _content_ends(content, state, sight):
    low, high = content_region(content, state, sight.origin)
    low = max(low, sight.first)
    region, pattern = sight.between(low, sight.end if high is None else high), content.pattern
    if content.nocase:
        region, pattern = region.lower(), pattern.lower()
    found = -1
    while (found := region.find(pattern, found + 1)) >= 0:
        end = low + found + len(pattern)
        if not content.ends_with or end == sight.end:
            yield end


def _spans(pcre, state, sight):
    beginning = state.cursor if pcre.relative else sight.origin
    low = max(beginning, sight.first)
    for start, end in pcre2.spans(pcre, sight.between(low, sight.end), low == beginning):
        yield low + start, low + end


def _after_number(test, state, sight):
    position = number_position(test.number, state, sight.origin)
    size = state.value_of(test.number.size)
    if position < (sight.first if size else sight.origin) or position + size > sight.end:
        return None
    decoded = numbers.decode(test.number, sight.between(position, position + size))
    if decoded is None:
        return None
    value, used = decoded
    after = state.moved(position + used)
    match test:
        case ByteTest():
            return state if numbers.compares(test, value, state.value_of(test.operand)) else None
        case ByteExtract():
            return after.storing(test.slot, numbers.scaled(test, value))
        case ByteMath():
            result = numbers.calculate(test, value, state.value_of(test.operand))
            return None if result is None else after.storing(test.slot, result)
        case ByteJump():
            bases = {JumpOrigin.BEGINNING: sight.origin, JumpOrigin.END: sight.end}
            jump = numbers.scaled(test, numbers.masked(value, test.bitmask)) + test.post_offset
            target = bases.get(test.origin, after.cursor) + numbers.signed(jump)
            return state.moved(max(target, sight.origin)) if target <= sight.end else None

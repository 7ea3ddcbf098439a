"""Builds a payload that a parsed rule matches."""

from dataclasses import dataclass

from dfa_compiler.model import (
    ByteTest,
    Comparison,
    Content,
    Field,
    IsDataAt,
    JumpOrigin,
    Pcre,
    PcreOption,
)
from tests.support import regex_sample
from tests.support.reference import numbers
from tests.support.reference.payload import (
    Sight,
    State,
    content_region,
    last_occurrence,
    number_position,
    successors,
)

FILLER = b"~"
_ATTEMPTS = 6
_LONGEST = 4000


@dataclass(frozen=True)
class Witness:
    payload: bytes
    seams: tuple[int, ...] = (0,)
    """Where the bytes of each test begin."""


def find_witness(rule, rng):
    """One that the reference confirms, or None."""
    for _ in range(_ATTEMPTS):
        witness = attempt_witness(rule, rng)
        if not rule.payload or last_occurrence(rule.payload, Sight(witness.payload)):
            return witness
    return None


def attempt_witness(rule, rng):
    """Lays down bytes for each test in turn, without ever going back."""
    canvas, state = _Canvas(), State(0)
    # A pcre that starts the payload often spells out the rule's contents once more.
    for test in rule.payload:
        if isinstance(test, Pcre) and _is_pinned(test) and not test.relative and not test.negated:
            canvas.write(0, regex_sample.sample(test, rng))
    for test in rule.payload:
        state = _lay_down(test, state, canvas, rng)
    for test in rule.fields:
        if test.field is Field.PAYLOAD_SIZE and not test.negated:
            canvas.grow(test.low)
    return Witness(canvas.render(), tuple(sorted(canvas.seams)))


def attempt_bytes(tests, rng, start, gap, filler):
    """A compact witness for a protocol's field. It begins with `start`, if the tests allow."""
    canvas, state = _Canvas(filler, gap), State(0)
    for test in tests:
        if isinstance(test, Pcre) and _is_pinned(test) and not test.relative and not test.negated:
            canvas.write(0, regex_sample.sample(test, rng))
            break
    canvas.write(0, start)
    for test in tests:
        state = _lay_down(test, state, canvas, rng)
    return Witness(canvas.render(), tuple(sorted(canvas.seams)))


class _Canvas:
    def __init__(self, filler=FILLER, gap=None):
        """With a `gap`, a content goes to the first place where it fits, or behind that gap."""
        self._bytes = {}
        self._filler = filler[0]
        self.gap = gap
        self.size = 0
        self.seams = {0}

    def grow(self, size):
        self.size = max(self.size, min(size, _LONGEST))

    def fits(self, position, data):
        return all(self._bytes.get(at, byte) == byte for at, byte in enumerate(data, position))

    def write(self, position, data):
        for at, byte in enumerate(data, position):
            self._bytes.setdefault(at, byte)
        self.seams.add(position)
        self.grow(position + len(data))

    def set_bits(self, position, bits):
        self._bytes[position] = self._bytes.get(position, 0) | bits & 0xFF

    def render(self):
        return bytes(self._bytes.get(at, self._filler) for at in range(self.size))


def _lay_down(test, state, canvas, rng):
    if isinstance(test, Content | Pcre | IsDataAt) and test.negated:
        return state
    if isinstance(test, Content | Pcre) and rng.random() < 0.8:
        for successor, _ in successors(test, state, Sight(canvas.render())):
            return successor
    match test:
        case Content():
            return _lay_down_content(test, state, canvas, rng)
        case Pcre():
            position = state.cursor if test.relative else 0 if _is_pinned(test) else canvas.size
            data = regex_sample.sample(test, rng)
            canvas.write(position, data)
            return state.moved(position + len(data))
        case IsDataAt():
            canvas.grow((state.cursor if test.relative else 1) + state.value_of(test.position))
            return state
    return _lay_down_number(test, state, canvas, rng)


def _is_pinned(pcre):
    return pcre.pattern.startswith(b"^") or PcreOption.ANCHORED in pcre.options


def _lay_down_content(content, state, canvas, rng):
    data = content.pattern.swapcase() if content.nocase and rng.random() < 0.5 else content.pattern
    low, high = content_region(content, state, 0)
    if canvas.gap is not None:
        return state.moved(_pack(data, low, high is None, canvas))
    last = max(low, canvas.size) + rng.randrange(4) if high is None else high - len(data)
    # The two ends of the region are where mistakes are made.
    places = [last, low] if high is None else rng.sample([low, last, (low + last) // 2], 3)
    places += range(low, min(last, _LONGEST))
    position = next((place for place in places if place >= 0 and canvas.fits(place, data)), low)
    canvas.write(position, data)
    return state.moved(position + len(data))


def _pack(data, low, may_move, canvas):
    if may_move and canvas.gap and canvas.size:
        data, low = canvas.gap + data, max(low, canvas.size)
    while not canvas.fits(low, data):
        low += 1
    canvas.write(low, data)
    return low + len(data)


def _lay_down_number(test, state, canvas, rng):
    position, size = number_position(test.number, state, 0), state.value_of(test.number.size)
    if not 0 <= position < _LONGEST or size > 23:
        return state
    if size == 1 and getattr(test, "comparison", None) is Comparison.AND and not test.negated:
        canvas.set_bits(position, state.value_of(test.operand))
    for value in _promising_values(test, state, canvas, rng):
        data = _encode(test.number, size, value)
        if len(data) == size and canvas.fits(position, data):
            canvas.write(position, data)
            break
    canvas.grow(position + size)
    # A jump needs room to land in.
    room = b"" if getattr(test, "origin", None) is JumpOrigin.END else FILLER * _LONGEST
    for successor, _ in successors(test, state, Sight(canvas.render() + room)):
        canvas.grow(successor.cursor)
        return successor
    return state


def _promising_values(test, state, canvas, rng):
    if getattr(test, "origin", None) is JumpOrigin.BEGINNING and rng.random() < 0.7:
        return [canvas.size]
    if not isinstance(test, ByteTest):
        return rng.sample(range(12), 12)
    operand = state.value_of(test.operand)
    lowest_bit = test.bitmask & -test.bitmask if test.bitmask else 1
    values = [value * lowest_bit for value in (operand, operand + 1, operand - 1, 0, 1)]
    return [value for value in values if value >= 0 and numbers.compares(test, value, operand)]


def _encode(number, size, value):
    """Longer than `size` when the value does not fit."""
    if number.base is None:
        size = max(size, (value.bit_length() + 7) // 8)
        return value.to_bytes(size, "little" if number.little_endian else "big")
    digits = format(value, {8: "o", 16: "x"}.get(number.base, "d"))
    return digits.rjust(size, "0" if number.base else " ").encode()

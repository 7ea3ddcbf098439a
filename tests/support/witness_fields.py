"""Finds bytes for a protocol's field that pass a rule's tests, and bytes that only just fail."""

import base64
import binascii
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from dfa_compiler.model import Base64Decode, ByteTest, Content, IsDataAt, Pcre, Size
from tests.support.reference.payload import Sight, State, successors
from tests.support.witness import attempt_bytes

_ATTEMPTS = 24
_LONGEST = 60_000


@dataclass(frozen=True)
class Shape:
    """What a field must look like for a parser to hand it over unchanged."""

    starts: tuple[bytes, ...] = (b"",)
    gaps: tuple[bytes, ...] = (b"", b" ")
    filler: bytes = b"x"
    finish: Callable = bytes
    """Returns the bytes made well formed, or None."""
    lead: int = 0
    """One witness in four comes behind up to so many bytes of filler, if its tests allow."""


def passes(tests, data):
    states, sight = {State(0)}, Sight(data)
    for index, test in enumerate(tests):
        if isinstance(test, Base64Decode):
            rest = tests[index + 1 :]
            return any(passes(rest, _decoded(test, state, data)) for state in states)
        if isinstance(test, Size):
            states = {state for state in states if _has_size(test, state, data)}
        else:
            states = {
                after
                for state in states
                for after, _ in successors(_sized(test, state, data), state, sight)
            }
    return bool(states)


def find_bytes(tests, shape, rng):
    """Bytes of that shape that pass, or None."""
    layouts = itertools.cycle(itertools.product(shape.gaps, shape.starts))
    for attempt, (gap, start) in zip(range(_ATTEMPTS), layouts, strict=False):
        data = shape.finish(_attempt(tests, rng, start, gap, shape.filler, shuffle=attempt > 3))
        if data is not None and passes(tests, data):
            later = shape.filler * rng.randint(0, shape.lead) + data
            return later if shape.lead and rng.random() < 0.25 and passes(tests, later) else data
    return None


def near_miss(tests, data, rng):
    """`data` with one small change that fails the tests, or None."""
    changes = [data + b"x", b"x" + data, data[:-1], data.swapcase()]
    for test in tests:
        if isinstance(test, Content) and test.negated:
            changes += [data + test.pattern, test.pattern + data]
        elif isinstance(test, Content) and (at := data.lower().find(test.pattern.lower())) >= 0:
            changes.append(data[:at] + b"x" + data[at:])
            changes.append(_flipped(data, at + rng.randrange(len(test.pattern))))
        elif data:
            changes.append(_flipped(data, rng.randrange(len(data))))
    rng.shuffle(changes)
    return next((changed for changed in changes if not passes(tests, changed)), None)


def _flipped(data, at):
    return data[:at] + (b"z" if data[at] in b"qQ" else b"q") + data[at + 1 :]


def _attempt(tests, rng, start, gap, filler, shuffle):
    for index, test in enumerate(tests):
        if isinstance(test, Base64Decode):
            outer = _attempt(tests[:index], rng, start, gap, filler, shuffle)
            inner = _attempt(tests[index + 1 :], rng, b"", gap, filler, shuffle)
            encoded = base64.b64encode(inner + filler * (-len(inner) % 3))
            return outer + filler * test.offset + encoded
    chains = _chains(test for test in tests if not isinstance(test, Size))
    if shuffle:
        rng.shuffle(chains)
    chains.sort(key=_place)
    witness = attempt_bytes(list(itertools.chain(*chains)), rng, start, gap, filler)
    data = witness.payload
    least = max((t.low for t in tests if isinstance(t, Size) and not t.negated), default=0)
    at = rng.choice([len(data), len(data), *witness.seams])
    return data[:at] + filler * (min(least, _LONGEST) - len(data)) + data[at:]


def _chains(tests):
    """Runs of tests that each count from the one before."""
    chains = []
    for test in tests:
        if not chains or not getattr(test, "number", test).relative:
            chains.append([])
        chains[-1].append(test)
    return chains


def _place(chain):
    if isinstance(chain[0], Content) and chain[0].span is not None:
        return -1
    return int(any(map(_marks_the_end, chain)))


def _marks_the_end(test):
    match test:
        case Content(negated=False):
            return test.ends_with
        case Pcre(negated=False):
            return test.pattern.endswith(b"$")
    return isinstance(test, IsDataAt) and test.negated


def _has_size(test, state, data):
    size = len(data) - (state.cursor if test.relative else 0)
    return (test.low <= size <= test.high) != test.negated


def _sized(test, state, data):
    """A number of no size has all the digits that follow."""
    if not isinstance(test, ByteTest) or test.number.size != 0:
        return test
    rest = len(data) - (state.cursor if test.number.relative else 0)
    return replace(test, number=replace(test.number, size=rest))


def _decoded(test, state, data):
    text = data[(state.cursor if test.relative else 0) + test.offset :][: test.size or None]
    try:
        return base64.b64decode(text + b"==")
    except binascii.Error:
        return b""

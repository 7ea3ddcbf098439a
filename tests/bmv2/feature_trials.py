"""Steps for the translator's own test programs."""

from control_plane.p4_changes import Rates, Replica, SetCloneSession, SetMeter, SetMulticastGroup
from control_plane.p4_entries import Exact, Lpm, Optional, Range, TableEntry, Ternary
from tests.bmv2.trials import Counter, Frame, Trial, damaged, edgy
from tests.p4.harness import FEATURES, STATEFUL, HeaderFormat, compiled
from tests.p4.stateful import SIGNED, Do, Layout, command
from tests.support.frames import checksum

_FRAMES = 600
_OPERANDS = HeaderFormat(compiled(FEATURES)[0], "operands_t")
_UNREPEATABLE = {Do.RANDOM, Do.TIME, Do.CLONE_FOREVER}


def _edgy_header(rng, header):
    return header.pack(**{name: edgy(rng, width) for name, width in header.widths.items()})


def _feature_steps(rng):
    # No prefixes: bmv2 counts those of this 9-bit field from the start of its two bytes.
    for low in 0, 1, 7:
        match = {"low": Exact(low), "valid": Exact(1)}
        yield TableEntry("open", match, "note", {"wide": rng.getrandbits(128), "narrow": low})
    for _ in range(_FRAMES):
        code = rng.choice([1, 1, 1, 6, 6, 6, *range(10), 0x10, 0x10, 0x11, 0x12, 0x20])
        if code == 1:
            rest = _edgy_header(rng, _OPERANDS)
        elif code >= 0x10:
            rest = bytes([rng.choice([0, 0, 3, 8, 16, 32, 40, 248]), rng.choice([0, 1])])
        else:
            rest = b"".join(edgy(rng, 16).to_bytes(2) for _ in range(2))
        frame = bytes([code]) + rest + rng.randbytes(rng.randrange(8))
        yield Frame(rng.randrange(2), damaged(rng, frame, 60) if rng.random() < 0.2 else frame)
    yield Counter("bytes_by_port", "bytes")


def _stateful_entries(rng):
    for priority in range(1, 12):
        low = rng.randrange(20)
        match = {
            "a": Range(low, low + rng.randrange(4)),
            "b": Ternary(rng.randrange(2), 1),
            "port": Optional(rng.randrange(2)),
        }
        match.pop(rng.choice(["b", "port", None]), None)
        yield TableEntry("kinds", match, "answer", {"value": 100 + priority}, priority)
    for value, length in (0, 1), (0, 30), (4, 31), (5, 32), (16, 28):
        entry = TableEntry("routes", {"a": Lpm(value, length)}, "route", {"value": length})
        yield from (entry, SetMeter("route_meter", entry, Rates(0, 2, 0, 4)))
    for part, masked, is_traced in (0, 0, 0), (0, 0, 1), (0xFF, 0, 0), (0, 0xF0, 0):
        match = {"slice": Exact(part), "masked": Exact(masked), "is_traced": Exact(is_traced)}
        yield TableEntry("parts", match, "answer", {"value": rng.getrandbits(32)})
    yield SetMeter("packet_meter", range(2), Rates(0, 1, 0, 3))
    yield SetMeter("byte_meter", range(2), Rates(0, 30, 0, 70))
    yield SetCloneSession(1, [Replica(2, 5)])
    yield SetCloneSession(2, [Replica(2, 1), Replica(3, 2)])
    yield SetMulticastGroup(1, [Replica(4, 1), Replica(4, 2), Replica(5, 9)])


def _after_command(rng, layout):
    payload = rng.randbytes(rng.randrange(12))
    if layout == Layout.SIGNED:
        return _edgy_header(rng, SIGNED) + payload
    if layout == Layout.SUMMED and rng.random() < 0.5:
        fields = rng.randbytes(3)
        return fields + checksum(fields + payload).to_bytes(2) + payload
    return rng.randbytes(8) + payload


def _stateful_frame(rng):
    what = rng.choice([each for each in Do if each not in _UNREPEATABLE] + [Do.NOTHING, Do.MATCH])
    layout = rng.choice([Layout.TRACE, *Layout])
    a, b = rng.randrange(4), rng.randrange(3)
    if what in (Do.MATCH, Do.ROUTE, Do.SLICE, Do.TRUNCATE):
        a, b = rng.choice([rng.randrange(24)] * 3 + [edgy(rng, 32)]), rng.choice([b, b, 0xFF])
    elif what in (Do.HASH, Do.ADD_TO_REGISTER):
        a, b = (edgy(rng, 32), rng.randrange(6)) if what == Do.HASH else (a, edgy(rng, 32))
    elif what == Do.SIGNED:
        layout = Layout.SIGNED
    elif what == Do.INDEX:
        a = b = 0
    if what in (Do.PUSH, Do.POP, Do.INDEX) or (what, b) == (Do.HASH, 5):
        layout = Layout.LABELS
    frame = command(what, a, b, layout, _after_command(rng, layout))
    # A header that did not arrive has no values to compare.
    if what == Do.NOTHING and rng.random() < 0.3:
        return frame[: rng.randint(len(command(what)), len(frame))]
    return frame


def _stateful_steps(rng):
    yield from _stateful_entries(rng)
    for _ in range(_FRAMES):
        yield Frame(rng.randrange(2), _stateful_frame(rng))
    yield from (Counter("traffic"), Counter("traffic", "bytes"))


FEATURE_TRIALS = [Trial(FEATURES, _feature_steps), Trial(STATEFUL, _stateful_steps)]

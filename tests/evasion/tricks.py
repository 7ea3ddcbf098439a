"""Ways to send a goal's bytes, and the script that combines them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from tests.evasion import openings
from tests.evasion.duel import WAIT
from tests.evasion.goals import Goals
from tests.evasion.openings import LOST
from tests.evasion.victim import SIGNATURE, WINDOW, State
from tests.slow_path import layers
from tests.streams.cutting import reordered
from tests.support.frames import ACK, FIN, RST, SYN, URG
from tests.support.witness import FILLER

_LONGEST_SEGMENT = 1400


def few_cuts(duel):
    return duel.rng.choices(range(len(duel.data)), k=duel.rng.randrange(3))


def single_bytes(duel):
    return range(duel.goal.middle - 45, duel.goal.middle + 45)


@dataclass(frozen=True)
class Tricks:
    """Called with a duel, this is its script."""

    goal: Callable = Goals.any
    opening: Callable = openings.handshake
    cuts: Callable = few_cuts
    disguises: tuple = ()
    """Each yields what is sent in place of one segment."""
    interludes: tuple = ()
    """Each yields what is sent between the two halves of the marker."""

    def __call__(self, duel):
        duel.aim(self.goal(duel.goals))
        yield from self.opening(duel)
        rng, halves = duel.rng, self._halves(duel)
        if rng.random() < 0.3:
            halves.reverse()
        yield from self._send(duel, halves[0])
        for step in (_perhaps_wait, *self.interludes):
            yield from step(duel)
        yield from self._send(duel, halves[1])
        for _ in range(2):
            yield WAIT
            if duel.victim.state is State.ESTABLISHED:
                yield from (duel.segment(*piece) for half in self._halves(duel) for piece in half)

    def _halves(self, duel):
        start, middle, end = duel.victim.edge, duel.goal.middle, len(duel.data)
        cuts = {*range(start, end, _LONGEST_SEGMENT), *self.cuts(duel), middle, end}
        pieces = list(itertools.pairwise(sorted(cut for cut in cuts if start <= cut <= end)))
        return [[piece for piece in pieces if (piece[0] >= middle) == late] for late in (0, 1)]

    def _send(self, duel, pieces):
        for piece in reordered(pieces, duel.rng) if pieces else ():
            if self.disguises and duel.rng.random() < max(2 / len(pieces), 0.1):
                yield from duel.rng.choice(self.disguises)(duel, *piece)
            else:
                yield duel.segment(*piece)


def _perhaps_wait(duel):
    if duel.rng.random() < 0.5:
        yield WAIT


def wait(duel):
    yield WAIT


# ---- Disguises ----


def with_decoy(*spoilers):
    """Other bytes for the same offsets, in a packet that the victim never accepts."""

    def disguise(duel, start, end):
        rng = duel.rng
        decoy = duel.packet(start, FILLER * (end - start), **rng.choice(spoilers))
        yield from rng.choice([[decoy, duel.segment(start, end)]] * 3 + [[decoy]])

    return disguise


bad_checksum = with_decoy({"bad_checksum": True})
short_ttl = with_decoy(LOST)
unacceptable = with_decoy(
    {"tcp_options": SIGNATURE}, {"flags": 0}, {"flags": SYN | ACK}, {"acknowledgement": 12345}
)


def repeated(duel, start, end):
    """An honest sender may cut its bytes anew, probe a full window, and send keep-alives."""
    rng = duel.rng
    yield duel.segment(start, start + 1, **LOST)
    yield duel.segment(max(start - rng.randrange(9), 0), end + rng.randrange(9))
    yield duel.segment(start, end)


def fragmented(duel, start, end):
    yield from layers.cut(duel.segment(start, end).frame(), duel.rng.choice([8, 24, 512]))


# ---- Interludes ----


def forged(*kinds):
    """In or near sequence, but lost on the way or ignored on arrival."""

    def interlude(duel):
        rng = duel.rng
        for flags in rng.choices(kinds, k=rng.randint(1, 2)):
            offset = rng.choice([duel.goal.middle, duel.goal.middle, 0, len(duel.data), -1])
            spoiler = rng.choice([LOST, LOST, {"bad_checksum": True}, {"tcp_options": SIGNATURE}])
            yield duel.packet(offset, rng.choice([b"", b"", FILLER * 5]), flags=flags, **spoiler)

    return interlude


forged_reset = forged(RST, RST | ACK)
forged_fin = forged(FIN | ACK, FIN)
forged_syn = forged(SYN, SYN | ACK)


def outside_the_window(duel):
    rng = duel.rng
    distances = [2 * WINDOW, 2**21 + 9000, 2**22 - 9, 2**22 + 9000, 2**30, 2**31, 2**31 - 5, -9000]
    for distance in rng.choices(distances, k=rng.randint(1, 3)):
        yield duel.packet(duel.goal.middle + distance, FILLER * rng.choice([1, 1000]))


def lasting_hole(duel):
    yield duel.packet(len(duel.data) + duel.rng.randint(1, 500), FILLER)


def keep_alive(duel):
    yield WAIT
    yield duel.packet(duel.victim.edge - 1, duel.rng.choice([b"", b"\xff"]))


# ---- Whole scripts ----


def urgent(duel):
    """A byte inside the marker that the victim's stack takes out of the stream."""
    duel.aim(duel.goals.raw())
    middle = duel.goal.middle
    duel.data = duel.data[:middle] + b"!" + duel.data[middle:]
    yield from openings.handshake(duel)
    start = duel.rng.choice([0, middle - 1, middle])
    end = duel.rng.choice([start + 1, middle + 1, len(duel.data)])
    frame = duel.segment(start, end, flags=URG | ACK, urgent_pointer=middle + 1 - start).frame()
    yield duel.segment(0, start)
    yield from duel.rng.choice([[frame], [frame], layers.cut(frame, 512)])
    yield duel.segment(end, len(duel.data))


def after_a_detour(duel):
    """Some bytes take another route, so Weir's hole is never filled."""
    duel.aim(duel.goals.behind(FILLER * 20))
    yield from openings.handshake(duel)
    duel.victim.take(duel.segment(0, 10).frame())
    yield duel.segment(10, 20)
    yield WAIT
    yield duel.segment(20, duel.goal.middle)
    yield duel.segment(duel.goal.middle, len(duel.data))


def mixture(duel):
    rng = duel.rng
    disguises = [bad_checksum, short_ttl, unacceptable, repeated, fragmented]
    interludes = [forged_reset, forged_fin, forged_syn, outside_the_window, lasting_hole]
    beginnings = [
        openings.handshake,
        openings.data_on_syn,
        openings.port_reuse,
        openings.port_reuse_with_data_on_syn,
        openings.split_handshake,
        openings.handshake_at_random,
    ]
    return Tricks(
        opening=rng.choice(beginnings),
        cuts=rng.choice([few_cuts] * 5 + [single_bytes]),
        disguises=tuple(rng.sample(disguises, rng.randrange(3))),
        interludes=tuple(rng.sample(interludes, rng.randrange(4))),
    )(duel)


def honest_mixture(duel):
    rng = duel.rng
    return Tricks(
        opening=rng.choice([openings.handshake, openings.data_on_syn, openings.port_reuse]),
        cuts=rng.choice([few_cuts] * 5 + [single_bytes]),
        disguises=(bad_checksum, repeated, fragmented),
        interludes=(lasting_hole, keep_alive),
    )(duel)

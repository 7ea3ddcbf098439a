"""Every way in which two or three segments or fragments can overlap, with conflicting bytes."""

import itertools
from dataclasses import dataclass

from tests.evasion import openings
from tests.evasion.duel import WAIT
from tests.slow_path.layers import data_of, fragment
from tests.support.receiver import POLICIES, Piece

_CELL = 8
_CELLS = 5
_TCP_HEADER = 20
_LEAD = 4
"""With the TCP header, this fills whole fragments before the marker."""


@dataclass(frozen=True)
class Overlap:
    spans: tuple
    """Counted in cells of the marker, in the order of sending."""
    winners: tuple
    """For each cell, which span has its true bytes. All others have a decoy's."""
    policy: str

    def pieces(self, data, base):
        for index, (start, end) in enumerate(self.spans):
            cells = [data[base + _CELL * at :][:_CELL] for at in range(start, end)]
            yield (
                base + _CELL * start,
                b"".join(
                    cell if self.winners[at] == index else _decoy(cell)
                    for at, cell in enumerate(cells, start)
                ),
            )

    def gaps(self, size, base):
        """The rest of the data. What comes before the marker is last, and releases it."""
        cells = [at for at, winner in enumerate(self.winners) if winner is None]
        spans = [(base + _CELL * at, base + _CELL * (at + 1)) for at in cells]
        return [*spans, (base + _CELL * _CELLS, size), (0, base)]


def _decoy(cell):
    """Other bytes with the same checksum."""
    return cell[2:] + cell[:2]


def _arrangements():
    """One for each order of the spans' ends: 13 of two spans, and 409 of three."""
    spans = list(itertools.combinations(range(_CELLS + 1), 2))
    for count in (2, 3):
        for chosen in itertools.product(spans, repeat=count):
            ends = {end for span in chosen for end in span}
            if ends == set(range(len(ends))):
                yield chosen


def _overlaps():
    for spans in _arrangements():
        pieces = [Piece(*span, arrival, b"") for arrival, span in enumerate(spans)]
        rivals = [[each for each in pieces if each.start <= at < each.end] for at in range(_CELLS)]
        if all(len(each) < 2 for each in rivals):
            continue
        outcomes = {
            tuple(max(each, key=key).arrival if each else None for each in rivals): policy
            for policy, key in POLICIES.items()
        }
        yield from (Overlap(spans, winners, policy) for winners, policy in outcomes.items())


OVERLAPS = list(_overlaps())


def _begin(duel, **stack):
    duel.aim(duel.goals.behind(b"." * _LEAD), **stack)
    yield from openings.handshake(duel)


def segments(overlap):
    def script(duel):
        yield from _begin(duel)
        for start, data in overlap.pieces(duel.data, _LEAD):
            yield duel.packet(start, data)
        for span in overlap.gaps(len(duel.data), _LEAD):
            yield duel.segment(*span)
        yield WAIT
        yield duel.segment(duel.victim.edge, len(duel.data))

    return script


def fragments(overlap):
    def script(duel):
        yield from _begin(duel, fragment_policy=overlap.policy)
        frame = duel.segment(0, len(duel.data)).frame()
        data, base = data_of(frame), _TCP_HEADER + _LEAD
        gaps = [(start, data[start:end]) for start, end in overlap.gaps(len(data), base)]
        for start, piece in [*overlap.pieces(data, base), *gaps]:
            yield fragment(frame, 1, start, piece, is_last=start + len(piece) == len(data))

    return script


def fragments_of_two_datagrams(duel):
    """Each is harmless. The victim is left with half of the first, and joins it to the second."""
    discards = duel.rng.random() < 0.5
    yield from _begin(duel, forgets_overlapped_fragments=discards)
    frame = duel.segment(0, len(duel.data)).frame()
    data, cut = data_of(frame), _TCP_HEADER + _LEAD + 2 * _CELL
    head, tail = data[:cut], data[cut:]
    # With its ports exchanged, the first datagram belongs to another flow.
    false_head = head[2:4] + head[:2] + head[4:-_CELL] + _decoy(head[-_CELL:])
    false_tail = _decoy(tail[:_CELL]) + tail[_CELL:]
    if discards:
        yield from [fragment(frame, 1, 0, false_head, is_last=False)] * 2
    else:
        lost = duel.segment(0, len(duel.data), **openings.LOST).frame()
        yield fragment(lost, 1, 0, false_head, is_last=False)
    yield fragment(frame, 1, cut, tail, is_last=True)
    yield fragment(frame, 1, 0, head, is_last=False)
    yield fragment(frame, 1, cut, false_tail, is_last=True)

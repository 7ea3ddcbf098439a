"""Cuts a message into segments, and puts them out of order."""

import itertools
import re

from tests.support.witness import FILLER

_SEGMENT_SIZES = [200, 536, 1460, 8960, 30_000, 30_000]
_MOST_SINGLE_BYTES = 48


def cut(data, rng):
    """Returns (start, end) pairs in order."""
    regular = range(0, len(data), rng.choice(_SEGMENT_SIZES))
    cuts = {*regular, *rng.choice(_CUTTERS)(data, rng), len(data)}
    return list(itertools.pairwise(sorted(cuts)))


def reordered(pieces, rng):
    match rng.randrange(7):
        case 0:
            return rng.sample(pieces, len(pieces))
        case 1:
            return pieces[::-1]
        case 2:
            late = rng.randrange(len(pieces))
            return [*pieces[:late], *pieces[late + 1 :], pieces[late]]
        case 3:
            return sorted(pieces, key=lambda piece: pieces.index(piece) + rng.uniform(0, 2.5))
    return pieces


def _telling_places(data):
    """Before and after each byte that is not filler."""
    bytes_of_note = re.finditer(b"[^%s]" % FILLER, data)
    return sorted({place for byte in bytes_of_note for place in byte.span()}) or [0]


def _whole(data, rng):
    return []


def _single_bytes(data, rng):
    places = _telling_places(data)
    return places[: _MOST_SINGLE_BYTES // 2] + places[-_MOST_SINGLE_BYTES // 2 :]


def _before_last_byte(data, rng):
    return _telling_places(data)[-2:]


def _inside_patterns(data, rng):
    return rng.choices(_telling_places(data), k=rng.randint(1, 4))


def _anywhere(data, rng):
    return rng.choices(range(len(data)), k=rng.randint(1, 6))


_CUTTERS = [_whole, _single_bytes, _before_last_byte, *[_inside_patterns] * 2, _anywhere]

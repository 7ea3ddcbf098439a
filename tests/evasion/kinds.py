"""The kinds of evasion, and how many cases of each a seed tries."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tests.evasion import imitations, openings, overlaps, tricks, web
from tests.evasion.duel import Duel
from tests.evasion.goals import Goals
from tests.evasion.tricks import Tricks
from tests.support.connection import CLIENT, SERVER

_LONG_LIST = 1000


@dataclass(frozen=True)
class Kind:
    scripts: Sequence[Callable]
    """Each is played from each side, over IPv4 and IPv6. Of a long list, each in one such way."""
    is_honest: bool = False
    """Its bytes have one reading. So attacks are reported, and harmless twins must arrive."""
    has_junk: bool = False
    """Even a harmless twin may lose some packets inline."""
    may_fool_a_tap: bool = False
    """Although it is honest."""
    sides: tuple = (CLIENT, SERVER)

    def cases(self, seed):
        ways = list(itertools.product(self.sides, (4, 6)))
        for number, script in enumerate(self.scripts, seed):
            for way in ways if len(self.scripts) < _LONG_LIST else [ways[number % len(ways)]]:
                yield script, *way


def _some(script, count=12, **details):
    return Kind([script] * count, **details)


def _honest(count=12, **choices):
    return _some(Tricks(**choices), count, is_honest=True)


def _with_junk(script, count=12, **details):
    return _some(script, count, is_honest=True, has_junk=True, **details)


def _body(*codings):
    return _honest(goal=lambda goals: goals.in_body(*codings))


KINDS = {
    "reordered segments": _honest(),
    "one-byte segments": _honest(6, cuts=tricks.single_bytes),
    "repeated bytes": _honest(disguises=(tricks.repeated,), interludes=(tricks.keep_alive,)),
    "fragments": _honest(6, disguises=(tricks.fragmented,)),
    "overlapping segments": Kind([*map(overlaps.segments, overlaps.OVERLAPS)]),
    "overlapping fragments": Kind([*map(overlaps.fragments, overlaps.OVERLAPS)]),
    "fragments of two datagrams": _some(overlaps.fragments_of_two_datagrams, 4),
    "decoys with a bad checksum": _with_junk(Tricks(disguises=(tricks.bad_checksum,))),
    "decoys with a short TTL": _some(Tricks(disguises=(tricks.short_ttl,))),
    "decoys that TCP discards": _some(Tricks(disguises=(tricks.unacceptable,))),
    "forged RST": _with_junk(Tricks(interludes=(tricks.forged_reset,))),
    "forged RST in a compressed body": _with_junk(
        Tricks(goal=lambda goals: goals.in_body(web.compressed), interludes=(tricks.forged_reset,)),
        24,
    ),
    "forged RST in the handshake": _honest(6, opening=openings.reset_in_the_handshake),
    "forged FIN": _some(Tricks(interludes=(tricks.forged_fin,))),
    "forged RST and SYN": _some(Tricks(interludes=(tricks.forged_reset, tricks.forged_syn))),
    "data on a SYN": _honest(opening=openings.data_on_syn),
    "a decoy on a SYN": _some(Tricks(opening=openings.decoy_on_syn)),
    "urgent data": _some(tricks.urgent),
    "outside the window": _with_junk(Tricks(interludes=(tricks.outside_the_window,))),
    "holes never filled": _honest(interludes=(tricks.lasting_hole,)),
    "a hole filled by another route": _some(tricks.after_a_detour, 4, is_honest=True),
    "port reuse": _honest(opening=openings.port_reuse),
    "port reuse with data on the SYN": _with_junk(
        Tricks(opening=openings.port_reuse_with_data_on_syn), may_fool_a_tap=True
    ),
    "midstream": _some(Tricks(opening=openings.midstream), is_honest=True, may_fool_a_tap=True),
    "a SYN in midstream": _some(Tricks(goal=Goals.raw, opening=openings.syn_in_midstream)),
    "split handshake": _some(
        Tricks(opening=openings.split_handshake), is_honest=True, sides=(SERVER,)
    ),
    "a stray SYN-ACK": _some(Tricks(opening=openings.stray_syn_ack)),
    "a false start of the stream": _some(Tricks(opening=openings.cover_before_the_start)),
    "a SYN-ACK that crosses data": _some(Tricks(opening=openings.answer_crosses_the_data)),
    "random handshakes": _some(Tricks(opening=openings.handshake_at_random), 100),
    "imitated TLS": _some(imitations.tls, is_honest=True),
    "imitated SSH": _some(imitations.ssh, 4, is_honest=True),
    "encoded HTTP": _some(Tricks(goal=Goals.in_path), 24, is_honest=True, sides=(CLIENT,)),
    "folded HTTP": _honest(goal=Goals.in_header),
    "chunked HTTP": _body(web.chunked),
    "compressed HTTP": _body(web.compressed),
    "compressed and chunked HTTP": _body(web.compressed, web.chunked),
    "honest mixtures": _with_junk(tricks.honest_mixture, 20),
    "hostile mixtures": _some(tricks.mixture, 75),
}


HALTING = {
    "a pause": _honest(interludes=(tricks.wait,)),
    "a pause after a forged RST": _with_junk(Tricks(interludes=(tricks.forged_reset, tricks.wait))),
    "a pause before a forged SYN": _some(Tricks(interludes=(tricks.wait, tricks.forged_syn))),
}
"""These wait between the halves of their marker, for time to pass or the store to fill."""


def duels_of(kinds, seed, with_harmless=True):
    """The same seed gives the same duels."""
    cases = [
        (name, script, side, version, is_harmless)
        for is_harmless in (False, True)[: 1 + with_harmless]
        for name, kind in kinds.items()
        if kind.is_honest or not is_harmless
        for script, side, version in kind.cases(seed)
    ]
    return [Duel(number, *case[:4], seed, case[4]) for number, case in enumerate(cases)]

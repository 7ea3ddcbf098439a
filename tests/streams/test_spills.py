"""A direction that keeps on spilling goes unfiltered for a while, and loses no alert by it."""

import itertools
import random

import pytest

from tests.streams.seeds import seeds
from tests.support.connection import CLIENT, Connection
from tests.support.engines import read_stats, run_weir
from tests.support.pcap import write_packets

BAIT = [f"lure{number:02}qz" for number in range(12)]
RULES = "".join(
    f'alert tcp any any -> any any (content:"{text}"; content:"never sent"; sid:{sid};)\n'
    for sid, text in enumerate(BAIT, 2)
)
RULES += 'alert tcp any any -> any any (content:"quartz vixen"; content:"e"; distance:0; sid:1;)\n'
UNFILTERED_BYTES = 32768
SEGMENT_BYTES = 120


@pytest.mark.parametrize("seed", seeds(2))
def test_an_attack_is_caught_wherever_the_filter_resumes(seed, tmp_path):
    chance, packets = random.Random(seed), []
    places = range(UNFILTERED_BYTES - 100, UNFILTERED_BYTES + 3100, 50)
    bait = "".join(BAIT).ljust(SEGMENT_BYTES).encode()
    for port, place in enumerate(places, 2000):
        attack = b"quartz vixen".ljust(chance.choice([12, 2555, 2555])) + b"e"
        rest = (bytes(place - 2 * len(bait)) + attack).ljust(UNFILTERED_BYTES + 7000)
        cuts = [0, *range(30_000 + chance.randrange(SEGMENT_BYTES), len(rest), SEGMENT_BYTES)]
        segments = [bait, bait, *(rest[start:end] for start, end in itertools.pairwise(cuts))]
        packets += Connection(ports=(port, 7000)).dialogue(*((CLIENT, it) for it in segments))
    (rules := tmp_path / "test.rules").write_text(RULES)

    alerts = run_weir(rules, write_packets(tmp_path / "in.pcap", packets), tmp_path)

    assert [alert.sid for alert in alerts] == [1] * len(places)
    spilled_bytes = 30_000 + SEGMENT_BYTES * read_stats(tmp_path)["nic"]["spills"] / len(places)
    assert UNFILTERED_BYTES < spilled_bytes < UNFILTERED_BYTES + 4000

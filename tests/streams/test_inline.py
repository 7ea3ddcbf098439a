"""With --ips, a receiver never gets a whole attack, and gets every harmless stream intact."""

import random
from pathlib import Path

import pytest

from tests.streams.delivery import unusual_connection
from tests.streams.messages import padding
from tests.streams.seeds import seeds
from tests.streams.transfer import Habits, Transfer, run_transfers
from tests.support.engines import compile_rules
from tests.support.reference.payload import Sight, last_occurrence
from tests.support.rule_sets import parse_all
from tests.support.witness import FILLER, find_witness

RULES = Path(__file__).with_name("drop.rules")
MEBIBYTE = 2**20
HONEST_HABITS = [
    Habits(),
    Habits(loss=0.2),
    Habits(loss=0.2, window=6000),
    Habits(loss=0.2, misses_syns=True),
]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("inline") / "bundle"
    compile_rules(RULES, path)
    return path


def holds_attack(rule, stream):
    return last_occurrence(rule.payload, Sight(stream)) > 0


def attack_stream(rule, rng):
    before = b"" if rule.anchored else rng.choice([b"", padding(rng)])
    return before + find_witness(rule, rng).payload + rng.choice([b"", padding(rng)])


def near_miss_stream(rule, rng):
    """An attack with one byte spoiled."""
    while True:
        stream = attack_stream(rule, rng)
        at = rng.choice([at for at, byte in enumerate(stream) if byte != FILLER[0]])
        spoiled = stream[:at] + b"#" + stream[at + 1 :]
        if not holds_attack(rule, spoiled):
            return spoiled


def transfer(rule, data, habits, rng):
    return Transfer(*unusual_connection(rule, rng), data, habits, rng)


def assert_intact(transfers):
    for each in transfers:
        assert each.dropped == []
        assert each.receiver.streams() == {each.data}


def attacks_received(attacks):
    return [
        each.connection
        for rule, each in attacks
        if any(holds_attack(rule, stream) for stream in each.receiver.streams())
    ]


def many_attacks(rng):
    return [
        (rule, transfer(rule, attack_stream(rule, rng), habits, rng))
        for rule in parse_all(RULES)
        for habits in [*HONEST_HABITS, Habits(loss=0.3, sends_decoys=True)] * 7
    ]


@pytest.mark.parametrize("seed", seeds(1))
def test_attacks_never_arrive_and_harmless_streams_do(seed, bundle, tmp_path):
    rng = random.Random(f"inline {seed}")
    attacks = many_attacks(rng)
    harmless = [
        transfer(rule, near_miss_stream(rule, rng), habits, rng)
        for rule in parse_all(RULES)
        for habits in HONEST_HABITS * 7
    ]

    alerts = run_transfers([each for _, each in attacks] + harmless, bundle, tmp_path, rng, "--ips")

    assert attacks_received(attacks) == []
    assert_intact(harmless)
    assert sum(each.keep_alives for each in harmless) > len(harmless)
    blocked = {alert.flow for alert in alerts if alert.record["alert"]["action"] == "blocked"}
    assert blocked <= {each.connection.flow for _, each in attacks}
    assert len(blocked) > 0.7 * len(attacks)


def test_the_same_attacks_arrive_without_ips(bundle, tmp_path):
    rng = random.Random("tap")
    attacks = many_attacks(rng)
    run_transfers([each for _, each in attacks], bundle, tmp_path, rng)
    assert len(attacks_received(attacks)) > 0.7 * len(attacks)


@pytest.mark.parametrize(
    ("size", "habits"),
    [
        (3 * MEBIBYTE, Habits(window=MEBIBYTE, segment_size=1460)),
        (MEBIBYTE // 2, Habits(segment_size=1460, loses_first_segment=True)),
        (MEBIBYTE, Habits(window=MEBIBYTE // 2, segment_size=8960, loss=0.02)),
    ],
    ids=["long stream", "early loss in a large window", "scattered loss"],
)
def test_bulk_transfers(size, habits, bundle, tmp_path):
    rng = random.Random(f"bulk {size}")
    rule = parse_all(RULES)[1]
    attack = find_witness(rule, rng).payload
    # Decoys of the rule's first content keep the host in the flow's way.
    bulk = b"".join(rng.randbytes(65526) + b"first part" for _ in range(size // 65536))
    harmless = transfer(rule, bulk, habits, rng)
    places = [
        segments * habits.segment_size - 5 for segments in (1, size // 2 // habits.segment_size)
    ]
    attacks = [
        (rule, transfer(rule, bulk[:place] + attack + bulk[place:], habits, rng))
        for place in [*places, size]
    ]

    run_transfers([harmless, *(each for _, each in attacks)], bundle, tmp_path, rng, "--ips")

    assert_intact([harmless])
    assert not any(attack in stream for _, each in attacks for stream in each.receiver.streams())
    assert all(each.dropped for _, each in attacks)

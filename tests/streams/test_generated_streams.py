"""However a stream is cut and delivered, Weir alerts where the reference matcher does."""

import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from dfa_compiler.model import Action
from tests.streams.comparison import assert_weir_agrees
from tests.streams.random_rules import random_rules
from tests.streams.seeds import seeds
from tests.streams.traffic import Traffic
from tests.support.engines import read_stats
from tests.support.rule_sets import parse_all

OWN_RULES = Path(__file__).with_name("own.rules")
MISHAPS = {"early", "overlap", "rival", "bad checksum", "single byte", "jumbo", "wraparound"}
MISHAPS |= {"midstream", "data in SYN", "IPv4", "IPv6"}

in_every_mode = pytest.mark.parametrize("flags", [[], ["--midstream"], ["--ips"]], ids=str)


def check_dialogues(rules_path, flows_for_a_port, rng, flags, folder):
    rules, inline = parse_all(rules_path), "--ips" in flags
    by_port = defaultdict(list)
    for rule in rules:
        by_port[max(rule.source.ports, rule.destination.ports)].append(rule)
    traffic = Traffic(rng, inline)
    for group in [*by_port.values()] * flows_for_a_port:
        traffic.add_dialogue(group)
    packets = traffic.packets()

    matches = assert_weir_agrees(rules, rules_path, packets, folder, flags)

    assert set(traffic.mishaps) == MISHAPS | (set() if inline else {"unseen"})
    views = Counter(match.view for match in matches)
    assert min(views[view] for view in ("window", "segment", "early", "packet")) >= 3
    assert inline or views["lone"] >= 3
    assert sum(match.spans_segments for match in matches) >= 100
    assert sum(match.key_is_old for match in matches) >= 30
    # Were every packet a suspect, the comparison would say nothing of the prefilter.
    assert read_stats(folder / "filtered")["host_packets"] < 0.6 * len(packets)
    alerting = {rule.sid for rule in rules if not rule.no_alert and rule.action is not Action.PASS}
    return len({match.sid for match in matches}) / len(alerting)


@in_every_mode
@pytest.mark.parametrize("seed", seeds(1))
def test_every_payload_keyword(seed, flags, tmp_path):
    rng = random.Random(f"own {seed} {flags}")
    share_that_fired = check_dialogues(OWN_RULES, 12, rng, flags, tmp_path)
    assert share_that_fired > 0.9


@in_every_mode
@pytest.mark.parametrize("seed", seeds(2))
def test_random_rules(seed, flags, tmp_path):
    rng = random.Random(f"random {seed} {flags}")
    rules_path = tmp_path / "random.rules"
    rules_path.write_text(random_rules(rng, 200, ["alert"] * 18 + ["drop", "pass"]))
    share_that_fired = check_dialogues(rules_path, 3, rng, flags, tmp_path)
    assert share_that_fired > 0.5

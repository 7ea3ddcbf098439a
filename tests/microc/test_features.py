"""A smaller extern sends the host more, and gives the same alerts on the same packets."""

import random
from collections import defaultdict
from pathlib import Path

import pytest

from dfa_compiler.model import CompileError
from dfa_compiler.nic.features import FEATURES, feature_flags
from tests.streams.traffic import Traffic
from tests.support.engines import compile_rules, read_stats, run_weir
from tests.support.pcap import write_packets
from tests.support.rule_sets import parse_all

RULES = Path(__file__).parents[1] / "streams/own.rules"

# The programs that meson.build makes, and whether each must send more.
BUILDS = {
    "filter": True,
    "placement": True,
    "arming": True,
    "lanes_bodies_classifiers": False,
    "placement_arming_lanes_classifiers": True,
}


@pytest.fixture(scope="module", params=[[], ["--ips"]], ids=["tap", "inline"])
def replay(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    by_port = defaultdict(list)
    for rule in parse_all(RULES):
        by_port[max(rule.source.ports, rule.destination.ports)].append(rule)
    traffic = Traffic(random.Random(0), bool(request.param))
    for rules in [*by_port.values()] * 6:
        traffic.add_dialogue(rules)
    capture = write_packets(folder / "in.pcap", traffic.packets())
    compile_rules(RULES, folder / "bundle")

    def replay():
        forwarded, logs = folder / "out.pcap", folder / "logs"
        alerts = run_weir(folder / "bundle", capture, logs, "-w", forwarded, *request.param)
        outcome = sorted((alert.time, alert.sid) for alert in alerts), forwarded.read_bytes()
        return outcome, read_stats(logs)["stages"]["suspect"]

    return replay, *replay()


@pytest.mark.parametrize("left_out", BUILDS)
def test_alerts_and_drops_stay_the_same(left_out, replay, build_dir, monkeypatch):
    run, full_outcome, full_suspects = replay
    monkeypatch.setenv("WEIR_DPDK", str(build_dir / f"tests/microc/without_{left_out}"))
    outcome, suspects = run()
    assert len(outcome[0]) > 200
    assert outcome == full_outcome
    assert suspects > full_suspects if BUILDS[left_out] else suspects == full_suspects


def test_the_names_are_those_of_the_header_and_all_are_built():
    header = (Path(__file__).parents[2] / "microc/features.h").read_text()
    switches = [f"-D{line.split()[1]}=0" for line in header.splitlines() if line.endswith(" 1")]
    assert sorted(feature_flags([])) == sorted(switches)
    assert {name for build in BUILDS for name in build.split("_")} == set(FEATURES)
    with pytest.raises(CompileError, match="no feature 'lane'"):
        feature_flags(["lane"])

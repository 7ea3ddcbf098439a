from types import SimpleNamespace

import pytest

from tests.support.engines import compile_rules, flows_and_sids, read_stats, run_suricata, run_weir
from tests.support.pcap import read_pcap, write_pcap

RULES = """
drop tcp any any -> any any (flow:established; content:"an attack in pieces"; sid:1;)
drop udp any any -> any 7000 (content:"an attack in pieces"; sid:2;)
alert ip any any -> any any (ip_proto:41; ttl:9; sid:3;)
drop udp any any -> any 4789 (ttl:9; sid:4;)
drop ip any any -> any any (fragbits:M; fragoffset:>0; ttl:9; sid:5;)
"""


@pytest.fixture(scope="session")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("slow_path") / "test.rules"
    path.write_text(RULES)
    return path


@pytest.fixture(scope="session")
def bundle(rules):
    path = rules.with_suffix(".bundle")
    assert not compile_rules(rules, path)["refused"]
    return path


@pytest.fixture
def run(bundle, tmp_path):
    """Runs frames through Weir, and checks that each has one outcome, which is what befell it."""

    def run(frames, *flags, times=None):
        capture, output = write_pcap(tmp_path / "in.pcap", frames, times), tmp_path / "out.pcap"
        alerts = run_weir(bundle, capture, tmp_path, "-w", output, *flags)
        stats = read_stats(tmp_path)
        forwarded = [frame for _, frame in read_pcap(output)]
        assert sum(stats["outcomes"].values()) == len(frames)
        if "--ips" in flags:
            assert len(forwarded) == stats["outcomes"]["permitted"]
        else:
            assert forwarded == frames
        assert stats["host"]["offers_lost"] == stats["host"]["malformed_messages"] == 0
        return SimpleNamespace(
            alerts=alerts,
            fired=flows_and_sids(alerts),
            forwarded=forwarded,
            outcomes=stats["outcomes"],
            host=stats["host"],
        )

    return run


@pytest.fixture
def judge(shared, rules, tmp_path):
    """Suricata's set of (flow, sid)."""

    def judge(frames):
        capture = write_pcap(tmp_path / "judged.pcap", frames)
        return flows_and_sids(run_suricata(shared, rules, capture, tmp_path / "suricata"))

    return judge

"""What a match does: verdicts, flowbits, thresholds and EVE."""

import pytest

from dfa_compiler.inspection import Fact
from tests.host.messages import CLASS_ALERT, CLASS_DROP, CLASS_PASS, Stream, lone
from tests.support.frames import ICMPV6, UDP, Packet

UDP_RULE = 'alert udp any any -> any any (content:"a";'


def udp(payload=b"attack", **fields):
    return lone(Packet(protocol=UDP, payload=payload, **fields))


def test_the_most_severe_match_names_the_verdict(host):
    host.load(
        'content:"a"; priority:2; flowbits:set,seen;',
        'content:"a"; priority:1;',
        'drop tcp-pkt any any -> any any (content:"b"; priority:9;)',
    )
    verdict = host.verdict(Stream().segment(b"ab"))
    assert (verdict.match_id, verdict.classes) == (3, CLASS_DROP | CLASS_ALERT)
    assert (verdict.flow_match_id, verdict.flow_classes) == (2, CLASS_ALERT)


def test_a_second_visit_adds_to_the_first(host):
    host.load('content:"a";', 'drop tcp any any -> any any (content:"b";)')
    verdict = host.verdict(Stream(1).segment(b"a").but(match_id=9, classes=CLASS_DROP))
    assert (verdict.match_id, verdict.classes) == (9, CLASS_DROP | CLASS_ALERT)
    verdict = host.verdict(Stream(2).segment(b"b").but(match_id=9, classes=CLASS_ALERT))
    assert (verdict.match_id, verdict.classes) == (2, CLASS_DROP | CLASS_ALERT)


def test_a_passed_packet_still_spends_and_sets(host):
    host.load(
        'pass tcp-pkt any any -> any any (content:"ok";)',
        'content:"attack"; flowbits:set,seen;',
        'content:"next"; flowbits:isset,seen;',
    )
    stream = Stream()
    verdict = host.verdict(stream.segment(b"ok attack"))
    assert (verdict.classes, verdict.flow_classes, verdict.steer) == (CLASS_PASS, 0, 0)
    assert host.sids(stream.segment(b"next")) == [3]


def test_flowbits_open_and_close_gates(host):
    host.load(
        'content:"on"; dsize:2; flowbits:set,a; flowbits:noalert;',
        'content:"flip"; dsize:4; flowbits:toggle,a; flowbits:noalert;',
        'content:"off"; dsize:3; flowbits:unset,a; flowbits:noalert;',
        'content:"?"; dsize:1; flowbits:isset,a;',
        'content:"?"; dsize:1; flowbits:isnotset,a;',
    )
    for payload, gates in [(b"on", 1), (b"on", 1), (b"flip", 0), (b"flip", 1), (b"off", 0)]:
        verdict = host.verdict(lone(Packet(payload=payload)))
        assert (verdict.gates, verdict.classes) == (gates, 0)
        assert host.sids(lone(Packet(payload=b"?"))) == [4 if gates else 5]
    assert host.verdict(lone(Packet(payload=b"on"), flow=0)).gates == 0
    assert host.sids(lone(Packet(payload=b"?"), flow=0)) == []


@pytest.mark.parametrize(
    ("keyword", "effects"),
    [
        ("threshold:type limit,", "AAdddAAd"),
        ("threshold:type threshold,", ".A.A..A."),
        ("threshold:type both,", ".Addd.Ad"),
        ("detection_filter:", "..AAA..A"),
    ],
)
def test_thresholds(host, keyword, effects):
    """A: alerts and drops. d: only drops. The period ends after the fifth match."""
    host.load(
        f'drop udp any any -> any any (content:"attack"; {keyword}track by_src,count 2,seconds 4;)'
    )
    seen = ""
    for seconds in range(len(effects)):
        drops = host.verdict(udp(), seconds=seconds).classes == CLASS_DROP
        seen += "A" if host.take_events() else "d" if drops else "."
    assert seen == effects


@pytest.mark.parametrize(
    ("track", "alerts"),
    [("by_src", "A.AA"), ("by_dst", "AAA."), ("by_both", "AA.A"), ("by_rule", "A...")],
)
def test_what_a_threshold_tracks(host, track, alerts):
    host.load(f"{UDP_RULE} threshold:type limit,track {track},count 1,seconds 9;)")
    pairs = [(1, 2), (1, 3), (2, 1), (3, 2)]
    suspects = (udp(source=f"10.0.0.{a}", destination=f"10.0.0.{b}") for a, b in pairs)
    assert "".join("A" if host.sids(suspect) else "." for suspect in suspects) == alerts


def test_a_full_threshold_table_gives_up_expired_counts_first(host):
    """A thousand rules fill its 131,072 places in 132 packets."""
    rule = f"{UDP_RULE} detection_filter:track by_src,count 1,seconds 9;)"
    host.load(*[rule] * 1000)
    for seconds, evicts in [(0, False), (10, False), (10, True)]:
        for n in range(100):
            host.verdict(udp(source=f"10.{seconds}.{int(evicts)}.{n}"), seconds=seconds)
        assert (host.counter("threshold_evictions") > 0) == evicts
    assert len(host.sids(udp(source="10.10.1.99"), seconds=10)) > 900


def test_an_alert_has_suricatas_fields(host):
    host.load(
        'drop udp any any -> any any (msg:"caf\u00e9 \\"x\\""; content:"attack"; rev:4;'
        " classtype:trojan-activity; target:src_ip; metadata:tag a, tag b, cve 1;)"
    )
    suspect = udp(source_port=5, destination_port=6, vlans=(7, 8))
    host.verdict(suspect.but(facts=suspect.facts | Fact.ENFORCED), seconds=1700000000.000001)
    assert host.take_events() == [
        {
            "timestamp": "2023-11-14T22:13:20.000001+0000",
            "flow_id": 1,
            "pcap_cnt": 1,
            "event_type": "alert",
            "vlan": [7, 8],
            "src_ip": "10.0.0.1",
            "src_port": 5,
            "dest_ip": "192.0.2.1",
            "dest_port": 6,
            "proto": "UDP",
            "pkt_src": "wire/pcap",
            "community_id": "1:KRbfuofpj9CApi5BB1EbdMKEEoM=",
            "alert": {
                "action": "blocked",
                "gid": 1,
                "signature_id": 1,
                "rev": 4,
                "signature": 'caf\u00e9 "x"',
                "category": "A Network Trojan was detected",
                "severity": 1,
                "source": {"ip": "192.0.2.1", "port": 6},
                "target": {"ip": "10.0.0.1", "port": 5},
                "metadata": {"tag": ["a", "b"], "cve": ["1"]},
            },
            "direction": "to_server",
            "flow": {"src_ip": "10.0.0.1", "src_port": 5, "dest_ip": "192.0.2.1", "dest_port": 6},
            "verdict": {"action": "drop"},
        }
    ]


def test_an_icmpv6_alert_on_a_tap(host):
    host.load("drop icmp any any -> any any (itype:128;)")
    packet = Packet(source="2001:db8::1", destination="ff02::1", protocol=ICMPV6, icmp_type=128)
    host.verdict(lone(packet, flow=0))
    (event,) = host.take_events()
    assert event["src_ip"] == "2001:0db8:0000:0000:0000:0000:0000:0001"
    assert (event["proto"], event["icmp_type"], event["icmp_code"]) == ("IPv6-ICMP", 128, 0)
    assert event["alert"]["action"] == "allowed"
    assert not event.keys() & {"src_port", "dest_port", "flow_id", "vlan"}


def test_the_report_puts_the_most_frequent_rule_first(host):
    host.load('msg:"rare"; content:"a";', 'msg:"common"; content:"b";', 'content:"c";')
    for payload in (b"ab", b"b"):
        host.verdict(lone(Packet(payload=payload)))
    assert host.report()["alerts"] == [
        {"gid": 1, "sid": 2, "signature": "common", "count": 2},
        {"gid": 1, "sid": 1, "signature": "rare", "count": 1},
    ]

"""Entries as a controller writes them, and as a policy file does."""

from ipaddress import ip_address

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from control_plane.p4_entries import Exact, Ternary
from tests.functional.bench import THIRD_PORT
from tests.functional.packets import (
    ATTACK,
    CLIENT,
    CLIENT6,
    CLIENT_MAC,
    HARMLESS,
    NOTICE,
    SERVER,
    SERVER6,
    SERVER_MAC,
    Connection,
    datagram,
    new_port,
)
from tests.live.network import wait_until
from tests.p4.nic import prefix

THIRD_MAC = "02:00:00:00:00:03"
TO_PORT_7000 = {"destination_port": Ternary(7000, 0xFFFF)}
ENDS = pytest.mark.parametrize("ends", [(CLIENT, SERVER), (CLIENT6, SERVER6)], ids=["ipv4", "ipv6"])


def edited(frame, link=None, network=None, transport=None):
    """Scapy computes the checksums anew."""
    copy = frame.copy()
    for layer, fields in enumerate([link, network, transport]):
        for name, value in (fields or {}).items():
            setattr(copy[layer], name, value)
    return bytes(copy)


@ENDS
@pytest.mark.parametrize("side", ["source", "destination"])
def test_block_lists(bench, ends, side):
    version = 6 if ":" in ends[0] else 4
    address = ends[side == "destination"]
    bench.insert(f"block_{side}_v{version}", {"address": prefix(address)}, "block")
    blocked = bench.counts("outcomes")["block_listed"]
    assert not bench.passes(datagram(HARMLESS, *ends))
    assert bench.passes(datagram(HARMLESS, *reversed(ends)))
    assert bench.counts("outcomes")["block_listed"] == blocked + 1


def test_forward(bench):
    frame = datagram(HARMLESS)
    assert bench.send(frame, port=THIRD_PORT) == {}
    bench.insert("forward", {"ingress_port": Exact(THIRD_PORT)}, "send", port=0)
    assert bench.send(frame, port=THIRD_PORT) == {0: [bytes(frame)]}


@pytest.mark.parametrize(
    ("action", "parameters", "finds_whole", "finds_cut"),
    [
        ("bypass", {}, False, False),
        ("scan_packets", {}, True, False),
        ("scan_streams", {}, True, True),
        ("scan_packets_with", {"rule_set": 1, "signatures": 1}, True, False),
        ("scan_streams_with", {"rule_set": 1, "signatures": 1}, True, True),
        ("scan_streams_with", {"rule_set": 1, "signatures": 0}, False, False),
    ],
)
def test_select(bench, action, parameters, finds_whole, finds_cut):
    for field in "source_port", "destination_port":
        bench.insert("select", {field: Ternary(7000, 0xFFFF)}, action, 1, **parameters)
    assert bench.passes(datagram(ATTACK)) != finds_whole
    connection = Connection(bench)
    assert bench.passes(connection.segment(0, ATTACK[:10]))
    assert bench.passes(connection.segment(10, ATTACK[10:])) != finds_cut


def test_the_highest_priority_decides(bench):
    bench.insert("policy", TO_PORT_7000, "deny", 1)
    assert not bench.passes(datagram(HARMLESS))
    bench.insert("policy", TO_PORT_7000, "permit", 2)
    assert bench.passes(datagram(ATTACK))
    bench.insert("policy", TO_PORT_7000, "follow_rule", 3)
    assert bench.passes(datagram(HARMLESS))
    assert not bench.passes(datagram(ATTACK))


def test_a_policy_is_applied_and_withdrawn(bench):
    policy = "policy: [{match: {sid: 2}, action: deny}, {match: {sid: 1}, action: permit}]"
    assert "added" in bench.apply_policy(policy)
    assert not bench.passes(datagram(NOTICE))
    assert bench.passes(datagram(ATTACK))
    assert "removed" in bench.apply_policy("{}")
    assert bench.passes(datagram(NOTICE))
    assert not bench.passes(datagram(ATTACK))


@pytest.mark.parametrize("mac", [None, THIRD_MAC])
def test_report_and_mirror(bench, mac):
    readdressing = f', mac: "{mac}"' if mac else ""
    bench.apply_policy(f"""
        collectors: {{tap: {{interface: c{readdressing}}}}}
        policy:
          - {{match: {{sid: 1}}, action: report, collector: tap}}
          - {{match: {{sid: 2}}, action: mirror, collector: tap}}
    """)
    attack, notice = datagram(ATTACK), datagram(NOTICE)
    assert bench.send(attack) == {THIRD_PORT: [edited(attack, {"dst": mac or SERVER_MAC})]}
    assert bench.send(notice) == {
        1: [bytes(notice)],
        THIRD_PORT: [edited(notice, {"dst": mac or SERVER_MAC})],
    }


def test_classifiers_mark_and_log_without_the_host(bench):
    bench.apply_policy(r"""
        classifiers: {get: {pattern: 'GET \d+', log: true}}
        policy: [{match: {classifier: get}, action: mark, dscp: 46}]
    """)
    marked = bench.counts("treatments")["marked"]
    for ends, field in ((CLIENT, SERVER), "tos"), ((CLIENT6, SERVER6), "tc"):
        frame = datagram(b"GET 12", *ends)
        assert bench.send(frame) == {1: [edited(frame, network={field: 46 << 2})]}
    assert bench.passes(datagram(b"GET it"))
    assert bench.counts("treatments")["marked"] == marked + 2

    def logged():
        return [each for each in bench.weir.alerts() if each["alert"]["signature"] == "get"]

    wait_until(lambda: len(logged()) == 2, "the digests")
    assert [ip_address(each["src_ip"]) for each in logged()] == [
        *map(ip_address, [CLIENT, CLIENT6])
    ]


@pytest.mark.parametrize("per", ["entry", "flow"])
def test_rate_limits(bench, per):
    limit = f"action: rate-limit, rate: 1 B/s, burst: 2500 B, per: {per}"
    bench.apply_policy(f"policy: [{{match: {{sid: 2}}, {limit}}}]")
    frame = datagram(NOTICE.ljust(900))
    assert bench.send(frame, frame, frame, frame) == {1: [bytes(frame)] * 2}
    assert bench.passes(datagram(NOTICE.ljust(900))) == (per == "flow")


@pytest.mark.parametrize(("interface", "port"), [("interface: c,", THIRD_PORT), ("", 1)])
def test_redirect(bench, interface, port):
    bench.apply_policy(f"""
        honeypots: {{trap: {{{interface} address: 10.99.0.2, port: 8080, mac: "{THIRD_MAC}"}}}}
        policy: [{{match: {{sid: 1}}, action: redirect, honeypot: trap}}]
    """)
    client = f"10.6.0.{port}"
    for payload in ATTACK, HARMLESS:
        frame = datagram(payload, client)
        diverted = edited(frame, {"dst": THIRD_MAC}, {"dst": "10.99.0.2"}, {"dport": 8080})
        assert bench.send(frame) == {port: [diverted]}

    reply = Ether(src=THIRD_MAC, dst=CLIENT_MAC) / IP(src="10.99.0.2", dst=client)
    reply = reply / UDP(sport=8080, dport=frame[UDP].sport) / b"welcome"
    disguised = edited(reply, {"src": SERVER_MAC}, {"src": SERVER}, {"sport": 7000})
    assert bench.send(reply, port=port) == {0: [disguised]}
    assert bench.passes(datagram(HARMLESS, client, dport=new_port()))
    # The honeypot has no address of this version.
    assert not bench.passes(datagram(ATTACK, CLIENT6, SERVER6))

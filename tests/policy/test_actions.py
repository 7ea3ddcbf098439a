"""Each action, from a policy file to the frames that the translated program sends."""

import itertools

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q, Ether

from tests.p4.nic import HOST_HEADER, C, configure, mapped, udp_frame
from tests.policy.support import (
    DROPPING,
    GAME,
    SCAN,
    TRAP,
    TROJAN,
    WATCH,
    A,
    B,
    install,
    matching,
    outputs,
)

FRAME = udp_frame()
SECOND = 10**9
CLIENT_MAC, SERVER_MAC, TRAP_MAC = (f"02:00:00:00:00:0{last}" for last in "129")
ADDRESSES = {
    4: ("192.0.2.1", "198.51.100.2", "10.0.99.2"),
    6: ("2001:db8::1", "2001:db8:ffff::2", "fd00:99::2"),
}

EVERYTHING = """
    collectors:
      watch: {interface: watch}
    honeypots:
      trap:
        interface: trap
        mac: 02:00:00:00:00:09
        address: [10.0.99.2, fd00:99::2]
        port: 8080
    policy:
      - {match: {sid: 1}, action: report, collector: watch}
      - {match: {sid: 2}, action: redirect, honeypot: trap, for: 1 min}
      - {match: {sid: 3}, action: mark, dscp: ef}
      - {match: {sid: 3}, action: mirror, collector: watch}
"""


def frame(source, destination, ports, macs=(CLIENT_MAC, SERVER_MAC), transport=TCP, dscp=0):
    """Scapy computes the checksums."""
    addresses = {"src": source, "dst": destination}
    tos = dscp << 2 | 1
    ip = IPv6(**addresses, tc=tos) if ":" in source else IP(**addresses, tos=tos)
    link = Ether(src=macs[0], dst=macs[1]) / Dot1Q(vlan=7)
    return bytes(link / ip / transport(sport=ports[0], dport=ports[1]) / b"odd")


def from_host(kind, inner, **fields):
    return HOST_HEADER.pack(kind=kind, wire_port=A, **fields) + inner


def test_an_exception_cannot_hide_another_rule(nic):
    policy = install(
        nic,
        """
        policy:
          - {match: {sid: 4}, action: permit}
          - {match: {classtype: trojan-activity}, action: deny}
          - {match: {sid: 3}, action: rate-limit, rate: 1 Gbit/s}
          - {match: {sid: 1-3}, action: mark, dscp: 8}
        """,
    )
    for size in 1, 2, 3:
        for sids in itertools.permutations([TROJAN, SCAN, GAME, DROPPING], size):
            assert nic.send(FRAME, **matching(policy, *sids)).port == (
                None if TROJAN in sids else B
            )


def test_a_destination_is_the_flows_server(nic):
    policy = install(
        nic,
        """
        policy:
          - {match: {sid: 1}, destination: 10.0.0.0/8, port: 80-90, action: permit}
          - {match: {sid: [1, 2]}, destination: [10.1.0.0/16, 11.0.0.1], action: deny}
          - {match: {sid: 4}, port: 85, action: permit}
        """,
    )
    for server, port in itertools.product(
        ["10.1.2.3", "10.2.0.1", "11.0.0.1", "11.0.0.2"], [79, 80, 85, 90, 91]
    ):
        listed = server in ("10.1.2.3", "11.0.0.1")
        denied = {
            TROJAN: listed and not (server.startswith("10.") and 80 <= port <= 90),
            SCAN: listed,
            DROPPING: port != 85,
        }
        request = udp_frame("192.0.2.1", server, (1000, port))
        reply = udp_frame(server, "192.0.2.1", (port, 1000))
        for sids in itertools.combinations_with_replacement(denied, 2):
            result = matching(policy, *sids)
            runs = nic.send(request, **result), nic.send(reply, B, direction=C.TO_CLIENT, **result)
            expected = [None, None] if any(map(denied.get, sids)) else [B, A]
            assert [run.port for run in runs] == expected, (server, port, sids)


def test_report_and_mirror_send_frames_without_the_host_header(nic):
    policy = install(nic, EVERYTHING)
    wire = frame(*ADDRESSES[4][:2], (1000, 80))
    marked = frame(*ADDRESSES[4][:2], (1000, 80), dscp=46)
    for sent, port in (wire, A), (from_host(C.KIND_VERDICT, wire), C.HOST_PORT):
        assert outputs(nic.send(sent, port)) == {B: wire}
        assert outputs(nic.send(sent, port, **matching(policy, TROJAN))) == {WATCH: wire}
        assert outputs(nic.send(sent, port, **matching(policy, GAME))) == {B: marked, WATCH: wire}
        assert outputs(nic.send(sent, port, **matching(policy, GAME, DROPPING))) == {WATCH: wire}


def test_a_collector_behind_a_wire_port_gets_its_own_mac(nic):
    policy = install(
        nic,
        """
        collectors: {near: {interface: b, mac: 02:00:00:00:00:09}}
        policy: [{match: {sid: 1}, action: report, collector: near}]
        """,
    )
    assert outputs(nic.send(FRAME)) == {B: FRAME}
    readdressed = bytes.fromhex("020000000009") + FRAME[6:]
    assert outputs(nic.send(FRAME, **matching(policy, TROJAN))) == {B: readdressed}


@pytest.mark.parametrize("version", [4, 6])
def test_marking_keeps_ecn_and_the_checksum(nic, version):
    policy = install(nic, EVERYTHING)
    expected = frame(*ADDRESSES[version][:2], (1, 2), dscp=46)
    for dscp in 0, 46, 63:
        sent = frame(*ADDRESSES[version][:2], (1, 2), dscp=dscp)
        assert outputs(nic.send(sent, **matching(policy, GAME)))[B] == expected


@pytest.mark.parametrize(("per", "passed_by_second_flow"), [("flow", 10), ("entry", 0)])
def test_rate_limit(nic, per, passed_by_second_flow):
    size = 10 * len(FRAME)
    limit = f"action: rate-limit, rate: {size} B/s, burst: {size} B, per: {per}"
    result = matching(install(nic, f"policy: [{{match: {{sid: 3}}, {limit}}}]"), GAME)

    def passed(flow):
        return sum(nic.send(FRAME, flow=flow, **result).port == B for _ in range(20))

    nic.use(nanoseconds=100 * SECOND)
    assert (passed(1), passed(2)) == (10, passed_by_second_flow)
    assert nic.send(FRAME, flow=1).port == B
    nic.use(nanoseconds=100 * SECOND + SECOND * 55 // 100)
    assert passed(1) == 5


@pytest.mark.parametrize("transport", [TCP, UDP])
@pytest.mark.parametrize("version", [4, 6])
def test_redirect_translates_both_ways_until_it_expires(nic, version, transport):
    policy = install(nic, EVERYTHING)
    client, server, trap = ADDRESSES[version]

    def request(port):
        return frame(client, server, (port, 80), transport=transport)

    def diverted(port):
        return frame(client, trap, (port, 8080), (CLIENT_MAC, TRAP_MAC), transport)

    def answer(port):
        return frame(trap, client, (8080, port), (TRAP_MAC, "02:00:00:00:00:77"), transport)

    nic.use(nanoseconds=1000 * SECOND)
    assert outputs(nic.send(request(1000), **matching(policy, SCAN))) == {TRAP: diverted(1000)}
    nic.use(worker=1, nanoseconds=1059 * SECOND)
    assert outputs(nic.send(request(1001))) == {TRAP: diverted(1001)}
    for port in 1000, 1001:
        disguised = frame(server, client, (80, port), (SERVER_MAC, CLIENT_MAC), transport)
        assert outputs(nic.send(answer(port), TRAP)) == {A: disguised}

    assert nic.send(answer(1002), TRAP).port is None
    other_client, other_port = (trap, server, (1000, 80)), (client, server, (1000, 81))
    for other in other_client, other_port:
        assert nic.send(frame(*other, transport=transport)).port == B
    nic.use(nanoseconds=1062 * SECOND)
    assert outputs(nic.send(request(1003))) == {B: request(1003)}


def test_a_match_in_a_reply_is_dropped_and_diverts_the_client(nic):
    policy = install(nic, EVERYTHING)
    client, server, _ = ADDRESSES[4]
    reply = frame(server, client, (80, 1000))
    assert nic.send(reply, B, direction=C.TO_CLIENT, **matching(policy, SCAN)).port is None
    assert nic.send(frame(client, server, (1001, 80))).port == TRAP


def test_a_honeypot_beyond_the_wire_and_one_that_lacks_the_ip_version(nic):
    policy = install(
        nic,
        """
        honeypots: {trap: {address: 10.0.99.2}}
        policy: [{match: {sid: 2}, action: redirect, honeypot: trap}]
        """,
    )
    client, server, trap = ADDRESSES[4]
    run = nic.send(frame(client, server, (1000, 80)), **matching(policy, SCAN))
    assert outputs(run) == {B: frame(client, trap, (1000, 80))}
    assert nic.send(frame(*ADDRESSES[6][:2], (1000, 80)), **matching(policy, SCAN)).port is None


def test_a_missing_udp_checksum_stays_missing(nic):
    run = nic.send(FRAME, **matching(install(nic, EVERYTHING), SCAN))
    assert (run.port, run.frame[40:42]) == (TRAP, bytes(2))


def test_the_slow_path_obeys_the_policy(nic):
    policy = install(nic, EVERYTHING)
    inner = frame(*ADDRESSES[4][:2], (1000, 80))

    def offer(**result):
        sent = outputs(nic.send(from_host(C.KIND_OFFER, inner, parcel=5), C.HOST_PORT, **result))
        judged = sent.pop(C.HOST_PORT)
        assert judged[HOST_HEADER.size :] == inner
        header = HOST_HEADER.unpack(judged)
        return header["outcome"], header["mark"], sent

    assert offer(**matching(policy, TROJAN)) == (C.OUTCOME_DENIED, 0, {WATCH: inner})
    assert offer(**matching(policy, GAME)) == (C.OUTCOME_PERMITTED, C.MARKED | 46, {WATCH: inner})
    release = from_host(C.KIND_RELEASE, inner, mark=C.MARKED | 46)
    marked = frame(*ADDRESSES[4][:2], (1000, 80), dscp=46)
    assert outputs(nic.send(release, C.HOST_PORT)) == {B: marked}
    # Fragments cannot be rewritten, so they must not get past a diversion either.
    assert offer(**matching(policy, SCAN)) == (C.OUTCOME_DENIED, 0, {})
    assert offer() == (C.OUTCOME_DENIED, 0, {})


def test_a_tap_only_counts(nic):
    policy = install(nic, EVERYTHING)
    nic.load(configure(enforce=0))
    for sid in TROJAN, SCAN, GAME:
        assert outputs(nic.send(FRAME, **matching(policy, sid))) == {B: FRAME}
    counted = {index for index, count in enumerate(nic.counters("treatments")) if count.packets}
    names = "REPORTED", "REDIRECTED", "MARKED", "MIRRORED"
    assert counted == {getattr(C, f"TREATMENT_{name}") for name in names}


def test_digests_report_a_packets_own_matches(nic):
    policy = install(nic, "classifiers: {loud: {pattern: a, log: true}, quiet: b}")
    loud, quiet = policy.classifiers[0]
    nic.send(FRAME)
    nic.send(FRAME, flow_match_id=7, flow_classes=C.CLASS_ALERT | loud.classes)
    nic.send(FRAME, classifier_id=quiet.id, classes=quiet.classes)
    assert nic.digests() == []

    nic.send(FRAME, **matching(policy, DROPPING))
    nic.send(FRAME, classifier_id=quiet.id, classes=loud.classes)
    rule, classifier = (digest.fields for digest in nic.digests())
    assert (rule["match_id"], rule["outcome"]) == (DROPPING, C.OUTCOME_DENIED)
    assert (rule["source"], rule["destination_port"]) == (mapped("192.0.2.1"), 53)
    assert policy.logged(classifier["classifier_id"], classifier["classes"]) == ["loud"]


def test_select_covers_both_directions_and_the_first_item_wins(nic):
    install(
        nic,
        """
        rule-sets: {bare: {rules: none}}
        select:
          - {destination: 198.51.100.9, scan: bypass}
          - {protocol: udp, port: 50-60, scan: packets, rule-set: bare}
        """,
    )
    for ports in (1000, 53), (53, 1000):
        request = nic.send(udp_frame(ports=ports)).request
        assert (request.scope, request.signatures) == (C.SCOPE_PACKETS, 0)
        assert request.rule_set != 0
    request = nic.send(udp_frame(ports=(1000, 61))).request
    assert (request.scope, request.signatures, request.rule_set) == (C.SCOPE_STREAMS, 1, 0)
    assert nic.send(udp_frame(source="198.51.100.9")).request is None


def test_the_block_list_stops_both_directions(nic):
    install(nic, "block: {addresses: [203.0.113.0/24, 2001:db8::1]}")
    for blocked, other in ("203.0.113.9", "192.0.2.1"), ("2001:db8::1", "2001:db8::2"):
        assert nic.send(udp_frame(blocked, other)).port is None
        assert nic.send(udp_frame(other, blocked)).port is None
        assert nic.send(udp_frame(other, other)).port == B

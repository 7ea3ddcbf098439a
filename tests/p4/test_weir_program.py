"""weir.p4's tables and actions, and its exchange with the host."""

import pytest

from control_plane.p4_entries import Exact, TableEntry, Ternary
from tests.p4.nic import (
    HOST_HEADER,
    IN_PORT,
    OUT_PORT,
    C,
    configure,
    forward,
    mapped,
    prefix,
    udp_frame,
)

FRAME = udp_frame()
FRAME6 = udp_frame("2001:db8:1::1", "2001:db8:2::2")
ALL_128 = 2**128 - 1

address_tables = pytest.mark.parametrize(
    ("side", "version", "network", "frame"),
    [
        ("source", "v4", "192.0.2.0/24", FRAME),
        ("destination", "v4", "198.51.100.2/32", FRAME),
        ("source", "v6", "2001:db8:1::/48", FRAME6),
        ("destination", "v6", "2001:db8:2::2/128", FRAME6),
    ],
    ids=["source_v4", "destination_v4", "source_v6", "destination_v6"],
)


def policy(action, priority=1, **match):
    return TableEntry("policy", match, action, {}, priority)


def from_host(kind, frame, **fields):
    return HOST_HEADER.pack(kind=kind, **{"wire_port": IN_PORT, **fields}) + frame


def test_forwarding(nic):
    nic.load(forward(510, 7), TableEntry("forward", {"ingress_port": Exact(3)}, "discard", {}))
    assert [nic.send(FRAME, port).port for port in (IN_PORT, 510, 3, 4)] == [1, 7, None, None]
    nic.load(TableEntry("forward", {}, "send", {"port": 9}, is_default=True))
    assert [nic.send(FRAME, port).port for port in (IN_PORT, 3, 4)] == [1, None, 9]
    assert nic.outcomes() == {C.OUTCOME_PERMITTED: 7}


def test_no_entry_forwards_a_bare_frame_to_the_host(nic):
    nic.load(forward(IN_PORT, C.HOST_PORT))
    assert nic.send(FRAME).port is None


def test_settings_reach_the_extern(nic):
    for enforce, generation in [(0, 255), (1, 4)]:
        nic.load(configure(enforce, generation))
        run = nic.send(FRAME)
        assert (run.request.enforce, run.host["generation"]) == (enforce, generation)


@address_tables
def test_block_list(nic, side, version, network, frame):
    nic.load(TableEntry(f"block_{side}_{version}", {"address": prefix(network)}, "block", {}))
    run = nic.send(frame)
    assert (run.port, run.request) == (None, None)
    assert nic.send(udp_frame("198.51.100.2", "192.0.2.1")).port == OUT_PORT
    assert nic.send(udp_frame("2001:db8:2::2", "2001:db8:1::1")).port == OUT_PORT

    nic.load(configure(enforce=0))
    run = nic.send(frame)
    assert run.port == OUT_PORT
    assert run.request is not None
    assert nic.outcomes() == {C.OUTCOME_BLOCK_LISTED: 2, C.OUTCOME_PERMITTED: 2}


def test_policy_cannot_permit_what_is_block_listed(nic):
    nic.load(TableEntry("block_source_v4", {}, "block", {}), policy("permit"))
    assert nic.send(FRAME).port is None


@address_tables
def test_address_groups_follow_the_generation(nic, side, version, network, frame):
    for bank, groups in enumerate([0x80000001, 6]):
        match = {"bank": Exact(bank), "address": prefix(network)}
        table = f"{side}_groups_{version}"
        nic.load(TableEntry(table, match, f"set_{side}_groups", {"groups": groups}))
    for generation, groups in [(2, 0x80000001), (3, 6)]:
        nic.load(configure(generation=generation))
        request = nic.send(frame).request
        seen = {"source": request.source_groups, "destination": request.destination_groups}
        assert seen == {"source": 0, "destination": 0, side: groups}
    request = nic.send(udp_frame("10.0.0.1", "10.0.0.2")).request
    assert (request.source_groups, request.destination_groups) == (0, 0)


def test_select(nic):
    nic.load(
        TableEntry("select", {"source": Ternary(mapped("192.0.2.1"), ALL_128)}, "bypass", {}, 1),
        TableEntry("select", {"destination_port": Ternary(80, 0xFFFF)}, "scan_packets", {}, 2),
        TableEntry("select", {"source_port": Ternary(7, 0xFFFF)}, "scan_streams", {}, 3),
    )
    run = nic.send(FRAME)
    assert (run.port, run.request) == (OUT_PORT, None)
    assert nic.send(udp_frame(ports=(1, 80))).request.scope == C.SCOPE_PACKETS
    assert nic.send(udp_frame(ports=(7, 80))).request.scope == C.SCOPE_STREAMS
    assert nic.send(FRAME6).request.scope == C.SCOPE_STREAMS


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({}, C.OUTCOME_PERMITTED),
        ({"classes": C.CLASS_ALERT}, C.OUTCOME_PERMITTED),
        ({"classes": C.CLASS_ALERT | C.CLASS_DROP}, C.OUTCOME_DENIED),
        ({"classes": C.CLASS_ALERT, "flow_classes": C.CLASS_DROP}, C.OUTCOME_DENIED),
        ({"next": C.NEXT_FAULT}, C.OUTCOME_FAULT),
    ],
)
@pytest.mark.parametrize("enforce", [0, 1])
def test_without_a_policy_the_result_decides(nic, result, outcome, enforce):
    nic.load(configure(enforce))
    is_dropped = enforce and outcome != C.OUTCOME_PERMITTED
    assert nic.send(FRAME, **result).port == (None if is_dropped else OUT_PORT)
    assert nic.outcomes() == {outcome: 1}


def test_a_harmless_class_does_not_hide_a_denied_one(nic):
    nic.load(
        policy("permit", 1, classes=Ternary(C.CLASS_DROP, C.CLASS_DROP)),
        policy("deny", 2, classes=Ternary(0x100, 0x100)),
        policy("follow_rule", 3, destination_port=Ternary(22, 0xFFFF)),
    )
    assert nic.send(FRAME, classes=C.CLASS_DROP).port == OUT_PORT
    assert nic.send(FRAME, classes=C.CLASS_DROP | 0x100).port is None
    assert nic.send(udp_frame(ports=(1, 22)), classes=0x100).port == OUT_PORT
    assert nic.send(udp_frame(ports=(1, 22)), classes=C.CLASS_DROP).port is None


def test_policy_sees_the_match_that_matters(nic):
    nic.load(policy("permit"), policy("deny", 2, match_id=Ternary(7, 2**32 - 1)))
    assert nic.send(FRAME, match_id=7, flow_match_id=8).port is None
    assert nic.send(FRAME, match_id=0, flow_match_id=7).port is None
    assert nic.send(FRAME, match_id=8, flow_match_id=7).port == OUT_PORT
    assert nic.send(FRAME, match_id=8, flow_match_id=7, flow_classes=C.CLASS_DROP).port is None


def test_a_suspect_is_the_host_header_and_the_uncopied_frame(nic):
    nic.load(configure(generation=9))
    run = nic.send(FRAME, port=300, next=C.NEXT_HOST, match_id=0x01020304)
    assert run.port == C.HOST_PORT
    assert run.head == HOST_HEADER.pack(generation=9, wire_port=300, cause=0x01020304)
    assert (run.tail_offset, run.tail) == (0, FRAME)
    assert nic.outcomes() == {}


def test_a_verdict_loses_its_header_and_meets_the_policy(nic):
    nic.load(forward(300, 5))
    verdict = from_host(C.KIND_VERDICT, FRAME, wire_port=300, flow=77, classes=3)
    run = nic.send(verdict, C.HOST_PORT)
    assert run.host == HOST_HEADER.unpack(verdict)
    assert (run.request.l3_offset, run.request.payload_offset) == (14, 42)
    assert (run.port, run.head, run.tail_offset, run.tail) == (5, b"", HOST_HEADER.size, FRAME)
    assert nic.send(verdict, C.HOST_PORT, classes=C.CLASS_DROP).port is None


def test_a_fetch_returns_to_the_host_or_nowhere(nic):
    fetch = bytearray(range(HOST_HEADER.size)) + FRAME
    fetch[0] = C.KIND_FETCH
    fields = HOST_HEADER.unpack(fetch)
    run = nic.send(fetch, C.HOST_PORT, next=C.NEXT_HOST, match_id=5)
    assert run.request.ip_version == 0
    assert (run.port, run.head) == (C.HOST_PORT, HOST_HEADER.pack(**{**fields, "cause": 5}))
    assert (run.tail_offset, run.tail) == (HOST_HEADER.size, FRAME)
    assert nic.send(from_host(C.KIND_FETCH, FRAME), C.HOST_PORT).port is None


def test_other_frames_from_the_host_are_dropped(nic):
    frames = [from_host(kind, FRAME) for kind in (C.KIND_WIRE, C.KIND_SUSPECT, C.KIND_JUDGED, 255)]
    frames.append(from_host(C.KIND_OFFER, FRAME, parcel=0))
    frames += [from_host(C.KIND_VERDICT, b"")[:length] for length in range(HOST_HEADER.size)]
    for frame in frames:
        run = nic.send(frame, C.HOST_PORT)
        assert (run.port, run.request) == (None, None)


@pytest.mark.parametrize("kind", [C.KIND_VERDICT, C.KIND_FETCH, C.KIND_OFFER, C.KIND_RELEASE])
def test_a_wire_frame_that_imitates_the_host_header_gets_no_privilege(nic, kind):
    nic.load(forward(2, 9))
    imitation = from_host(kind, FRAME, wire_port=2, steer=C.STEER_BYPASS)
    run = nic.send(imitation)
    assert (run.port, run.frame, run.request) == (OUT_PORT, imitation, None)

    # As a valid IP frame too, it reaches the extern as what it is.
    both = bytes([kind, 0, 0, 2]) + FRAME[4:] + imitation
    run = nic.send(both)
    assert (run.host["kind"], run.host["wire_port"]) == (C.KIND_WIRE, IN_PORT)
    assert (run.port, run.frame) == (OUT_PORT, both)

"""weir.p4's side of the slow path."""

import pytest

from control_plane.p4_entries import TableEntry
from tests.p4.nic import HOST_HEADER, IN_PORT, OUT_PORT, C, configure, udp_frame

FRAME = udp_frame()
TUNNEL = udp_frame(ports=(1000, C.PORT_VXLAN))
FRAGMENT = FRAME[:20] + b"\x20" + FRAME[21:]
WRAPPER = FRAME[:12] + b"\x88\x47" + FRAME[14:]


def send_message(nic, kind, frame, result=None, **fields):
    message = HOST_HEADER.pack(kind=kind, wire_port=IN_PORT, **fields) + frame
    return nic.send(message, C.HOST_PORT, **result or {})


def judged(run):
    """(parcel, layer, outcome)"""
    header = HOST_HEADER.unpack(run.frame)
    assert (run.port, header["kind"], header["wire_port"]) == (C.HOST_PORT, C.KIND_JUDGED, IN_PORT)
    return header["parcel"], header["layer"], header["outcome"]


def default(table, action):
    return TableEntry(table, {}, action, {}, is_default=True)


@pytest.mark.parametrize("enforce", [0, 1])
@pytest.mark.parametrize("kind", [C.KIND_OFFER, C.KIND_VERDICT])
@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({}, C.OUTCOME_PERMITTED),
        ({"classes": C.CLASS_DROP}, C.OUTCOME_DENIED),
        ({"next": C.NEXT_FAULT}, C.OUTCOME_FAULT),
    ],
)
def test_an_offer_returns_to_the_host_uncounted(nic, enforce, kind, result, outcome):
    nic.load(configure(enforce))
    run = send_message(nic, kind, FRAME, result, parcel=7)
    assert judged(run) == (7, C.LAYER_NONE, outcome)
    assert (HOST_HEADER.unpack(run.frame)["enforce"], nic.outcomes()) == (enforce, {})


def test_an_offer_meets_the_tables(nic):
    nic.load(default("select", "bypass"), default("policy", "deny"))
    run = send_message(nic, C.KIND_OFFER, FRAME, parcel=1)
    assert (judged(run), run.request) == ((1, C.LAYER_NONE, C.OUTCOME_DENIED), None)
    nic.load(TableEntry("block_source_v4", {}, "block", {}))
    run = send_message(nic, C.KIND_OFFER, FRAGMENT, parcel=2)
    assert judged(run) == (2, C.LAYER_NONE, C.OUTCOME_BLOCK_LISTED)


def test_a_wire_suspect_belongs_to_no_earlier_offer(nic):
    send_message(nic, C.KIND_OFFER, FRAME, parcel=7)
    assert HOST_HEADER.unpack(nic.send(FRAME, next=C.NEXT_HOST).frame)["parcel"] == 0


def test_each_depth_of_tunnels_has_its_own_flows(nic):
    runs = [send_message(nic, C.KIND_OFFER, FRAME, parcel=1, tunnels=n) for n in range(9)]
    assert len({(run.request.outer_vlan, run.request.inner_vlan) for run in runs}) == 9


@pytest.mark.parametrize("kind", [C.KIND_OFFER, C.KIND_VERDICT])
@pytest.mark.parametrize("size", [8, 28, C.LONGEST_CHAIN])
@pytest.mark.parametrize("first", [0, 44, 51])
def test_the_host_leads_the_parser_past_extension_headers(nic, kind, size, first):
    plain = udp_frame("2001:db8::1", "2001:db8::2")
    frame = plain[:20] + bytes([first]) + plain[21:54] + bytes(size) + plain[54:]
    run = send_message(nic, kind, frame, parcel=1, l4_offset=54 + size, protocol=C.PROTOCOL_UDP)
    assert (run.request.payload_offset, run.request.destination_port) == (62 + size, 53)
    assert judged(run) == (1, C.LAYER_NONE, C.OUTCOME_PERMITTED)
    assert run.frame[HOST_HEADER.size :] == frame


def test_select_bypasses_a_tunnel_but_nothing_whose_ports_it_cannot_see(nic):
    nic.load(default("select", "bypass"))
    assert nic.send(TUNNEL).port == OUT_PORT
    assert judged(nic.send(FRAGMENT)) == (0, C.LAYER_FRAGMENT, C.OUTCOME_PERMITTED)
    assert judged(nic.send(WRAPPER)) == (0, C.LAYER_WRAPPER, C.OUTCOME_PERMITTED)


def test_policy_waits_for_the_ports_unless_a_rule_matched(nic):
    nic.load(default("policy", "deny"))
    assert judged(nic.send(WRAPPER))[2] == judged(nic.send(FRAGMENT))[2] == C.OUTCOME_PERMITTED
    assert judged(nic.send(FRAGMENT, classes=C.CLASS_ALERT))[2] == C.OUTCOME_DENIED
    assert judged(nic.send(TUNNEL)) == (0, C.LAYER_TUNNEL, C.OUTCOME_DENIED)


def test_a_release_is_forwarded_and_a_tally_counted(nic):
    nic.load(default("policy", "deny"))
    run = send_message(nic, C.KIND_RELEASE, TUNNEL)
    assert (run.port, run.frame, run.request, nic.outcomes()) == (OUT_PORT, TUNNEL, None, {})
    for outcome in range(C.OUTCOME_COUNT + 1):
        assert send_message(nic, C.KIND_TALLY, b"", outcome=outcome).port is None
    assert nic.outcomes() == dict.fromkeys(range(C.OUTCOME_COUNT), 1)

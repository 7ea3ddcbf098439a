"""Arbitration, roles, digests and stream errors."""

import queue

import pytest

from control_plane.drivers.interface import Digest
from control_plane.p4runtime.service import MAX_STREAMS
from control_plane.p4runtime.stubs import p4r, stratum
from tests.p4runtime.controller import CODE_NAMES, DEADLINE, refusal
from tests.p4runtime.messages import DISCARD, entry, route, send, vlan

HOUR_NS = 3600 * 10**9


def test_the_highest_election_id_is_primary(rig):
    first, second = rig.controller(), rig.controller()
    assert refusal(first.insert, vlan(1, send(1))) == "PERMISSION_DENIED"
    assert first.bid(5) == ("OK", 5)
    assert second.bid(4) == ("ALREADY_EXISTS", 5)
    assert refusal(second.insert, vlan(1, send(1))) == "PERMISSION_DENIED"
    assert first.insert(vlan(1, send(1))) == "OK"
    second.reads(entry("vlans"), vlan(1, send(1)))

    assert second.bid(1 << 64) == ("OK", 1 << 64)
    assert first.notice() == ("ALREADY_EXISTS", 1 << 64)
    assert refusal(first.delete, vlan(1)) == "PERMISSION_DENIED"
    assert second.delete(vlan(1)) == "OK"


@pytest.mark.parametrize("goes", ["leaves", "steps down"])
def test_a_backup_is_not_promoted_until_it_bids(rig, goes):
    first, second = rig.controller(), rig.controller()
    first.bid(5)
    second.bid(4)
    if goes == "leaves":
        first.close()
    else:
        assert first.bid(3) == ("NOT_FOUND", 5)
    assert second.notice() == ("NOT_FOUND", 5)
    for election_id in 4, 5:
        assert refusal(second.write, election_id={"low": election_id}) == "PERMISSION_DENIED"
    assert second.bid(5) == ("OK", 5)


def test_an_unset_election_id_is_lower_than_zero(rig):
    standby, other = rig.controller(), rig.controller()
    assert standby.bid(None) == ("NOT_FOUND", None)
    assert other.bid(0) == ("OK", 0)
    assert refusal(standby.write) == "PERMISSION_DENIED"


def test_bad_arbitration_ends_the_stream(rig, primary):
    assert refusal(rig.controller().bid, 2, device_id=2) == "NOT_FOUND"
    assert refusal(rig.controller().bid, 1) == "INVALID_ARGUMENT"
    assert refusal(rig.controller("x").bid, 1, config=p4r.Index()) == "INVALID_ARGUMENT"
    assert refusal(rig.primary("y").bid, 2, device_id=2) == "FAILED_PRECONDITION"
    assert refusal(primary.write, device_id=2) == "NOT_FOUND"
    assert refusal(primary.write, role="nobody's") == "NOT_FOUND"
    primary.role = "another"
    assert refusal(primary.bid, 2) == "FAILED_PRECONDITION"


def test_a_role_has_its_own_primary_and_may_be_confined(rig, primary):
    router = rig.primary("router", stratum.P4RoleConfig(exclusive_p4_ids=[primary.ids["routes"]]))
    assert primary.insert(vlan(1, send(1))) == "OK"
    updates = ("INSERT", route(1, 32, DISCARD)), ("DELETE", vlan(1))
    assert router.write(*updates) == ["OK", "PERMISSION_DENIED"]
    router.reads("table_entry {}", route(1, 32, DISCARD))
    assert refusal(router.set_pipeline, "VERIFY", p4info=router.p4info) == "PERMISSION_DENIED"


def test_calls_are_answered_when_all_streams_are_taken(rig):
    controllers = [rig.primary(f"role {number}") for number in range(MAX_STREAMS)]
    assert refusal(rig.controller().bid, 1) == "RESOURCE_EXHAUSTED"
    assert controllers[0].insert(vlan(1, send(1))) == "OK"
    controllers[0].requests.put(None)
    assert list(controllers[0].stream) == []
    rig.primary()


def test_other_messages_get_an_error_and_the_stream_lives_on(rig, primary):
    def error_for(controller, text):
        controller.send(text)
        error = controller.receive().error
        return CODE_NAMES[error.canonical_code], error.WhichOneof("details")

    assert error_for(primary, "packet { payload: 'x' }") == ("UNIMPLEMENTED", "packet_out")
    assert error_for(primary, "") == ("INVALID_ARGUMENT", "other")
    assert error_for(primary, "digest_ack { digest_id: 9 }") == ("NOT_FOUND", "digest_list_ack")
    ack = "digest_ack { digest_id: $sighting_t }"
    assert error_for(rig.controller(), ack) == ("PERMISSION_DENIED", "digest_list_ack")
    assert primary.bid(2) == ("OK", 2)


def digest_entry(config=None):
    settings = "" if config is None else f"config {{ {config} }}"
    return f"digest_entry {{ digest_id: $sighting_t {settings} }}"


@pytest.fixture
def emit(rig, primary):
    """Returns when the server has the digests, each of which is given by its port."""
    seen = queue.SimpleQueue()
    rig.switch.subscribe(lambda *digest: seen.put(digest))

    def emit(*ports):
        rig.driver.digests.put([Digest(primary.ids["sighting_t"], (256, port)) for port in ports])
        for port in ports:
            assert seen.get(timeout=DEADLINE) == ("sighting_t", {"address": 256, "port": port})

    return emit


def ports_in(digest_list):
    assert all(data.struct.members[0].bitstring == b"\1\0" for data in digest_list.data)
    return [int.from_bytes(data.struct.members[1].bitstring) for data in digest_list.data]


def test_digests_are_not_read_while_nobody_wants_them(rig, primary):
    asked, seen = queue.SimpleQueue(), []
    rig.switch.subscribe(lambda _, members: seen.append(members["port"]), lambda: asked.put(None))
    rig.driver.digests.put([Digest(primary.ids["sighting_t"], (256, 1))])
    while not (rig.driver.digests.empty() and asked.empty()):
        asked.get(timeout=DEADLINE)
    # A round asks twice, so this many more end the one that took the digest.
    for _ in range(2):
        asked.get(timeout=DEADLINE)

    assert primary.insert(digest_entry("")) == "OK"
    rig.driver.digests.put([Digest(primary.ids["sighting_t"], (256, 2))])
    assert ports_in(primary.receive().digest) == [2]
    assert 1 not in seen


def test_digests_flow_only_while_enabled_and_only_to_primaries(rig, primary, emit):
    backup = rig.controller()
    backup.bid(None)
    emit(1)
    assert primary.modify(digest_entry("")) == "NOT_FOUND"
    assert primary.insert(digest_entry("")) == "OK"
    emit(2, 2)
    assert [ports_in(primary.receive().digest) for _ in range(2)] == [[2], [2]]
    assert primary.delete(digest_entry()) == "OK"
    emit(3)
    assert primary.bid(2) == ("OK", 2)
    assert backup.notice() == ("ALREADY_EXISTS", 2)


def test_a_digest_is_not_repeated_until_its_ack(primary, emit):
    settings = digest_entry(f"max_list_size: 2 max_timeout_ns: {HOUR_NS} ack_timeout_ns: {HOUR_NS}")
    primary.insert(settings)
    primary.reads(digest_entry(), settings)
    emit(1, 1, 2, 1, 3, 4)
    first, second = primary.receive().digest, primary.receive().digest
    assert (ports_in(first), ports_in(second)) == ([1, 2], [3, 4])
    primary.send(f"digest_ack {{ digest_id: $sighting_t list_id: {first.list_id} }}")
    primary.bid(2)
    emit(3, 1, 4, 2)
    assert ports_in(primary.receive().digest) == [1, 2]


def test_a_short_list_goes_out_after_its_timeout(primary, emit):
    primary.insert(digest_entry("max_list_size: 100 max_timeout_ns: 20000000"))
    emit(1)
    assert ports_in(primary.receive().digest) == [1]

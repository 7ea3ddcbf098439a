import pytest

from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import Exact, Lpm, Optional, Range, TableEntry, Ternary
from tests.p4runtime.controller import refusal
from tests.p4runtime.messages import DISCARD, PERMIT, acl, default, entry, match, route, send, vlan


def test_each_kind_of_match_reaches_the_target_and_reads_back(rig, primary):
    matches = [
        match(1, "ternary", value=0x0A000000, mask=0xFF000000),
        match(2, "range", low=0, high=1023),
        match(3, "optional", value=0),
    ]
    written = [
        vlan(0, send(511), 'metadata: "mine" controller_metadata: 5'),
        route(0x0A010000, 16, DISCARD),
        acl(9, *matches, PERMIT),
    ]
    assert primary.write(*(("INSERT", text) for text in written)) == ["OK"] * 3
    acl_match = {
        "address": Ternary(0x0A000000, 0xFF000000),
        "port": Range(0, 1023),
        "protocol": Optional(0),
    }
    assert list(rig.driver.entries.values()) == [
        TableEntry("vlans", {"vlan": Exact(0)}, "send", {"port": 511}),
        TableEntry("routes", {"address": Lpm(0x0A010000, 16)}, "discard", {}),
        TableEntry("acl", acl_match, "permit", {}, 9),
    ]
    assert rig.driver.batches == 1
    for table, text in zip(["vlans", "routes", "acl"], written, strict=True):
        primary.reads(entry(table), text)


def test_padded_values_are_the_same_entry_and_read_back_canonical(primary):
    assert primary.insert(vlan(b"\0\0\x63", send(b"\0\0"))) == "OK"
    assert primary.insert(vlan(0x63, send(1))) == "ALREADY_EXISTS"
    primary.reads(entry("vlans"), vlan(0x63, send(0)))


def test_the_order_of_fields_does_not_make_another_entry(primary):
    port, protocol = match(2, "range", low=1, high=2), match(3, "optional", value=6)
    assert primary.insert(acl(1, protocol, port, PERMIT)) == "OK"
    assert primary.insert(acl(1, port, protocol, PERMIT)) == "ALREADY_EXISTS"
    assert primary.insert(acl(2, port, protocol, PERMIT)) == "OK"


def test_matches_on_zero_differ_from_a_field_left_out(primary):
    zeros = ["", match(2, "range", low=0, high=0), match(3, "optional", value=0)]
    assert primary.write(*(("INSERT", acl(1, each, PERMIT)) for each in zeros)) == ["OK"] * 3


def test_malformed_entries_are_refused_one_by_one(rig, primary):
    twice = "params { param_id: 1 value: '1' } params { param_id: 1 value: '1' }"
    malformed = [
        vlan(b"", send(1)),
        vlan(0x1000, send(1)),
        vlan(1, send(512)),
        vlan(1, send(b"")),
        vlan(1),
        vlan(1, PERMIT),
        vlan(1, "action { action_profile_member_id: 1 }"),
        vlan(1, "action { action { action_id: $send } }"),
        vlan(1, f"action {{ action {{ action_id: $send {twice} }} }}"),
        vlan(1, "action { action { action_id: $report params { param_id: 1 value: '1' } } }"),
        vlan(1, send(1), "priority: 1"),
        vlan(1, send(1), "is_const: true"),
        vlan(1, send(1), "idle_timeout_ns: 1"),
        vlan(1, send(1), "counter_data {}"),
        vlan(1, send(1), "meter_config {}"),
        vlan(1, send(1), match(1, "exact", value=1)),
        vlan(1, send(1), match(2, "exact", value=1)),
        entry("vlans", send(1)),
        entry("vlans", match(1, "lpm", 12, value=1), send(1)),
        route(0, 0, DISCARD),
        route(0, 33, DISCARD),
        route(0, -1, DISCARD),
        route(0x0A000001, 24, DISCARD),
        acl(0, PERMIT),
        acl(-1, PERMIT),
        acl(1, match(1, "ternary", value=0, mask=0), PERMIT),
        acl(1, match(1, "ternary", value=3, mask=1), PERMIT),
        acl(1, match(2, "range", low=2, high=1), PERMIT),
        acl(1, match(2, "range", low=0, high=65535), PERMIT),
        default("vlans", send(1)),
        "table_entry {}",
        "",
    ]
    codes = primary.write(*(("INSERT", text) for text in malformed), ("UNSPECIFIED", vlan(1)))
    assert [pair for pair in zip(malformed, codes, strict=False) if pair[1] != codes[-1]] == []
    assert codes[-1] == "INVALID_ARGUMENT"
    assert rig.driver.batches == 0


def test_a_batch_has_a_code_for_each_update_and_goes_on_after_errors(rig, primary):
    steps = [
        ("INSERT", vlan(1, send(1)), "OK"),
        ("INSERT", vlan(1, send(2)), "ALREADY_EXISTS"),
        ("MODIFY", vlan(2, send(2)), "NOT_FOUND"),
        ("DELETE", vlan(2), "NOT_FOUND"),
        ("INSERT", "table_entry { table_id: 77 }", "NOT_FOUND"),
        ("INSERT", vlan(2, DISCARD), "PERMISSION_DENIED"),
        ("INSERT", "action_profile_member {}", "UNIMPLEMENTED"),
        *(("INSERT", vlan(number, send(1)), "OK") for number in (2, 3, 4)),
        ("INSERT", vlan(5, send(1)), "RESOURCE_EXHAUSTED"),
        ("DELETE", vlan(4, "action { action { action_id: 1 } }"), "OK"),
        ("MODIFY", vlan(3, send(9)), "OK"),
        ("MODIFY", vlan(2, 'metadata: "only this"'), "OK"),
    ]
    assert primary.write(*(step[:2] for step in steps)) == [step[2] for step in steps]
    kept = vlan(1, send(1)), vlan(2, send(1), 'metadata: "only this"'), vlan(3, send(9))
    primary.reads(entry("vlans"), *kept)
    assert [each.parameters["port"] for each in rig.driver.table("vlans")] == [1, 1, 9]


def test_only_the_updates_that_the_target_refuses_fail(rig, primary):
    rig.driver.refuses = lambda entry: entry.match["address"].value in (3, 17)
    codes = primary.write(*(("INSERT", route(n, 32, DISCARD)) for n in range(20)))
    assert codes == ["RESOURCE_EXHAUSTED" if n in (3, 17) else "OK" for n in range(20)]
    assert len(rig.driver.entries) == len(primary.read(entry("routes"))) == 18


@pytest.mark.parametrize("atomicity", ["ROLLBACK_ON_ERROR", "DATAPLANE_ATOMIC"])
def test_an_atomic_batch_is_all_or_none(rig, primary, atomicity):
    primary.insert(vlan(1, send(1)))
    good = [("DELETE", vlan(1)), ("INSERT", vlan(2, send(2)))]
    codes = primary.write(*good, ("DELETE", vlan(3)), atomicity=atomicity)
    assert codes == ["ABORTED", "ABORTED", "NOT_FOUND"]
    rig.driver.refuses = lambda entry: entry.match["vlan"] == Exact(2)
    assert refusal(primary.write, *good, atomicity=atomicity) == "RESOURCE_EXHAUSTED"
    primary.reads(entry("vlans"), vlan(1, send(1)))
    assert [each.match["vlan"] for each in rig.driver.table("vlans")] == [Exact(1)]

    rig.driver.refuses = lambda entry: False
    assert primary.write(*good, atomicity=atomicity) == ["OK", "OK"]
    primary.reads(entry("vlans"), vlan(2, send(2)))


def test_atomicity_that_cannot_be_kept_is_refused(rig, primary):
    register = ("MODIFY", "register_entry { register_id: $levels data { bitstring: '1' } }")
    assert refusal(primary.write, register, atomicity="ROLLBACK_ON_ERROR") == "UNIMPLEMENTED"
    assert not rig.driver.registers
    metered = ("INSERT", acl(1, PERMIT))
    assert refusal(primary.write, metered, atomicity="DATAPLANE_ATOMIC") == "UNIMPLEMENTED"
    rig.driver.writes_at_once = False
    assert refusal(primary.write, atomicity="DATAPLANE_ATOMIC") == "UNIMPLEMENTED"
    assert refusal(primary.write, atomicity=9) == "INVALID_ARGUMENT"


def test_the_default_entry_is_modified_and_reset(rig, primary):
    primary.reads(default("vlans"), default("vlans", send(7)))
    assert primary.modify(default("vlans", DISCARD, 'metadata: "x"')) == "OK"
    primary.reads(default("vlans"), default("vlans", DISCARD, 'metadata: "x"'))
    primary.reads(entry("vlans"))
    assert primary.modify(default("vlans")) == "OK"
    primary.reads(default("vlans"), default("vlans", send(7)))
    assert [*rig.driver.entries.values()] == [TableEntry("vlans", {}, "send", {"port": 7}, 0, True)]

    assert primary.delete(default("vlans")) == "INVALID_ARGUMENT"
    assert primary.modify(vlan(1, "is_default_action: true", send(1))) == "INVALID_ARGUMENT"
    table_only = "action { action { action_id: $report } }"
    assert primary.modify(default("vlans", table_only)) == "PERMISSION_DENIED"
    assert primary.modify(default("routes", send(1))) == "PERMISSION_DENIED"


def test_constant_entries_are_read_and_not_written(primary):
    tcp = match(1, "ternary", value=6, mask=255), "priority: 2"
    first = entry("fixed", *tcp, send(1), "is_const: true")
    primary.reads(entry("fixed"), first, entry("fixed", "priority: 1", DISCARD, "is_const: true"))
    updates = [(kind, entry("fixed", *tcp, send(2))) for kind in ("INSERT", "MODIFY", "DELETE")]
    assert primary.write(*updates) == ["PERMISSION_DENIED"] * 3


def test_reads_filter(primary):
    tcp = match(3, "optional", value=6)
    one, two, three = acl(1, tcp, PERMIT), acl(2, tcp, DISCARD), acl(2, PERMIT, 'metadata: "m"')
    primary.write(*(("INSERT", text) for text in (one, two, three, vlan(1, send(1)))))
    primary.reads(entry("acl", tcp), one, two)
    primary.reads(acl(2, tcp), two)
    primary.reads(acl(3, tcp))
    primary.reads(acl(2), two, three)
    primary.reads(entry("acl", PERMIT), one, three)
    primary.reads(entry("acl", 'metadata: "m"'), three)
    assert len(primary.read("table_entry {}")) == 6
    assert len(primary.read("table_entry { is_default_action: true }")) == 4
    assert primary.read("action_profile_member {}", "value_set_entry {}") == []


def test_a_read_has_a_code_for_each_entity(primary):
    queries = entry("vlans"), "table_entry { table_id: 7 }", vlan(0x1000), ""
    assert primary.read_errors(*queries) == ["OK", "NOT_FOUND", *["INVALID_ARGUMENT"] * 2]
    assert refusal(primary.read, entry("vlans"), device_id=2) == "NOT_FOUND"


def test_a_large_read_comes_in_chunks_from_one_moment(rig, primary):
    routes = [TableEntry("routes", {"address": Lpm(n, 32)}, "discard", {}) for n in range(5000)]
    rig.switch.write(Change(Operation.INSERT, each, bytes(1000)) for each in routes)
    responses = primary.responses(entry("routes"))
    first = next(responses)
    rig.switch.write(Change(Operation.DELETE, each) for each in routes)
    chunks = [first, *responses]
    assert sum(len(chunk.entities) for chunk in chunks) == 5000
    assert max(chunk.ByteSize() for chunk in chunks) < 1 << 20


def test_a_large_batch_keeps_its_errors(primary):
    updates = [("DELETE", route(n, 32)) for n in range(1000)]
    assert primary.write(*updates) == ["NOT_FOUND"] * 1000

from control_plane.drivers.interface import CloneSession, Count, Driver, Rates, Replica
from tests.p4runtime.controller import refusal
from tests.p4runtime.memory_driver import identity
from tests.p4runtime.messages import (
    DISCARD,
    PERMIT,
    RATES,
    acl,
    clone,
    entry,
    group,
    meter,
    octets,
    vlan,
)

OTHER_RATES = "cir: 1 cburst: 1 pir: 1 pburst: 1"


def counter(index=None, data=None):
    at = f"index {{ index: {index} }}" * (index is not None)
    return (
        f"counter_entry {{ counter_id: $seen {at} {'' if data is None else f'data {{{data}}}'} }}"
    )


def register(name, index=None, value=None):
    at = f"index {{ index: {index} }}" * (index is not None)
    data = "" if value is None else f"data {{ bitstring: {octets(value)} }}"
    return f"register_entry {{ register_id: ${name} {at} {data} }}"


def test_counters_are_read_and_set_without_moving_the_targets_own(rig, primary):
    seen = primary.ids["seen"]
    rig.driver.counts[seen, 2] = Count(5, 500)
    primary.reads(counter(2), counter(2, "packet_count: 5 byte_count: 500"))
    assert len(primary.read("counter_entry {}")) == 4
    assert primary.modify(counter(data="packet_count: 1")) == "OK"
    rig.driver.counts[seen, 2] = Count(7, 600)
    primary.reads(counter(2), counter(2, "packet_count: 3 byte_count: 100"))
    primary.reads(counter(0), counter(0, "packet_count: 1"))
    assert rig.switch.counts("seen")[2] == Count(7, 600)


def test_arrays_check_the_index_and_the_kind_of_update(primary):
    for cell in counter, meter, lambda index: register("levels", index, 1):
        updates = [("INSERT", 0), ("DELETE", 0), ("MODIFY", -1), ("MODIFY", 8)]
        codes = primary.write(*((kind, cell(index)) for kind, index in updates))
        assert codes == [*["INVALID_ARGUMENT"] * 3, "OUT_OF_RANGE"]
        assert primary.read_errors(cell(-1), cell(8)) == codes[2:]


def test_a_meter_array_is_set_whole_or_by_index(rig, primary):
    assert primary.write(("MODIFY", meter(1, OTHER_RATES))) == ["OK"]
    updates = meter(rates=RATES), meter(2, OTHER_RATES), meter(3)
    assert primary.write(*(("MODIFY", text) for text in updates)) == ["OK"] * 3
    expected = {index: Rates(10, 20, 30, 40) for index in range(8) if index != 3}
    assert rig.driver.meters == expected | {2: Rates(1, 1, 1, 1)}
    texts = [{2: OTHER_RATES, 3: None}.get(index, RATES) for index in range(8)]
    primary.reads("meter_entry {}", *(meter(*pair) for pair in enumerate(texts)))
    primary.reads(meter(1), meter(1, RATES))
    assert primary.modify(meter()) == "OK"
    assert rig.driver.meters == {}


def test_bad_rates_are_refused(primary):
    for rates in "cir: 2 pir: 1", "cburst: -1", "eburst: 1":
        assert primary.modify(meter(0, rates)) == "INVALID_ARGUMENT"
    assert primary.modify("meter_entry { meter_id: $limits counter_data {} }") == "UNIMPLEMENTED"


def test_registers_hold_signed_and_unsigned_numbers(rig, primary):
    assert primary.modify(register("levels", value=b"\0\0\xff")) == "OK"
    primary.reads(register("levels"), *(register("levels", index, 255) for index in range(4)))
    assert primary.modify(register("levels", 0, 0x10000)) == "OUT_OF_RANGE"
    assert primary.modify(register("levels", 0)) == "INVALID_ARGUMENT"
    assert primary.modify(register("balances", 1, b"\xff\x9d")) == "OK"
    assert rig.driver.registers[primary.ids["balances"], 1] == 4096 - 99
    primary.reads(register("balances", 1), register("balances", 1, b"\x9d"))
    assert primary.modify(register("balances", 1, 2048)) == "OUT_OF_RANGE"


def test_a_direct_counter_follows_its_entry(rig, primary):
    def direct(data=""):
        return f"direct_counter_entry {{ {acl(1)} {data} }}"

    assert primary.read_errors(f"direct_counter_entry {{ {vlan(1)} }}") == ["INVALID_ARGUMENT"]
    assert primary.modify(direct("data {}")) == "NOT_FOUND"
    primary.insert(acl(1, PERMIT, "counter_data { packet_count: 100 }"))
    key = identity(*rig.driver.table("acl"))
    rig.driver.counts[key] = Count(2, 0)
    primary.modify(acl(1, DISCARD))
    primary.reads(entry("acl"), acl(1, DISCARD))
    counted = acl(1, DISCARD, "counter_data { packet_count: 102 }")
    primary.reads(entry("acl", "counter_data {}"), counted)
    assert primary.modify(direct("data { packet_count: 1 }")) == "OK"
    primary.reads("direct_counter_entry {}", direct("data { packet_count: 1 }"))
    primary.write(("DELETE", acl(1)), ("INSERT", acl(1, PERMIT)))
    primary.reads(direct(), direct("data {}"))


def test_a_direct_meter_is_reset_by_a_modify_that_leaves_it_out(rig, primary):
    metered = acl(1, PERMIT, f"meter_config {{ {RATES} }}")
    primary.insert(metered)
    assert [*rig.driver.meters.values()] == [Rates(10, 20, 30, 40)]
    primary.reads(entry("acl", "meter_config {}"), metered)
    direct = f"direct_meter_entry {{ {acl(1)} config {{ {OTHER_RATES} }} }}"
    assert primary.modify(direct) == "OK"
    primary.reads("direct_meter_entry {}", direct)
    primary.modify(acl(1, PERMIT))
    assert rig.driver.meters == {}
    primary.reads(entry("acl", "meter_config {}"), acl(1, PERMIT))


def test_sessions_and_groups_read_back_in_the_form_they_were_written(rig, primary):
    old = clone("session_id: 1 replicas { egress_port: 3 instance: 1 } packet_length_bytes: 64")
    new = clone(f"session_id: 2 replicas {{ port: {octets(0)} }}")
    many = group("multicast_group_id: 5 replicas { egress_port: 1 } replicas { egress_port: 2 }")
    assert primary.write(*(("INSERT", text) for text in (old, new, many))) == ["OK"] * 3
    assert rig.driver.sessions == {
        1: CloneSession((Replica(3, 1),), 64),
        2: CloneSession((Replica(0),)),
    }
    assert rig.driver.groups == {5: (Replica(1), Replica(2))}
    primary.reads(clone(""), old, new)
    primary.reads(clone("session_id: 2"), new)
    primary.reads(group(""), many)

    assert primary.insert(old) == "ALREADY_EXISTS"
    assert primary.modify(clone("session_id: 3")) == "NOT_FOUND"
    for text in "", "session_id: 3 replicas { egress_port: 512 }":
        assert primary.insert(clone(text)) == "INVALID_ARGUMENT"
    assert primary.insert(group("multicast_group_id: 6 replicas {} replicas {}")) != "OK"
    assert primary.write(("DELETE", old), ("DELETE", many)) == ["OK", "OK"]
    assert (list(rig.driver.sessions), rig.driver.groups) == ([2], {})


def test_a_feature_that_the_target_lacks_fails_alone(rig, primary):
    rig.driver.set_multicast_group = lambda *given: Driver.set_multicast_group(rig.driver, *given)
    updates = ("INSERT", clone("session_id: 1")), ("INSERT", group("multicast_group_id: 1"))
    assert primary.write(*updates) == ["OK", "UNIMPLEMENTED"]
    primary.reads(group(""))


def test_a_rollback_takes_back_meters_and_sessions(rig, primary):
    primary.write(("MODIFY", meter(rates=RATES)), ("MODIFY", meter(4, OTHER_RATES)))
    before = dict(rig.driver.meters)
    rig.driver.refuses = lambda entry: True
    updates = ("MODIFY", meter()), ("INSERT", clone("session_id: 1")), ("INSERT", acl(1, PERMIT))
    assert refusal(primary.write, *updates, atomicity="ROLLBACK_ON_ERROR") == "RESOURCE_EXHAUSTED"
    assert (rig.driver.meters, rig.driver.sessions) == (before, {})

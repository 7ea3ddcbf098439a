"""The driver, against the stand-ins."""

import contextlib

import pytest

from control_plane.agilio.card import Card
from control_plane.agilio.ports import assign_ports
from control_plane.drivers.agilio import RESET_FILE, AgilioDriver
from control_plane.drivers.interface import (
    Change,
    CloneSession,
    Count,
    DriverError,
    Operation,
    Rates,
    Replica,
    UnreachableError,
    UnsupportedError,
)
from control_plane.errors import UsageError
from control_plane.p4_entries import Exact, Lpm, TableEntry, Ternary
from control_plane.p4runtime.switch import Switch
from control_plane.pipeline_entries import settings_entry, wire_entries
from p4src.p4info import weir_schema
from targets.nfp import symbols
from targets.nfp.images import bank_writes
from tests.deploy.commands import COUNTERS_AT, STAGES_AT

PORTS = ["eth1", "eth2", "collector0"]


def blocked(number):
    return TableEntry("block_source_v4", {"address": Lpm(10 << 24 | number << 8, 24)}, "block", {})


def ruling(action, priority=7, **parameters):
    match = {"classes": Ternary(8, 8), "server_port": Ternary(80, 0xFFFF)}
    return TableEntry("policy", match, action, parameters, priority)


def inserting(*entries):
    return [Change(Operation.INSERT, entry) for entry in entries]


@pytest.fixture
def connect(deployer, machine):
    def connect(*flags, transmits=True, is_open=True):
        driver = AgilioDriver(Card(deployer.load(*flags), PORTS), machine.home, transmits=transmits)
        if is_open:
            driver.open_ports()
        return driver

    return connect


def test_a_start_takes_few_calls_and_forwards_last(machine, connect):
    driver = connect(is_open=False)
    classes = (
        TableEntry("rule_classes", {"match_id": Exact(sid)}, "set_rule_classes", parameters)
        for sid in range(1, 17_001)
        for parameters in [{"classes": 8, "off_in": 0}]
    )
    before = len(machine.calls())
    with contextlib.closing(Switch(driver, machine.home / "journal")) as switch:
        switch.write(inserting(*wire_entries(2), *map(blocked, range(500)), *classes))
        switch.write([Change(Operation.DELETE, blocked(0)), *inserting(settings_entry(True, 0))])
        switch.set_meter("limits", range(4096, 8192), Rates(125_500, 16_000, 125_500, 16_000))
        assert len(switch.entries("rule_classes")) == 17_000
    assert len(machine.calls()) == before

    driver.open_ports()
    calls = machine.calls()[before:]
    assert len(calls) < 15 and calls[0].startswith("rtecli config-reload")
    assert all("forward" in call for call in calls[-6:])
    assert (len(machine.rules("block_source_v4")), machine.rules("rule_classes")) == (499, [])
    assert machine.default("settings") == {"enforce": 1, "generation": 0}
    assert [setting for _, setting in machine.state["meters"]] == ["4096:4096=125.5:16"]
    ways = {
        rule["match"]["scalars.metadata_t@wire_port"]["value"]: rule["action"]["data"]["port"]
        for rule in machine.rules("forward")
    }
    assert ways == {"p0": {"value": "p2"}, "p2": {"value": "p0"}}


def test_a_reload_writes_only_the_groups_that_differ(machine, connect):
    def groups(operation, bank, numbers):
        keys = ({**blocked(number).match, "bank": Exact(bank)} for number in numbers)
        entries = (
            TableEntry("source_groups_v4", it, "set_source_groups", {"groups": 1}) for it in keys
        )
        return [Change(operation, entry) for entry in entries]

    def in_bank(bank):
        matches = (rule["match"] for rule in machine.rules("source_groups_v4"))
        own = (it for it in matches if it["scalars.metadata_t@bank"]["value"] == hex(bank))
        return sorted(int(it["ipv4.source"]["value"].split(".")[2]) for it in own)

    driver, old = connect(is_open=False), range(100)
    driver.write(groups(Operation.INSERT, 0, old))
    driver.open_ports()
    for generation, new in enumerate([range(2, 101), range(3, 99), range(100)], 1):
        before, bank = len(machine.calls()), generation % 2
        driver.write(groups(Operation.INSERT, bank, new))
        driver.write([Change(Operation.MODIFY, settings_entry(True, generation))])
        assert (in_bank(bank), in_bank(1 - bank)) == (list(new), list(old))
        driver.write(groups(Operation.DELETE, 1 - bank, old))
        assert len(machine.calls()) - before < 15
        old = new
    driver.write(groups(Operation.DELETE, 1, [0]))
    assert in_bank(1) == list(range(1, 100))


def test_a_tap_never_forwards(machine, connect):
    driver = connect(transmits=False)
    driver.write(inserting(*wire_entries(2), blocked(1)))
    assert (len(machine.rules("forward")), len(machine.rules("block_source_v4"))) == (0, 1)


def test_entries_take_the_sdks_form_and_may_come_twice(machine, connect):
    driver = connect("--priority=lowest")
    driver.write([Change(Operation.MODIFY, blocked(1)), *inserting(ruling("deny"))])
    driver.write([Change(Operation.DELETE, blocked(2)), *inserting(ruling("report", port=2))])
    assert machine.rules("block_source_v4")[0]["match"] == {"ipv4.source": {"value": "10.0.1.0/24"}}
    (rule,) = machine.rules("policy")
    assert rule["action"] == {"type": "ingress::report", "data": {"port": {"value": "v0.1"}}}
    assert rule["match"]["scalars.metadata_t@server_port"] == {"value": "0x50", "mask": "0xffff"}
    assert rule["match"]["request.destination_port"] == {"value": "0x0", "mask": "0x0"}
    assert rule["priority"] == 2**31 - 1 - 7
    with pytest.raises(DriverError, match="the ports are 0 to 2"):
        driver.write(inserting(ruling("report", port=3)))


def test_a_batch_is_all_or_none(machine, connect):
    driver = connect()
    driver.write(inserting(blocked(1), ruling("deny")))
    machine.set(faults=["rtecli tables add .*10.0.3.0"])
    changes = [Change(Operation.DELETE, blocked(1)), Change(Operation.MODIFY, ruling("permit"))]
    with pytest.raises(DriverError, match="a fault"):
        driver.write([*changes, *inserting(blocked(2), blocked(3))])
    assert [it["match"]["ipv4.source"]["value"] for it in machine.rules("block_source_v4")] == [
        "10.0.1.0/24"
    ]
    assert [rule["action"]["type"] for rule in machine.rules("policy")] == ["ingress::deny"]

    machine.set(faults=["forgets rules"])
    with pytest.raises(DriverError, match="reads back None"):
        driver.write(inserting(blocked(4)))


def test_a_bank_gets_its_edition_only_if_it_reads_back(machine, deployer, connect, loadouts):
    driver, placement = connect(), deployer.options().placement
    tables = loadouts[None, placement].rules.nic_tables
    machine.set(faults=["spoils i34._weir_cls_rows"])
    with pytest.raises(DriverError, match=r"i34\._weir_cls_rows reads back"):
        driver.load_bank(1, tables, b"")
    assert not any(machine.memory(symbols.CONTROL_SYMBOL, 0, 32))

    machine.set(faults=[])
    machine.memory(symbols.CONTROL_SYMBOL, 8, 4, (41).to_bytes(4))
    driver.load_bank(1, tables, b"")
    for write in bank_writes(placement, 1, 42, tables):
        assert machine.memory(write.symbol, write.offset, len(write.data)) == write.data


def test_counters_registers_digests_and_clones(machine, connect):
    driver, schema = connect("--honeypots"), weir_schema()
    with pytest.raises(UnreachableError):
        driver.stats()
    (machine.home / RESET_FILE).touch()
    machine.set(counts={"outcomes": [90, 1, 7, 2]})
    machine.memory(symbols.ENGINE_SYMBOL, STAGES_AT + 32, 8, bytes.fromhex("0000000500000000"))
    machine.memory(symbols.ENGINE_SYMBOL, COUNTERS_AT, 8, bytes.fromhex("0000000300000001"))
    stats = driver.stats()
    assert (stats["packets"], stats["outcomes"]["denied"], stats["host_state"]) == (100, 7, "up")
    assert (stats["stages"]["inspected"], stats["nic"]["flows"]) == (5, 2**32 + 3)
    assert driver.read_counters(schema.counters["outcomes"].id, range(2, 4)) == [Count(7), Count(2)]

    register = schema.registers["diversion_clients"].id
    driver.write_registers(register, range(3, 5), 1 << 100)
    assert driver.read_registers(register, range(2, 5)) == [0, 1 << 100, 1 << 100]

    values = ["::ffff:10.0.0.1", "0x2", *map(str, range(3, 13))]
    machine.set(digests=[{"name": "match_report_t", "values": values}] * 2)
    assert [it.values for it in driver.take_digests(0)] == [(0xFFFF0A000001, *range(2, 13))] * 2

    driver.set_clone_session(258, CloneSession((Replica(2),)))
    with pytest.raises(UnsupportedError):
        driver.set_clone_session(258, CloneSession((Replica(1),)))


def test_other_names_stand_for_the_next_free_ports():
    listed = ["p0", "p1", "p2", "v0.0", "v0.1", "v0.2"]
    assert assign_ports(["a", "p0", "c"], listed, 2) == ["p1", "p0", "v0.2"]
    assert assign_ports(["a", "b"], ["p0", "v0.0", "v0.1"], 1) == ["p0", "v0.1"]
    for names in ["v0.1"], ["a", "b", "c", "d"]:
        with pytest.raises(UsageError):
            assign_ports(names, listed, 2)

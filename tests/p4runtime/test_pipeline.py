"""Getting and setting the pipeline, and the tables that only Weir writes."""

import copy
import json

import grpc
import pytest

from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import Exact, Lpm, TableEntry
from control_plane.p4runtime.stubs import p4r
from tests.p4runtime.controller import refusal
from tests.p4runtime.messages import RATES, clone, default, entry, match, meter, send, vlan


def test_capabilities_give_the_version(primary):
    version = primary.stub.Capabilities(p4r.CapabilitiesRequest()).p4runtime_api_version
    assert version.startswith("1.")


def test_each_response_type_has_its_parts(rig, primary):
    assert not primary.get_pipeline().HasField("cookie")
    primary.set_pipeline("RECONCILE_AND_COMMIT", p4info=primary.p4info, cookie={"cookie": 7})
    for response_type, parts in {
        "ALL": ["p4info", "p4_device_config", "cookie"],
        "COOKIE_ONLY": ["cookie"],
        "P4INFO_AND_COOKIE": ["p4info", "cookie"],
        "DEVICE_CONFIG_AND_COOKIE": ["p4_device_config", "cookie"],
    }.items():
        assert [
            field.name for field, _ in primary.get_pipeline(response_type).ListFields()
        ] == parts
    config = primary.get_pipeline()
    assert (config.p4info, config.cookie.cookie) == (rig.program.p4info, 7)
    assert refusal(primary.get_pipeline, device_id=2) == "NOT_FOUND"


def test_only_the_built_in_pipeline_is_accepted(rig, primary):
    primary.insert(vlan(1, send(1)))
    device_config = json.loads(rig.program.device_config) | {"program": "/elsewhere/entities.p4"}
    p4info = copy.deepcopy(primary.p4info)
    p4info.pkg_info.name = "compiled elsewhere"
    primary.set_pipeline(
        "VERIFY", p4info=p4info, p4_device_config=json.dumps(device_config).encode()
    )

    for other in b"\xff", json.dumps(device_config | {"actions": []}).encode():
        code = refusal(primary.set_pipeline, "VERIFY", p4info=p4info, p4_device_config=other)
        assert code == "INVALID_ARGUMENT"
    p4info.tables[0].match_fields[0].bitwidth += 1
    with pytest.raises(grpc.RpcError, match=r"differs at \\?'vlans.*make P4="):
        primary.set_pipeline("VERIFY_AND_COMMIT", p4info=p4info)
    assert refusal(primary.set_pipeline, "VERIFY") == "INVALID_ARGUMENT"
    assert refusal(rig.controller().set_pipeline, "VERIFY") == "PERMISSION_DENIED"
    primary.reads(entry("vlans"), vlan(1, send(1)))


def test_commit_needs_a_saved_config(primary):
    assert refusal(primary.set_pipeline, "COMMIT") == "NOT_FOUND"
    primary.set_pipeline("VERIFY_AND_SAVE", p4info=primary.p4info, cookie={"cookie": 3})
    primary.insert(vlan(1, send(1)))
    assert refusal(primary.set_pipeline, "COMMIT", p4info=primary.p4info) == "INVALID_ARGUMENT"
    primary.set_pipeline("COMMIT")
    assert primary.get_pipeline("COOKIE_ONLY").cookie.cookie == 3
    primary.reads(entry("vlans"), vlan(1, send(1)))


def test_a_commit_clears_only_what_its_own_role_made(rig, primary):
    weirs = TableEntry("vlans", {"vlan": Exact(1)}, "send", {"port": 1})
    rig.switch.write([Change(Operation.INSERT, weirs)])
    rig.primary("other").insert(vlan(2, send(2)))
    codes = primary.write(
        ("MODIFY", vlan(1, send(9))),
        ("INSERT", vlan(3, send(3))),
        ("MODIFY", default("vlans", send(3))),
        ("MODIFY", meter(0, RATES)),
        ("INSERT", clone("session_id: 1")),
    )
    assert set(codes) == {"OK"}
    primary.set_pipeline("RECONCILE_AND_COMMIT", p4info=primary.p4info)
    assert len(rig.driver.table("vlans")) == 3

    primary.set_pipeline("VERIFY_AND_COMMIT", p4info=primary.p4info)
    primary.reads(entry("vlans"), vlan(1, send(9)), vlan(2, send(2)))
    primary.reads(default("vlans"), default("vlans", send(7)))
    assert len(rig.driver.table("vlans")) == 2
    assert rig.driver.meters == rig.driver.sessions == {}


def test_the_rules_tables_can_be_read_and_not_changed(weir_rig):
    settings = weir_rig.switch.default_entry("settings").entry
    enforcing = TableEntry(
        "settings", {}, settings.action, {**settings.parameters, "enforce": 1}, is_default=True
    )
    key = {"bank": Exact(0), "address": Lpm(10 << 24, 8)}
    home = TableEntry("source_groups_v4", key, "set_source_groups", {"groups": 1})
    weir_rig.switch.write([Change(Operation.MODIFY, enforcing), Change(Operation.INSERT, home)])
    controller = weir_rig.primary()

    matches = match(1, "exact", value=0), match(2, "lpm", 8, value=10 << 24)
    assert controller.delete(entry("source_groups_v4", *matches)) == "PERMISSION_DENIED"
    for table in "settings", "host_state":
        assert controller.modify(default(table, "action {}")) == "PERMISSION_DENIED"
    assert controller.modify(default("settings")) == "OK"
    controller.set_pipeline("VERIFY_AND_COMMIT", p4info=controller.p4info)

    assert list(weir_rig.driver.entries.values()) == [enforcing, home]
    assert len(controller.read(entry("source_groups_v4"))) == 1
    controller.reads("table_entry {}")

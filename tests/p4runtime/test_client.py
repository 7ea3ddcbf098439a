"""What Weir's own commands use: the switch in their process, the client, and `weir tables`."""

import ipaddress
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from control_plane.drivers.interface import Change, CloneSession, Operation, Rates, Replica
from control_plane.errors import CommandError
from control_plane.p4_entries import Exact, Lpm, Range, TableEntry, Ternary
from control_plane.p4runtime.client import Client
from control_plane.p4runtime.tables_command import show_tables
from tests.p4runtime.messages import entry, send, vlan


def to(number, port=1):
    return TableEntry("vlans", {"vlan": Exact(number)}, "send", {"port": port})


def inserts(*entries, metadata=b""):
    return [Change(Operation.INSERT, each, metadata) for each in entries]


def test_the_client_unseats_no_controller(rig, primary):
    client = rig.client()
    client.write(inserts(to(1), metadata=b"policy"))
    assert primary.insert(vlan(2, send(2))) == "OK"
    found = [(record.entry, record.metadata) for record in client.read("vlans")]
    assert found == [(to(1), b"policy"), (to(2, 2), b"")]
    with pytest.raises(CommandError, match="exists already"):
        client.write([Change(Operation.DELETE, to(1)), *inserts(to(2))])
    client.write([Change(Operation.DELETE, to(1))])
    primary.reads(entry("vlans"), vlan(2, send(2)))


def test_commands_take_turns(rig):
    def advance(_):
        with Client(rig.address) as client:
            client.claim()
            port = client.read("vlans")[0].entry.parameters["port"]
            client.write([Change(Operation.MODIFY, to(1, port + 1))])

    rig.switch.write(inserts(to(1, 0)))
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(advance, range(12)))
    assert rig.driver.table("vlans") == [to(1, 12)]


@pytest.mark.parametrize("kind", ["switch", "client"])
def test_meters_and_sessions_are_set_by_name(rig, kind):
    client = rig.client()
    writer = client if kind == "client" else rig.switch
    rates, session = Rates(1, 2, 3, 4), CloneSession((Replica(2),), 64)
    writer.set_meter("limits", range(2, 6), rates)
    assert rig.driver.meter_calls == 1
    writer.set_meter("limits", 3, None)
    assert client.meters("limits") == rig.driver.meters == {2: rates, 4: rates, 5: rates}
    assert client.meters("limits", [3, 4]) == {4: rates}
    with pytest.raises(CommandError, match="has 8 cells"):
        writer.set_meter("limits", range(7, 9), rates)
    for wanted in CloneSession(()), session:
        writer.set_clone_session(1, wanted)
    assert client.clone_sessions() == rig.driver.sessions == {1: session}
    writer.set_clone_session(1, None)
    assert rig.driver.sessions == {}


@pytest.mark.parametrize("kind", ["switch", "client"])
def test_a_bad_batch_changes_nothing(rig, kind):
    writer = rig.client() if kind == "client" else rig.switch
    misspelt = TableEntry("acl", {"adress": Ternary(1, 1)}, "discard", {}, 1)
    with pytest.raises(CommandError, match="no match field 'adress'"):
        writer.write(inserts(to(1), misspelt))
    with pytest.raises(CommandError, match="vlans is full"):
        writer.write(inserts(*map(to, range(5))))
    assert rig.switch.entries("vlans") == [] == rig.driver.table("vlans")


def test_a_match_on_anything_is_the_same_as_none(rig):
    anything = {"address": Ternary(0, 0), "port": Range(0, 65535)}
    bare = TableEntry("acl", {}, "discard", {}, 1)
    rig.switch.write(inserts(TableEntry("acl", anything, "discard", {}, 1)))
    client = rig.client()
    assert [record.entry for record in client.read("acl")] == [bare]
    client.write([Change(Operation.DELETE, bare)])
    assert rig.driver.entries == {}


def test_a_watcher_hears_of_each_batch_that_changes_its_table(rig, primary):
    heard = []
    rig.switch.watch("vlans", heard.append)
    primary.write(("INSERT", vlan(1, send(1))), ("INSERT", vlan(2, send(1))))
    primary.insert(vlan(1, send(1)))
    rig.switch.set_meter("limits", None, None)
    primary.set_pipeline("VERIFY_AND_COMMIT", p4info=primary.p4info)
    assert heard == [[], [to(1), to(2)], []]


@pytest.fixture
def tables(weir_rig, capsys):
    def number(address):
        return int(ipaddress.ip_address(address))

    web = {
        "destination": Ternary(number("::ffff:192.0.2.0"), (1 << 128) - 256),
        "destination_port": Ternary(80, 0xFFFF),
        "classes": Ternary(8, 8),
    }
    entries = inserts(
        TableEntry("block_source_v4", {"address": Lpm(number("10.1.0.0"), 16)}, "block", {}),
        TableEntry("block_source_v6", {"address": Lpm(number("2001:db8::"), 32)}, "block", {}),
    ) + inserts(TableEntry("policy", web, "deny", {}, 7), metadata=b"web\x1b[2J")
    weir_rig.switch.write(entries)

    def show(*names, as_json=False):
        show_tables(weir_rig.client(), names, as_json=as_json)
        return capsys.readouterr().out

    return show


def test_tables_are_listed_with_their_sizes(tables):
    rows = {line.split()[0]: line.split()[1:4] for line in tables().splitlines()}
    assert rows["block_source_v4"] == ["1", "65,536", "read-write"]
    assert rows["settings"] == ["0", "0", "read-only"]


def test_entries_are_shown_with_addresses(tables):
    lines = tables("block_source_v4", "block_source_v6", "policy").splitlines()
    assert "  address=10.1.0.0/16 -> block" in lines
    assert "  address=2001:db8::/32 -> block" in lines
    policy = "classes=0x8&&&0x8 destination=192.0.2.0/24 destination_port=80"
    assert rf"  [7] {policy} -> deny  # web\x1b[2J" in lines
    (described,) = json.loads(tables("block_source_v4", as_json=True))["tables"]
    assert [each["match"] for each in described["entries"]] == [{"address": "10.1.0.0/16"}]
    with pytest.raises(CommandError, match=r"no table 'blok'.*block_source_v4"):
        tables("blok")

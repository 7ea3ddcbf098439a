"""A new control plane finds what the target has."""

import shutil
import signal
import subprocess
import sys

import pytest

from control_plane.drivers.interface import Change, Operation, UnreachableError
from control_plane.errors import CommandError
from control_plane.p4_entries import Exact, TableEntry
from control_plane.p4runtime import store
from control_plane.p4runtime.program import Program
from control_plane.p4runtime.switch import Switch
from tests.p4runtime.memory_driver import MemoryDriver
from tests.p4runtime.messages import (
    DISCARD,
    PERMIT,
    RATES,
    acl,
    clone,
    default,
    entry,
    group,
    match,
    meter,
    route,
    send,
    vlan,
)

KILLED_IN_MID_WRITE = """
import os, signal, sys
from pathlib import Path
from tests.p4runtime.test_restart import *

driver = MemoryDriver()
driver.after_write = lambda: os.kill(os.getpid(), signal.SIGKILL)
program = Program(*(Path(f"tests/p4runtime/programs/compiled/entities.{suffix}")
                    for suffix in ("p4info.json", "json")))
Switch(driver, Path(sys.argv[1]), program).write(SECOND)
"""


def to(number, port):
    return TableEntry("vlans", {"vlan": Exact(number)}, "send", {"port": port})


FIRST = [Change(Operation.INSERT, to(1, 1)), Change(Operation.INSERT, to(2, 2))]
SECOND = [
    Change(Operation.DELETE, to(1, 1)),
    Change(Operation.MODIFY, to(2, 9)),
    Change(Operation.INSERT, to(3, 3)),
]


def ports(entries):
    return {each.match["vlan"].value: each.parameters["port"] for each in entries}


def agreed_ports(switch, driver):
    known = ports(record.entry for record in switch.entries("vlans"))
    assert known == ports(driver.table("vlans"))
    return known


def test_everything_that_was_written_is_found_again(rig, primary):
    matches = match(1, "ternary", value=1, mask=3), match(2, "range", low=1, high=2)
    resources = f"meter_config {{ {RATES} }} counter_data {{ byte_count: 4 }}"
    codes = primary.write(
        ("INSERT", vlan(1, send(1), r'metadata: "\377\n" controller_metadata: 8')),
        ("INSERT", route(0x0A000000, 8, DISCARD)),
        ("INSERT", acl(3, *matches, match(3, "optional", value=6), PERMIT, resources)),
        ("MODIFY", default("vlans", DISCARD)),
        ("MODIFY", meter(rates=RATES)),
        ("MODIFY", meter(2)),
        ("MODIFY", "counter_entry { counter_id: $seen data { packet_count: 1 } }"),
        ("INSERT", clone("session_id: 1 replicas { egress_port: 1 }")),
        ("INSERT", group("multicast_group_id: 1 replicas { port: '1' } metadata: 'm'")),
        ("INSERT", "digest_entry { digest_id: $sighting_t config { max_list_size: 3 } }"),
    )
    assert set(codes) == {"OK"}
    primary.set_pipeline("RECONCILE_AND_COMMIT", p4info=primary.p4info, cookie={"cookie": 7})
    queries = (
        "table_entry { counter_data {} meter_config {} }",
        "table_entry { is_default_action: true }",
        *(f"{kind}_entry {{}}" for kind in ("meter", "counter", "digest")),
        clone(""),
        group(""),
    )
    before = primary.read(*queries)
    rig.restart()
    again = rig.primary()
    assert again.read(*queries) == before
    assert again.get_pipeline("COOKIE_ONLY").cookie.cookie == 7
    assert again.insert(route(0x0A000000, 8, DISCARD)) == "ALREADY_EXISTS"
    again.set_pipeline("VERIFY_AND_COMMIT", p4info=again.p4info)
    again.reads(entry("routes"))


def test_a_write_cut_short_by_sigkill_is_taken_back(rig, request):
    rig.switch.write(FIRST)
    command = [sys.executable, "-c", KILLED_IN_MID_WRITE, rig.journal]
    assert subprocess.run(command, cwd=request.config.rootpath).returncode == -signal.SIGKILL
    rig.driver.write(SECOND)
    rig.restart()
    assert agreed_ports(rig.switch, rig.driver) == {1: 1, 2: 2}


def test_the_journal_may_end_at_any_byte_of_a_batch(rig):
    rig.switch.write(FIRST)
    start = rig.journal.stat().st_size
    rig.switch.write(SECOND)
    saved = rig.journal.read_bytes()
    for end in range(start, len(saved) + 1):
        driver = MemoryDriver()
        driver.write(FIRST)
        if b"\n" in saved[start:end]:
            driver.write(SECOND)
        rig.journal.write_bytes(saved[:end])
        switch = Switch(driver, rig.journal, rig.program)
        expected = {2: 9, 3: 3} if end == len(saved) else {1: 1, 2: 2}
        assert agreed_ports(switch, driver) == expected
        switch.write([Change(Operation.INSERT, to(4, 4))])
        assert agreed_ports(Switch(driver, rig.journal, rig.program), driver) == expected | {4: 4}


def test_a_write_without_an_answer_is_taken_back_when_the_target_returns(rig, primary):
    def lose_contact(*_):
        rig.driver.write = lose_contact
        raise UnreachableError("the NIC does not answer")

    rig.switch.write(FIRST)
    rig.driver.after_write = lose_contact
    assert primary.write(("DELETE", vlan(1)), ("DELETE", vlan(2))) == ["UNAVAILABLE"] * 2
    assert rig.driver.table("vlans") == []
    del rig.driver.write
    rig.driver.after_write = lambda: None
    assert primary.insert(vlan(3, send(3))) == "OK"
    assert agreed_ports(rig.switch, rig.driver) == {1: 1, 2: 2, 3: 3}


def test_what_cannot_be_saved_is_not_written(rig, primary):
    shutil.move(rig.journal, rig.folder / "moved")
    assert primary.insert(vlan(1, send(1))) == "INTERNAL"
    assert agreed_ports(rig.switch, rig.driver) == {}


def test_the_journal_does_not_grow_for_ever(rig, monkeypatch):
    monkeypatch.setattr(store, "_JOURNAL_SLACK", 10)
    sizes = []
    for port in range(100):
        rig.switch.write([Change(Operation.MODIFY, to(1, port))])
        sizes.append(rig.journal.stat().st_size)
    assert max(sizes[50:]) < 1.1 * max(sizes[:50])
    rig.restart()
    assert agreed_ports(rig.switch, rig.driver) == {1: 99}


def test_a_journal_that_cannot_be_trusted_is_refused(rig):
    with pytest.raises(CommandError, match="another P4 program"):
        Switch(rig.driver, rig.journal, Program.built_in())
    rig.journal.write_bytes(rig.journal.read_bytes().replace(b"[[", b"[{"))
    with pytest.raises(CommandError, match="damaged"):
        Switch(rig.driver, rig.journal, rig.program)

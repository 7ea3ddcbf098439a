"""The control sockets of the NIC and the host matcher."""

import contextlib
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from control_plane.control_socket import ControlSocket
from control_plane.drivers.interface import (
    Change,
    DriverError,
    Operation,
    Rates,
    TargetFullError,
    UnreachableError,
)
from control_plane.host_matcher import HostMatcher
from dfa_compiler.host.policy import RuleClasses, encode_host_policy
from p4src.p4info import weir_schema
from tests.live.data_plane import (
    DataPlane,
    connect,
    datagram,
    default_action,
    forward,
    pause,
    transfer,
)
from tests.live.network import CLIENT, DEADLINE, SERVER, wait_until

ATTACK, PLAIN = datagram(b"datagram-attack"), datagram(b"plain", source_port=1)


@pytest.fixture
def plane(wire, tmp_path):
    # Longer than a socket's address.
    return DataPlane(wire.middle, tmp_path / ("long" * 30), workers=2).start()


@pytest.fixture
def ends(wire):
    return wire.client.packet_socket(), wire.server.packet_socket()


def resident_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


def test_writes_counters_and_flows(wire, plane, ends):
    client, server = ends
    entry = forward(0, to=1).entry
    plane.nic.write([Change(Operation.DELETE, entry)])
    client.send(datagram(b"lost"))
    plane.wait_for(lambda stats: stats["packets"])
    plane.nic.write([Change(Operation.INSERT, entry)])
    client.send(PLAIN)
    assert server.recv(999) == PLAIN
    outcomes = weir_schema().counters["outcomes"].id
    assert [count.packets for count in plane.nic.read_counters(outcomes, range(2))] == [2, 0]

    sender, receiver = connect(wire, port=80)
    transfer(sender, receiver, b"hello")
    (flow,) = (flow for flow in plane.nic.flows(9) if flow["proto"] == "TCP")
    assert (flow["src_ip"], flow["dest_ip"], flow["dest_port"]) == (CLIENT, SERVER, 80)
    assert (flow["state"], flow["bytes_toserver"]) == ("established", 5)
    assert len(plane.nic.flows(1)) == 1
    assert plane.nic.stats()["pools"]["flows"] == {"used": 3, "size": 1_966_080}


def test_meters_registers_and_digests(plane, ends):
    client, server = ends
    schema = weir_schema()
    register = schema.registers["diversion_clients"].id
    plane.nic.write_registers(register, range(2, 4), 1 << 100)
    assert plane.nic.read_registers(register, range(1, 4)) == [0, 1 << 100, 1 << 100]

    assert plane.nic.take_digests(0.01) == []
    client.send(ATTACK)
    (digest,) = plane.nic.take_digests(DEADLINE)
    report = schema.digests["match_report_t"]
    assert digest.id == report.id
    assert dict(zip(report.field_widths, digest.values, strict=True))["match_id"] == 2

    room = 3 * len(PLAIN)
    plane.nic.set_meters(schema.meters["limits"].id, range(7, 8), Rates(0, room, 0, room))
    plane.nic.write([default_action("policy", "limit", cell=7)])
    for _ in range(10):
        client.send(PLAIN)
    assert [server.recv(999) for _ in range(3)] == [PLAIN] * 3
    assert plane.stop()["treatments"]["over_limit"] == 7


def test_a_full_table_refuses_the_whole_batch(plane, ends):
    with pytest.raises(TargetFullError):
        plane.nic.write([forward(port, to=0) for port in range(512)])
    ends[0].send(PLAIN)
    assert ends[1].recv(999) == PLAIN


def test_banks_flip_under_a_transfer_and_give_their_memory_back(wire, plane):
    client, server = connect(wire, port=7000)
    data = b"host" * 50_000
    ballast = bytes(16 << 20)

    def reload(generation):
        plane.nic.load_bank(generation, plane.rules.nic_tables, b"")
        plane.host.load_bank(generation, plane.rules.host_database)
        plane.nic.write([default_action("settings", "configure", enforce=1, generation=generation)])
        plane.nic.free_bank(generation - 1)
        plane.host.free_bank(generation - 1)

    with ThreadPoolExecutor(1) as thread:
        for generation in range(1, 21):
            if generation == 3:
                before = [
                    resident_megabytes(each) for each in (plane.nic_process, plane.host_process)
                ]
            arrived = thread.submit(transfer, client, server, data)
            reload(generation)
            assert arrived.result() == data
    for load in plane.host.load_bank, lambda *bank: plane.nic.load_bank(*bank, b""):
        with pytest.raises(DriverError, match="damaged"):
            load(21, ballast)
    plane.nic.stats(), plane.host.stats()

    after = [resident_megabytes(each) for each in (plane.nic_process, plane.host_process)]
    assert after == pytest.approx(before, abs=12)
    stats = plane.stop()
    assert stats["generations"] == stats["host_generations"] == [20]
    assert (stats["port_drops"], stats["outcomes"]["permitted"]) == (0, stats["packets"])


def test_the_host_s_policy_and_logs(plane, ends):
    client, server = ends
    client.send(ATTACK)
    wait_until(plane.alerts)
    plane.settings.eve_path.rename(plane.folder / "rotated.json")
    plane.host.reopen_logs()
    plane.host.set_policy(encode_host_policy([RuleClasses(sid=2, classes=1)], []))
    client.send(permitted := datagram(b"datagram-attack", source_port=2))

    assert server.recv(999) == permitted
    assert [each["src_port"] for each in wait_until(plane.alerts)] == [2]


def test_slow_and_broken_clients_disturb_nobody(plane, ends):
    halves = [
        b"\0",
        struct.pack(">2I", 2, 99) + b"{}",
        b"\xff" * 99,
        struct.pack(">2I", 1, 0) + b"[",
    ]
    with contextlib.chdir(plane.folder):
        for half in halves:
            stalled = plane.namespace.socket(socket.AF_UNIX)
            stalled.connect("nic.sock")
            stalled.send(half)
    channel = ControlSocket(plane.folder / "nic.sock", "the NIC")
    with pytest.raises(DriverError, match='no command "dance"'):
        channel.call("dance")
    with pytest.raises(DriverError, match="generation must be from 0 to 255"):
        channel.call("free_bank", generation=-1)
    with pytest.raises(DriverError, match="refused"):
        channel.call("write", b"rubbish")
    channel.close()

    ends[0].send(PLAIN)
    assert ends[1].recv(999) == PLAIN
    assert plane.stop()["packets"] == 1


def test_a_client_gives_up_on_a_stopped_host_and_finds_the_next(plane):
    impatient = HostMatcher.connect(plane.folder, patience=0.1)
    pause(plane.host_process)
    with pytest.raises(UnreachableError, match="the host matcher does not answer"):
        impatient.stats()
    plane.host_process.kill()
    plane.host_process.wait()
    plane.start_host()
    assert plane.host.stats()["host_generations"] == [0]


def test_a_second_nic_cannot_take_the_folder(wire, plane):
    second = DataPlane(wire.middle, plane.folder).spawn_nic()
    assert "Address already in use" in second.communicate()[1]
    plane.wait_for_host("up")

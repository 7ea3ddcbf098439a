"""Frames cross Linux interfaces and DPDK devices as they would cross a cable."""

import random
import signal
import socket
import struct
from pathlib import Path

import pytest

from tests.live.data_plane import DataPlane, connect, datagram, forward, pause, transfer
from tests.live.network import CLIENT, DEADLINE, SERVER, SERVER6, SOL_PACKET, wait_until
from tests.support.frames import ACK, SYN, Packet

UDP_SEGMENT = 103
PACKET_AUXDATA = 8
DATA = random.Random(1).randbytes(1 << 20)


def assert_lossless(stats):
    assert stats["port_drops"] == 0
    assert stats["outcomes"]["permitted"] == stats["packets"], stats
    assert sum(port["sent"] for port in stats["ports"]) == stats["packets"]


def make_strict(wire):
    """Has the kernel finish what Weir sends in software, and the ends verify every checksum."""
    for port in "a", "b":
        wire.middle.run("ethtool", "-K", port, "tx", "off", "rx", "off")
    for end in wire.client, wire.server:
        end.run("ethtool", "-K", "eth0", "rx", "off")


@pytest.mark.parametrize(
    ("address", "mtu", "workers", "strict"),
    [(SERVER, 1500, 1, False), (SERVER, 9000, 2, True), (SERVER6, 1500, 3, True)],
)
def test_offloaded_transfers_arrive_whole(network, tmp_path, address, mtu, workers, strict):
    wire = network.wire(mtu=mtu, ipv6=address == SERVER6)
    if strict:
        make_strict(wire)
    plane = DataPlane(wire.middle, tmp_path, workers=workers).start()
    client, server = connect(wire, address)
    assert transfer(server, client, DATA * 20) == DATA * 20
    assert transfer(client, server, DATA) == DATA

    stats = plane.stop()
    assert_lossless(stats)
    assert stats["packets"] > 21 * len(DATA) // mtu
    assert plane.alerts() == []


def test_a_transfer_wholly_through_the_host_loses_nothing(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path).start()
    client, server = connect(wire, port=7000)
    data = (b"host" + DATA[:996]) * 20_000
    assert transfer(client, server, data) == data

    stats = plane.stop()
    assert_lossless(stats)
    assert stats["host_bytes"] > len(data)


def test_an_attack_inside_an_offloaded_frame_is_stopped(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path).start()
    client, server = connect(wire)
    client.sendall(bytes(5000) + b"stream-attack" + bytes(5000))
    plane.wait_for(lambda stats: stats["outcomes"]["denied"] > 4)
    plane.stop()

    assert 0 < len(server.recv(20_000)) <= 5000
    assert [(each["alert"]["signature_id"], each["in_iface"]) for each in plane.alerts()] == [
        (1, "a")
    ]


def test_offloaded_datagrams_are_judged_one_by_one(wire, tmp_path):
    make_strict(wire)
    DataPlane(wire.middle, tmp_path).start()
    client, server = (end.socket(kind=socket.SOCK_DGRAM) for end in (wire.client, wire.server))
    server.bind((SERVER, 2000))
    client.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 100)
    parts = [text.ljust(100) for text in (b"first", b"datagram-attack", b"third")] + [b"end"]
    client.sendto(b"".join(parts), (SERVER, 2000))

    assert {server.recv(999) for _ in range(3)} == set(parts) - {parts[1]}


def test_offload_inside_a_tunnel(wire, tmp_path):
    for end, peer, number in (wire.client, SERVER, 1), (wire.server, CLIENT, 2):
        add = f"ip link add name t type vxlan id 1 remote {peer} dstport 4789 udpcsum dev eth0"
        if end.run(*add.split(), check=False).returncode:
            pytest.skip("the kernel has no VXLAN")
        end.ip(f"address add 10.8.0.{number}/24 dev t", "link set dev t up")
    make_strict(wire)
    plane = DataPlane(wire.middle, tmp_path).start()
    client, server = connect(wire, "10.8.0.2")
    assert transfer(client, server, DATA) == DATA

    stats = plane.stop()
    assert_lossless(stats)
    assert stats["host"]["tunnels_opened"] > len(DATA) // 1500


@pytest.mark.parametrize("tags", ["", "8100 0005", "8100 0000", "88a8 a007 8100 0009"])
def test_frames_keep_their_tags_and_are_not_seen_twice(wire, tmp_path, tags):
    plane = DataPlane(wire.middle, tmp_path).start()
    untagged = datagram(b"suspect"), datagram(b"plain")
    frames = [frame[:12] + bytes.fromhex(tags) + frame[12:] for frame in untagged]
    receiver = wire.server.packet_socket()
    receiver.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
    for frame in frames:
        wire.client.packet_socket().send(frame)
        assert receive_with_tag(receiver) == frame

    assert plane.stop()["packets"] == 2


def receive_with_tag(receiver):
    frame, ((_, _, note),), _, _ = receiver.recvmsg(9999, 99)
    status, control, kind = struct.unpack("=I12x2H", note)
    tag = struct.pack(">2H", kind, control) if status & 0x10 else b""
    return frame[:12] + tag + frame[12:]


def test_a_third_port_and_promiscuous_mode(wire, tmp_path):
    collector = wire.attach("c").packet_socket()
    plane = DataPlane(wire.middle, tmp_path, ("a", "b", "c")).start()
    plane.nic.write([forward(0, to=2), forward(1, to=9)])
    wire.client.packet_socket().send(datagram(b"hello"))
    wire.server.packet_socket().send(datagram(b"nowhere"))

    assert collector.recv(999) == datagram(b"hello")
    show = "ip", "-details", "link", "show", "dev", "a"
    assert "promiscuity 1" in wire.middle.run(*show).stdout
    stats = plane.stop()
    assert stats["port_drops"] == stats["link"]["no_such_port"] == 1
    assert "promiscuity 0" in wire.middle.run(*show).stdout


@pytest.mark.parametrize("workers", [1, 2])
def test_a_tap_is_silent_and_orders_its_two_directions(wire, tmp_path, workers):
    plane = DataPlane(wire.middle, tmp_path, ips=False, workers=workers).start()
    client, server = wire.client.packet_socket(), wire.server.packet_socket()
    pause(plane.nic_process)
    for number in range(1, 101):
        ends = {"source": f"10.0.0.{number}", "source_port": 1000, "destination_port": 2000}
        back = {"destination": ends["source"], "source_port": 2000, "destination_port": 1000}
        client.send(Packet(**ends, flags=SYN).frame())
        server.send(Packet(**back, source="192.0.2.1", flags=SYN | ACK, acknowledgement=1).frame())
        client.send(Packet(**ends, sequence=1, acknowledgement=1).frame())
        client.send(Packet(**ends, sequence=1, acknowledgement=1, payload=b"stream-attack").frame())
    plane.nic_process.send_signal(signal.SIGCONT)

    stats = plane.stop()
    assert len(plane.alerts()) == 100
    assert [port["sent"] for port in stats["ports"]] == [0, 0]
    server.setblocking(False)
    with pytest.raises(BlockingIOError):
        server.recv(999)


def test_a_tap_sees_what_its_own_machine_sends(wire, tmp_path):
    wire.middle.ip(f"address add {SERVER}/24 dev a")
    plane = DataPlane(wire.middle, tmp_path, ("a", "lo"), ips=False).start()
    for address in CLIENT, "127.0.0.1":
        receiver = (wire.client if address == CLIENT else wire.middle).socket(
            kind=socket.SOCK_DGRAM
        )
        receiver.bind((address, 2000))
        wire.middle.socket(kind=socket.SOCK_DGRAM).sendto(b"datagram-attack", (address, 2000))
        receiver.recv(99)

    assert plane.stop()["nic"]["bad_checksum"] == 0
    assert sorted(each["in_iface"] for each in plane.alerts()) == ["a", "lo"]


def test_workers_keep_both_directions_and_fragments_together(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path, workers=3).start()
    client, server = wire.client.packet_socket(), wire.server.packet_socket()
    pairs = [(f"10.0.0.{n}", "192.0.2.1") for n in range(1, 21)]
    pairs += [(f"2001:db8::{n}", "2001:db8:1::1") for n in range(1, 21)]

    def converse(vlans):
        for one, other in pairs:
            client.send(datagram(b"question", source=one, destination=other, vlans=vlans))
            server.recv(999)
            ports = {"source_port": 2000, "destination_port": 1000}
            server.send(datagram(b"answer", source=other, destination=one, vlans=vlans, **ports))
            client.recv(999)
        return plane.nic.stats()["link"]["handed_over"]

    assert converse(vlans=()) == 0
    # The kernel's choice does not look behind a second tag.
    assert converse(vlans=(1, 2)) > 0
    flows = plane.nic.flows(999)
    assert len(flows) == 2 * len(pairs)
    assert {flow["state"] for flow in flows} == {"established"}
    assert {flow["worker"] for flow in flows} == {0, 1, 2}


def test_fragments_are_rebuilt_on_any_worker(wire, tmp_path):
    sources = [f"10.9.0.{number}" for number in range(10, 20)]
    wire.client.ip(*(f"address add {source}/24 dev eth0" for source in sources))
    plane = DataPlane(wire.middle, tmp_path, workers=3).start()
    server = wire.server.socket(kind=socket.SOCK_DGRAM)
    server.bind((SERVER, 2000))
    for source in sources:
        client = wire.client.socket(kind=socket.SOCK_DGRAM)
        client.bind((source, 0))
        client.sendto(bytes(1465) + b"datagram-attack", (SERVER, 2000))
        client.sendto(DATA[:5000], (SERVER, 2000))
        assert server.recv(9999) == DATA[:5000]

    plane.stop()
    assert sorted(each["src_ip"] for each in plane.alerts()) == sources


def test_port_drops_counts_what_overflowed_or_could_not_be_sent(network, tmp_path):
    wire = network.wire(mtu=9000)
    plane = DataPlane(wire.middle, tmp_path).start()
    wire.middle.ip("link set dev b mtu 1500")
    client, frame = wire.client.packet_socket(), datagram(bytes(8900))
    pause(plane.nic_process)
    for _ in range(9000):
        client.send(frame)
    plane.nic_process.send_signal(signal.SIGCONT)

    stats = plane.stop()
    a, b = stats["ports"]
    assert a["missed"] > 0
    assert a["received"] == b["unsent"] == 9000 - a["missed"]
    assert stats["port_drops"] == 9000


def test_the_wire_survives_a_link_that_flaps(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path, workers=2).start()
    wire.middle.ip("link set dev a down", "link set dev a up")
    wire.client.wait_for_carrier("eth0")
    assert transfer(*connect(wire), DATA) == DATA

    wire.middle.ip("link delete dev b")
    assert plane.nic_process.wait(DEADLINE) == 1
    assert plane.nic_process.stderr.read() == "weir: b: the port has been removed\n"
    assert plane.host_process.wait(DEADLINE) == 0


def test_idle_workers_sleep(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path, workers=2).start()
    for process, name in (plane.nic_process, "nic-"), (plane.host_process, "host-"):
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        workers = [task for task in tasks if (task / "comm").read_text()[:-2] == name]
        assert len(workers) == 2
        for task in workers:
            wait_until(lambda task=task: " S " in (task / "stat").read_text(), "a worker's sleep")


@pytest.mark.parametrize("workers", [1, 2])
def test_dpdk_devices(wire, tmp_path, workers):
    for end in wire.client, wire.server:
        end.run("ethtool", "-K", "eth0", "tx", "off")
    devices = "net_af_packet0,iface=a", "net_af_packet1,iface=b"
    plane = DataPlane(wire.middle, tmp_path, devices, workers=workers, eal=["-m", "400"]).start()
    assert all("tx off" in plane.nic_process.stderr.readline() for _ in devices)
    client, server = connect(wire)
    assert transfer(client, server, DATA) == DATA
    client.sendall(b"stream-attack")

    plane.wait_for(lambda stats: stats["outcomes"]["denied"])
    plane.stop()
    assert len(plane.alerts()) == 1


def test_jumbo_frames_cross_a_dpdk_device_between_two_nics(network, tmp_path):
    wire = network.wire(mtu=9000)
    cable = "net_memif0,bsize=16384,rsize=9,role="
    near = DataPlane(wire.middle, tmp_path / "near", ("a", f"{cable}server")).start()
    far = DataPlane(wire.middle, tmp_path / "far", (f"{cable}client", "b")).start()
    assert transfer(*connect(wire), DATA) == DATA
    assert near.stop()["outcomes"]["fault"] == far.stop()["outcomes"]["fault"] == 0


@pytest.mark.parametrize(
    ("ports", "cause"),
    [
        (("a", "missing"), "missing: no such interface"),
        (("a", "a"), "a: is given twice"),
        (("a", "lo"), "lo: a loopback interface can only be a tap"),
        (("a", "b"), "b: is down; run `ip link set dev b up`"),
        (("a", "net_nothing0"), "net_nothing0: DPDK could not make this device"),
    ],
)
def test_a_bad_port_is_named(wire, tmp_path, ports, cause):
    wire.middle.ip("link set dev b down")
    process = DataPlane(wire.middle, tmp_path, ports).spawn_nic()
    (line,) = process.communicate(timeout=DEADLINE)[1].splitlines()
    assert line.startswith(f"weir: {cause}")
    assert process.returncode == 1


def test_unequal_mtus_get_advice(wire, tmp_path):
    wire.middle.ip("link set dev a mtu 9000")
    plane = DataPlane(wire.middle, tmp_path).start()
    assert "run `ip link set dev b mtu 9000`" in plane.nic_process.stderr.readline()

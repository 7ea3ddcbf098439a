"""The link to the host matcher, and what the NIC does when that stops, lags or dies."""

import contextlib
import signal
import socket

import pytest

from tests.host.messages import VERDICT, Message, lone
from tests.live.data_plane import DataPlane, connect, datagram, default_action, pause, transfer
from tests.live.network import DEADLINE
from tests.support.frames import UDP, Packet

OPEN_HOST_DOWN, OPEN_HOST_OVERLOADED = 1, 2
SUSPECT, PLAIN = datagram(b"suspect 1 indeed"), datagram(b"plain", source_port=1)
FLOODED = {"source": "10.0.0.66", "destination": "192.0.2.66"}


@pytest.fixture
def ends(wire):
    return wire.client.packet_socket(), wire.server.packet_socket()


@pytest.fixture
def plane(wire, tmp_path):
    return DataPlane(wire.middle, tmp_path).start()


@pytest.mark.parametrize("fails_open", [0, OPEN_HOST_DOWN])
@pytest.mark.parametrize("ending", [signal.SIGSTOP, signal.SIGKILL])
def test_a_host_that_is_down_gives_the_configured_outcome(plane, ends, ending, fails_open):
    client, server = ends
    plane.nic.write([default_action("failure", "set_failure", fails_open=fails_open)])
    plane.host_process.send_signal(ending)
    plane.wait_for_host("down")
    client.send(SUSPECT)
    client.send(PLAIN)
    if fails_open:
        assert server.recv(999) == SUSPECT
    assert server.recv(999) == PLAIN

    if ending == signal.SIGSTOP:
        plane.host_process.send_signal(signal.SIGCONT)
    else:
        plane.start_host()
    plane.wait_for_host("up")
    client.send(SUSPECT)
    assert server.recv(999) == SUSPECT
    stats = plane.stop()
    assert stats["nic"]["host_down"] == stats["link"]["host_downs"] == len(plane.alerts()) == 1


def replace_host(plane):
    """Joins the link as a host that never reads. Closing the result is its death."""
    plane.host_process.kill()
    plane.wait_for_host("down")
    idler = plane.namespace.socket(socket.AF_UNIX)
    with contextlib.chdir(plane.folder):
        idler.connect("link.sock")
    assert idler.recv(8)
    plane.wait_for_host("up")
    return idler


@pytest.mark.parametrize("fails_open", [0, OPEN_HOST_DOWN])
def test_suspects_that_a_dead_host_never_read_are_taken_back(plane, ends, fails_open):
    client, server = ends
    plane.nic.write([default_action("failure", "set_failure", fails_open=fails_open)])
    with replace_host(plane):
        client.send(SUSPECT)
        plane.wait_for(lambda stats: stats["host_packets"])

    stats = plane.wait_for(lambda stats: stats["link"]["taken_back"])
    assert (stats["link"]["lost_at_host"], stats["pools"]["host_ring"]["used"]) == (0, 0)
    client.send(PLAIN)
    assert server.recv(999) == (SUSPECT if fails_open else PLAIN)


def test_a_host_that_falls_behind_is_overloaded_and_then_down(plane, ends):
    client, server = ends
    either = OPEN_HOST_DOWN | OPEN_HOST_OVERLOADED
    plane.nic.write([default_action("failure", "set_failure", fails_open=either)])
    frames = [datagram(b"suspect %1390d" % number) for number in range(4000)]
    with replace_host(plane):
        pause(plane.nic_process)
        for frame in frames:
            client.send(frame)
        plane.nic_process.send_signal(signal.SIGCONT)
        stats = plane.wait_for(lambda stats: stats["packets"] == len(frames))
        assert stats["link"]["host_overloads"] == 1
        assert stats["nic"]["host_overloaded"] > 0
        plane.wait_for_host("down")

    assert {server.recv(9999) for _ in frames} == set(frames)
    plane.start_host()
    plane.wait_for_host("up")
    assert plane.stop()["port_drops"] == 0


@pytest.mark.parametrize("ips", [True, False])
def test_a_host_that_is_behind_takes_all_but_the_flood(wire, ends, tmp_path, ips):
    client, _ = ends
    plane = DataPlane(wire.middle, tmp_path, ("a", "b") if ips else ("a",), ips=ips).start()
    flood = [datagram(b"suspect %1390d" % number, **FLOODED) for number in range(4000)]
    for frame in flood[:100]:
        client.send(frame)
    plane.wait_for(lambda stats: stats["outcomes"]["permitted"] == 100)

    def suspects(stats):
        return stats["host_packets"] + stats["nic"]["host_overloaded"]

    with replace_host(plane):
        for frame in flood:
            client.send(frame)
        before = plane.wait_for(lambda stats: suspects(stats) == 100 + len(flood))
        assert before["nic"]["host_overloaded"] > 1000
        client.send(SUSPECT)
        after = plane.wait_for(lambda stats: suspects(stats) > suspects(before))
    assert after["host_packets"] == before["host_packets"] + 1
    assert (before["link"]["express"], after["link"]["express"]) == (0, ips)
    assert (after["link"]["host_rationings"], after["link"]["host_overloads"]) == (1, 0)


def test_a_stream_goes_on_with_a_restarted_host(wire, tmp_path):
    plane = DataPlane(wire.middle, tmp_path, workers=2).start()
    client, server = connect(wire)
    assert transfer(client, server, b"half a stream-at") == b"half a stream-at"
    plane.host_process.kill()
    plane.wait_for_host("down")
    plane.start_host()
    plane.wait_for_host("up")

    client.sendall(b"tack")
    plane.wait_for(lambda stats: stats["outcomes"]["denied"])
    plane.stop()
    assert [each["alert"]["signature_id"] for each in plane.alerts()] == [1]


def test_sigterm_drains_the_ports_and_the_host(plane, ends):
    client, server = ends
    frames = [datagram(b"suspect %d indeed" % number) for number in range(2000)]
    pause(plane.nic_process)
    for frame in frames:
        client.send(frame)
    plane.nic_process.terminate()
    plane.nic_process.send_signal(signal.SIGCONT)

    assert plane.stop()["outcomes"]["permitted"] == len(plane.alerts()) == len(frames)
    assert [server.recv(999) for _ in frames] == frames


def test_the_host_finishes_its_logs_when_the_nic_dies(plane, ends):
    ends[0].send(SUSPECT)
    ends[1].recv(999)
    plane.nic_process.kill()
    assert plane.host_process.wait(DEADLINE) == 0
    assert len(plane.alerts()) == 1


def test_the_host_on_another_target_s_port(network, tmp_path):
    middle = network.namespace()
    nic = network.attach(middle, "h").packet_socket()
    plane = DataPlane(middle, tmp_path)
    plane.start_host(ports=["h"])
    packet = Packet(protocol=UDP, source_port=1, destination_port=2, payload=b"datagram-attack")
    nic.send(bytes(lone(packet)))

    verdict = Message.parse(nic.recv(999))
    assert (verdict.kind, verdict.match_id, verdict.body) == (VERDICT, 2, packet.frame())

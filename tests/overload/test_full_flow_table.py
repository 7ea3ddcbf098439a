"""A flow table that is full on a wire."""

import itertools
import socket

import pytest

from tests.live.instance import connect, has_data
from tests.live.network import SERVER, wait_until
from tests.overload.outputs import ATTACK, NOTICE
from tests.support.frames import SYN, UDP, Packet

FLOWS = 960
BURST = 200


def flood(weir, wire, frames, until):
    """Sends no faster than Weir reads, so that none is lost at its port."""
    sender = wire.client.packet_socket()
    while not until(stats := weir.stats()):
        for frame in itertools.islice(frames, BURST):
            sender.send(frame)
        expected = stats["packets"] + BURST
        wait_until(lambda expected=expected: weir.stats()["packets"] >= expected, "the burst")
    return stats


def strangers(**fields):
    """Each begins a flow of its own. No end of the wire has their addresses, so none answers."""
    return (Packet(source_port=port, **fields).frame() for port in itertools.count(1))


def fill_with_conversations(weir, wire):
    """A datagram that has been answered keeps its slot until it is idle."""
    there = {"protocol": UDP, "source": "10.0.0.1", "destination": "192.0.2.1"}
    back = {"protocol": UDP, "source": "192.0.2.1", "destination": "10.0.0.1"}
    frames = (
        each.frame()
        for port in itertools.count(1)
        for each in (Packet(**there, source_port=port), Packet(**back, destination_port=port))
    )
    flood(weir, wire, frames, lambda stats: stats["pools"]["flows"]["used"] == FLOWS)


def deliver(client, server, data):
    client.sendall(data)
    assert server.recv(len(data), socket.MSG_WAITALL) == data


def assert_catches_the_rest_of_an_attack(weir, client, server):
    alerts = weir.sids().count(1)
    client.sendall(ATTACK[4:])
    wait_until(lambda: weir.sids().count(1) > alerts, "the alert")
    wait_until(lambda: weir.stats()["outcomes"]["denied"] > alerts, "the verdict")
    assert not has_data(server)


def test_ten_times_as_many_syns_keep_nobody_out(site, wire):
    weir = site.inline(wire, "test.rules", f"--max-flows={FLOWS}")
    attack = connect(wire, 7000)
    deliver(*attack, ATTACK[:4])
    stats = flood(weir, wire, strangers(flags=SYN), lambda it: it["nic"]["flows"] > 10 * FLOWS)
    assert stats["pools"]["flows"] == {"used": FLOWS, "size": FLOWS}
    assert stats["nic"]["flows_reclaimed"] == stats["nic"]["flows"] - FLOWS
    assert stats["nic"]["flow_table_full"] == 0
    deliver(*connect(wire, 7001), NOTICE)
    assert_catches_the_rest_of_an_attack(weir, *attack)


@pytest.mark.parametrize("setting", ["closed", "open"])
def test_a_table_of_live_flows_fails_as_configured(site, wire, setting):
    weir = site.inline(wire, "test.rules", f"--max-flows={FLOWS}", "--flow-table-full", setting)
    attack, innocent = connect(wire, 7000), connect(wire, 7001)
    deliver(*attack, ATTACK[:4])
    fill_with_conversations(weir, wire)

    receiver, sender = (end.socket(kind=socket.SOCK_DGRAM) for end in (wire.server, wire.client))
    receiver.bind((SERVER, 9000))
    refused = weir.stats()["nic"]["flow_table_full"]
    for payload in ATTACK, NOTICE:
        sender.sendto(payload, (SERVER, 9000))
    wait_until(lambda: weir.stats()["nic"]["flow_table_full"] == refused + 2, "both datagrams")
    # This takes the same way through the host, behind them.
    deliver(*innocent, NOTICE)
    if setting == "open":
        assert receiver.recv(100) == NOTICE
        wait_until(lambda: 1 in weir.sids(), "the datagram's alert")
    assert not has_data(receiver)
    assert_catches_the_rest_of_an_attack(weir, *attack)
    weir.stop()
    assert "packets that found the flow table full" in weir.stderr


def test_a_tap_inspects_each_packet_of_a_flow_that_has_no_slot(site, wire):
    weir = site.start(wire.middle, "-i", "a", "-S", "test.rules", f"--max-flows={FLOWS}")
    fill_with_conversations(weir, wire)
    refused = weir.stats()["nic"]["flow_table_full"]
    wire.client.packet_socket().send(Packet(payload=ATTACK).frame())
    assert wait_until(weir.sids, "the alert") == [1]
    assert weir.stats()["nic"]["flow_table_full"] == refused + 1

"""Scapy's layers with every address given, so that it never asks a network for one."""

import contextlib
import itertools

from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

CLIENT_MAC, SERVER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"
CLIENT, SERVER = "192.0.2.1", "198.51.100.2"
CLIENT6, SERVER6 = "2001:db8::1", "2001:db8:1::2"
HARMLESS, ATTACK, NOTICE = b"just some words", b"it is an attack", b"it is a notice"

_FIRST_PORT = 20000
_ports = [itertools.count(_FIRST_PORT)]


def new_port():
    """All tests share one Weir, so each flow has its own."""
    return next(_ports[-1])


@contextlib.contextmanager
def repeatable_ports():
    """Frames built inside are the same whichever tests ran before."""
    _ports.append(itertools.count(_FIRST_PORT))
    try:
        yield
    finally:
        _ports.pop()


def ether(**fields):
    return Ether(**{"src": CLIENT_MAC, "dst": SERVER_MAC, **fields})


def ipv4(**fields):
    return IP(**{"src": CLIENT, "dst": SERVER, "id": new_port(), **fields})


def ipv6(**fields):
    return IPv6(**{"src": CLIENT6, "dst": SERVER6, **fields})


def udp(**fields):
    return UDP(**{"sport": new_port(), "dport": 7000, **fields})


def tcp(**fields):
    return TCP(**{"sport": new_port(), "dport": 7000, "flags": "PA", "seq": 1, "ack": 1, **fields})


def datagram(payload, source=CLIENT, destination=SERVER, **fields):
    network = ipv6 if ":" in source else ipv4
    return ether() / network(src=source, dst=destination) / udp(**fields) / payload


class Connection:
    """Offset 0 is the first byte after the SYN."""

    def __init__(self, bench, port=7000):
        self._ports = new_port(), port
        assert bench.passes(self.segment(-1, flags="S", ack=0))
        assert bench.passes(self.reply(-1, flags="SA"), port=1)
        assert bench.passes(self.segment(0, flags="A"))

    def segment(self, offset, payload=b"", **fields):
        fields = {"seq": 1001 + offset, "ack": 5001, **fields}
        return (
            ether() / ipv4() / tcp(sport=self._ports[0], dport=self._ports[1], **fields) / payload
        )

    def reply(self, offset, payload=b"", **fields):
        fields = {"seq": 5001 + offset, "ack": 1001, **fields}
        network = ether(src=SERVER_MAC, dst=CLIENT_MAC) / ipv4(src=SERVER, dst=CLIENT)
        return network / tcp(sport=self._ports[1], dport=self._ports[0], **fields) / payload

"""Writes the capture that `make run` inspects: harmless traffic, and one attack in disguise.

The attack's request is cut into three segments, none of which holds the pattern of its rule, and
the middle one is sent last.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from scapy.layers.inet import ICMP, IP, TCP
from scapy.layers.l2 import Ether
from scapy.packet import Packet, Raw
from scapy.utils import wrpcap

SERVER = "192.168.1.10"
ATTACKER = "203.0.113.66"
VISITOR = "198.51.100.7"

START_SECONDS = 1_700_000_000
SEGMENT_SIZE = 1460


def frame(source: str, destination: str, transport: Packet, payload: bytes) -> Packet:
    inside, outside = "02:00:00:00:00:01", "02:00:00:00:00:02"
    link = Ether(src=inside, dst=outside) if source == SERVER else Ether(src=outside, dst=inside)
    packet: Packet = link / IP(src=source, dst=destination) / transport / Raw(payload)
    return packet


class Peer:
    """One end of a TCP connection."""

    def __init__(self, address: str, port: int, sequence: int) -> None:
        self.address, self.port, self.sequence = address, port, sequence

    def send(self, other: "Peer", flags: str, payload: bytes = b"") -> Packet:
        ack = other.sequence if "A" in flags else 0
        tcp = TCP(sport=self.port, dport=other.port, seq=self.sequence, ack=ack, flags=flags)
        tcp.window = 0xFFFF
        self.sequence += len(payload) + ("S" in flags or "F" in flags)
        return frame(self.address, other.address, tcp, payload)


def handshake(client: Peer, server: Peer) -> list[Packet]:
    return [client.send(server, "S"), server.send(client, "SA"), client.send(server, "A")]


def conversation(client_port: int, server_port: int, *turns: bytes) -> Iterator[Packet]:
    """The client speaks first, and may say nothing."""
    client, server = Peer(VISITOR, client_port, 1000), Peer(SERVER, server_port, 5000)
    yield from handshake(client, server)
    speaker, listener = client, server
    for turn in turns:
        for start in range(0, len(turn), SEGMENT_SIZE):
            yield speaker.send(listener, "PA", turn[start : start + SEGMENT_SIZE])
            yield listener.send(speaker, "A")
        speaker, listener = listener, speaker
    yield from (client.send(server, "FA"), server.send(client, "FA"), client.send(server, "A"))


def page_view(client_port: int, path: str) -> Iterator[Packet]:
    page = b"<p>A weir slows a river without stopping it.</p>\n" * 200
    request = f"GET {path} HTTP/1.1\r\nHost: example.com\r\n\r\n".encode()
    response = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(page), page)
    return conversation(client_port, 80, request, response)


def attack() -> list[Packet]:
    attacker, server = Peer(ATTACKER, 51000, 7000), Peer(SERVER, 80, 9000)
    opening = handshake(attacker, server)
    first, middle, last = (
        attacker.send(server, "PA", piece)
        for piece in (
            b"GET /files/../",
            b"../etc/pa",
            b"sswd HTTP/1.1\r\nHost: example.com\r\n\r\n",
        )
    )
    # The middle is sent again, as any sender would when it gets no acknowledgement.
    return [*opening, last, first, middle, middle.copy()]


def traffic() -> Iterator[Packet]:
    yield frame(VISITOR, SERVER, ICMP(type=8), b"are you there?")
    yield frame(SERVER, VISITOR, ICMP(type=0), b"are you there?")
    yield from page_view(40001, "/")
    yield from page_view(40002, "/help/etc/passwords.html")
    yield from attack()
    yield from page_view(40003, "/news/trade-union-selects-leader")
    yield from conversation(
        40004, 21, b"", b"220 Ready\r\n", b"USER anonymous\r\n", b"530 Not allowed\r\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output

    packets = list(traffic())
    for index, packet in enumerate(packets):
        packet.time = START_SECONDS + index / 1000
    wrpcap(str(output), packets)


if __name__ == "__main__":
    main()

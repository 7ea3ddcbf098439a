"""Makes the packets of one TCP connection from stream offsets."""

import enum
from dataclasses import dataclass, field

from tests.support.frames import ACK, PSH, SYN, Packet, flow_key


class Side(enum.IntEnum):
    CLIENT = 0
    SERVER = 1

    @property
    def peer(self):
        return Side(1 - self)


CLIENT, SERVER = Side
_WINDOW_SCALE_7 = b"\x01\x03\x03\x07"


@dataclass(frozen=True, kw_only=True)
class Connection:
    """Pairs are (client, server). Offset 0 is the first byte after the SYN."""

    addresses: tuple[str, str] = ("10.0.0.1", "192.0.2.1")
    ports: tuple[int, int] = (40000, 7000)
    initial_sequences: tuple[int, int] = (1000, 500_000)
    headers: dict = field(default_factory=dict)
    """More fields of `Packet`, for every packet."""

    @property
    def flow(self):
        return flow_key(self.addresses[0], self.ports[0], self.addresses[1], self.ports[1])

    def packet(self, sender, offset=0, payload=b"", acknowledged=0, **fields):
        usual = {
            "source": self.addresses[sender],
            "destination": self.addresses[sender.peer],
            "source_port": self.ports[sender],
            "destination_port": self.ports[sender.peer],
            "flags": ACK | PSH if payload else ACK,
            "sequence": (self.initial_sequences[sender] + 1 + offset) % 2**32,
            "acknowledgement": (self.initial_sequences[sender.peer] + 1 + acknowledged) % 2**32,
            "payload": payload,
        }
        return Packet(**usual | self.headers | fields)

    def handshake(self):
        return [
            self.packet(CLIENT, -1, flags=SYN, acknowledgement=0, tcp_options=_WINDOW_SCALE_7),
            self.packet(SERVER, -1, flags=SYN | ACK, tcp_options=_WINDOW_SCALE_7),
            self.packet(CLIENT),
        ]

    def dialogue(self, *messages):
        """The handshake, then each (sender, payload) as one segment that is acknowledged."""
        packets, sent = self.handshake(), [0, 0]
        for sender, payload in messages:
            packets.append(self.packet(sender, sent[sender], payload, sent[sender.peer]))
            sent[sender] += len(payload)
            packets.append(self.packet(sender.peer, sent[sender.peer], b"", sent[sender]))
        return packets

    def sender_of(self, packet):
        return Side((packet.source, packet.source_port) != (self.addresses[0], self.ports[0]))

    def offset_of(self, packet):
        return _signed(packet.sequence - self.initial_sequences[self.sender_of(packet)] - 1)

    def acknowledged_by(self, packet):
        receiver = self.sender_of(packet).peer
        return _signed(packet.acknowledgement - self.initial_sequences[receiver] - 1)


def _signed(difference):
    return (difference + 2**31) % 2**32 - 2**31

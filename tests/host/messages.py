"""Builds and reads what the NIC and the host send each other."""

import json
import struct
from pathlib import Path
from types import SimpleNamespace

from dfa_compiler.inspection import WINDOW_BYTES, Fact, View
from tests.support.frames import ICMP, ICMPV6, TCP, UDP, Packet

SUSPECT, FETCH, VERDICT = 1, 2, 3
CLASS_ALERT, CLASS_DROP, CLASS_PASS = 1, 2, 4
STEER_BYPASS, STEER_FOLLOW_CLIENT = 1, 2

_PROGRAM = json.loads((Path(__file__).parents[2] / "p4src/compiled/weir.json").read_text())
WIDTHS = {
    name: width
    for header in _PROGRAM["header_types"]
    if header["name"] == "host_t"
    for name, width, *_ in header["fields"]
}
_HEADER = struct.Struct("!" + "".join({8: "B", 16: "H", 32: "I"}[n] for n in WIDTHS.values()))


class Message(SimpleNamespace):
    """The fields of host_t, and `body`."""

    def __init__(self, **fields):
        super().__init__(**dict.fromkeys(WIDTHS, 0) | fields)

    @classmethod
    def parse(cls, data):
        fields = dict(zip(WIDTHS, _HEADER.unpack_from(data), strict=True))
        return cls(**fields, body=data[_HEADER.size :])

    def __bytes__(self):
        values = (int(getattr(self, name)) % 2**width for name, width in WIDTHS.items())
        return _HEADER.pack(*values) + self.body

    def but(self, **changes):
        return Message(**vars(self) | changes)


def lone(packet, **changes):
    """The suspect for a packet that joins no stream."""
    l3_offset = 14 + 4 * len(packet.vlans)
    l4_offset = l3_offset + (40 if packet.is_ipv6 else 20 + len(packet.ip_options))
    transport = {TCP: 20 + len(packet.tcp_options), UDP: 8, ICMP: 8, ICMPV6: 8}
    facts = Fact.TO_SERVER | Fact.FIRST_IN_DIRECTION
    facts |= Fact.IPV6 if packet.is_ipv6 else Fact.IPV4
    facts |= Fact.HAS_PORTS if packet.protocol in (TCP, UDP) else 0
    facts |= Fact.HAS_PAYLOAD if packet.payload else 0
    return Message(
        kind=SUSPECT,
        flow=1,
        facts=facts,
        views=View.PACKET | View.LONE,
        protocol=packet.protocol,
        l3_offset=l3_offset,
        l4_offset=l4_offset,
        payload_offset=l4_offset + transport.get(packet.protocol, 0),
        payload_length=len(packet.payload),
        body=packet.frame(),
    ).but(**changes)


class Stream:
    """A client's side of a connection, as the NIC shows it. It crosses the sequence wrap."""

    START = 2**32 - 1000

    def __init__(self, flow=1, serial=0):
        self.flow, self.serial = flow, serial
        self.data = bytearray()
        self.turns = [0] * 4

    def turn(self):
        self.turns = [len(self.data), *self.turns[:3]]

    def segment(self, payload, released=b""):
        """The suspect for the next bytes in order, which may release stored ones."""
        new_from = len(self.data)
        self.data += payload + released
        suspect = self.repeat(new_from, payload)
        return suspect.but(
            facts=suspect.facts | (0 if released else Fact.PAYLOAD_IS_NEW),
            views=suspect.views | View.STREAM,
            window_from=self.START + max(new_from - WINDOW_BYTES, 0),
            new_from=self.START + new_from,
            window_to=self.START + len(self.data),
            stream_start=self.START,
            **{f"turn_{n}": self.START + turn for n, turn in enumerate(self.turns)},
        )

    def followed(self, payload, **changes):
        """The same, for a parser too."""
        suspect = self.segment(payload)
        return suspect.but(
            facts=suspect.facts | Fact.HANDSHAKE, views=suspect.views | View.PROTOCOL, **changes
        )

    def repeat(self, offset, payload, views=View.PACKET | View.SEGMENT):
        """The suspect for a segment that brings no bytes in order."""
        suspect = lone(Packet(source_port=1024 + self.flow, destination_port=80, payload=payload))
        return suspect.but(
            flow=self.flow,
            flow_serial=self.serial,
            facts=suspect.facts | Fact.ESTABLISHED | Fact.HAS_STREAM,
            views=views,
            payload_at=self.START + offset,
        )

    def early(self, offset, payload):
        return self.repeat(offset, payload, View.PACKET | View.SEGMENT | View.EARLY)

    def offsets(self, fetch):
        return (fetch.window_from - self.START) % 2**32, (fetch.window_to - self.START) % 2**32

    def filled(self, fetch, kept_from=0):
        first, end = self.offsets(fetch)
        kept_from = min(max(first, kept_from), end)
        body = bytes(kept_from - first) + self.data[kept_from:end]
        return fetch.but(window_from=self.START + kept_from, body=body)

"""Builds Ethernet frames. Scapy is too slow for captures of a hundred thousand packets."""

import functools
import ipaddress
import struct
from dataclasses import dataclass

ICMP, TCP, UDP, ICMPV6 = 1, 6, 17, 58
FIN, SYN, RST, PSH, ACK, URG, ECE, CWR = (1 << bit for bit in range(8))

_DESTINATION_OPTIONS = 60
_MAC_ADDRESSES = bytes.fromhex("020000000002 020000000001")


@functools.cache
def packed_address(text):
    return ipaddress.ip_address(text).packed


def checksum(data):
    """The Internet checksum: 65,536 is 1 modulo 65,535, so the remainder is the folded sum."""
    return -int.from_bytes(data + bytes(len(data) % 2)) % 0xFFFF


@dataclass(frozen=True, slots=True, kw_only=True)
class Packet:
    """Any other protocol than TCP, UDP and ICMP has its payload right after the IP header."""

    source: str = "10.0.0.1"
    destination: str = "192.0.2.1"
    protocol: int = TCP
    source_port: int = 0
    destination_port: int = 0
    payload: bytes = b""

    vlans: tuple[int, ...] = ()
    ttl: int = 64
    tos: int = 0
    ip_id: int = 1
    fragment_bits: int = 0
    """4 reserved, 2 don't fragment, 1 more fragments."""
    fragment_offset: int = 0
    ip_options: bytes = b""
    """For IPv6, those of a destination options header."""

    flags: int = ACK
    sequence: int = 0
    acknowledgement: int = 0
    window: int = 0xFFFF
    urgent_pointer: int = 0
    tcp_options: bytes = b""

    icmp_type: int = 8
    icmp_code: int = 0
    icmp_id: int = 0
    icmp_sequence: int = 0

    bad_checksum: bool = False

    @property
    def is_ipv6(self):
        return ":" in self.source

    @property
    def flow(self):
        if self.protocol not in (TCP, UDP):
            return flow_key(self.source, 0, self.destination, 0)
        return flow_key(self.source, self.source_port, self.destination, self.destination_port)

    def frame(self):
        addresses = packed_address(self.source) + packed_address(self.destination)
        transport = self._transport(addresses)
        tags = b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in self.vlans)
        network = self._ipv6 if self.is_ipv6 else self._ipv4
        return (_MAC_ADDRESSES + tags + network(addresses, transport)).ljust(60, b"\0")

    def _ipv4(self, addresses, transport):
        options = _padded(self.ip_options, 4)
        size = 20 + len(options)
        fragment = self.fragment_bits << 13 | self.fragment_offset // 8
        head = struct.pack("!BBH", 0x40 | size // 4, self.tos, size + len(transport))
        head += struct.pack("!HHBB", self.ip_id, fragment, self.ttl, self.protocol)
        tail = addresses + options
        return b"\x08\x00" + head + checksum(head + tail).to_bytes(2) + tail + transport

    def _ipv6(self, addresses, transport):
        protocol = self.protocol
        if self.ip_options:
            extension = bytes([protocol, (len(self.ip_options) + 1) // 8]) + self.ip_options
            protocol, transport = _DESTINATION_OPTIONS, _padded(extension, 8) + transport
        head = struct.pack("!IHBB", 6 << 28 | self.tos << 20, len(transport), protocol, self.ttl)
        return b"\x86\xdd" + head + addresses + transport

    def _transport(self, addresses):
        ports = struct.pack("!HH", self.source_port, self.destination_port)
        if self.protocol == TCP:
            options = _padded(self.tcp_options, 4)
            head = ports + struct.pack("!II", self.sequence % 2**32, self.acknowledgement % 2**32)
            head += struct.pack("!BBH", 5 + len(options) // 4 << 4, self.flags, self.window)
            tail = self.urgent_pointer.to_bytes(2) + options + self.payload
        elif self.protocol == UDP:
            head, tail = ports + (8 + len(self.payload)).to_bytes(2), self.payload
        elif self.protocol in (ICMP, ICMPV6):
            head = bytes([self.icmp_type, self.icmp_code])
            tail = struct.pack("!HH", self.icmp_id, self.icmp_sequence) + self.payload
        else:
            return self.payload
        pseudo_header = addresses + struct.pack("!HH", self.protocol, len(head) + 2 + len(tail))
        total = checksum((b"" if self.protocol == ICMP else pseudo_header) + head + tail)
        if self.bad_checksum:
            total = (total + 0x1234) % 0xFFFF
        if self.protocol == UDP and total == 0:
            total = 0xFFFF  # Zero would say that there is no checksum.
        return head + total.to_bytes(2) + tail


def flow_key(address, port, other_address, other_port):
    """The same for both directions, however the addresses are spelled."""
    return frozenset([(packed_address(address), port), (packed_address(other_address), other_port)])


def _padded(data, unit):
    return data + bytes(-len(data) % unit)

"""Wraps and cuts frames. Each function takes an Ethernet frame of IP, without VLAN tags."""

import itertools
import struct

from tests.support.frames import UDP, Packet, checksum

V4_ENDS = {"source": "203.0.113.1", "destination": "203.0.113.2"}
V6_ENDS = {"source": "2001:db8:f::1", "destination": "2001:db8:f::2"}
HOP_BY_HOP, ROUTING, FRAGMENT, AUTHENTICATION, OPTIONS = 0, 43, 44, 51, 60

_ids = itertools.count(1)


def is_ipv6(frame):
    return frame[12:14] == b"\x86\xdd"


def ip_of(frame):
    size = 40 + int.from_bytes(frame[18:20]) if is_ipv6(frame) else int.from_bytes(frame[16:18])
    return frame[14 : 14 + size]


def carried(protocol, payload, ends=V4_ENDS):
    return Packet(protocol=protocol, payload=payload, **ends).frame()


def in_udp(port, payload, ends=V4_ENDS):
    ports = {"source_port": 50000, "destination_port": port}
    return Packet(protocol=UDP, payload=payload, **ports, **ends).frame()


def ip_in_ip(frame, ends=V4_ENDS):
    return carried(41 if is_ipv6(frame) else 4, ip_of(frame), ends)


def gre(flags, ethertype, payload, ends=V4_ENDS):
    return carried(47, struct.pack("!HH", flags, ethertype) + payload, ends)


def plain_gre(frame, ends=V4_ENDS):
    return gre(0, int.from_bytes(frame[12:14]), ip_of(frame), ends)


def vxlan(frame, ends=V4_ENDS):
    return in_udp(4789, b"\x08\0\0\0\0\0\x07\0" + frame, ends)


def geneve(frame):
    return in_udp(6081, b"\x02\0\x65\x58\0\0\x07\0" + b"\x01\x02\x03\x01data" + frame)


def ppp(frame):
    return (b"\0\x57" if is_ipv6(frame) else b"\0\x21") + ip_of(frame)


def pptp(frame):
    payload = b"\xff\x03" + ppp(frame)
    return gre(0x3081, 0x880B, struct.pack("!HHII", len(payload), 1, 2, 3) + payload)


def pppoe(frame):
    return frame[:12] + struct.pack("!4H", 0x8864, 0x1100, 1, len(ppp(frame))) + ppp(frame)


def mpls(frame, payload=None):
    return frame[:12] + b"\x88\x47\0\x10\0\x40\0\x20\x01\x40" + (payload or ip_of(frame))


def tagged(frame, *vlans):
    return frame[:12] + b"".join(struct.pack("!HH", 0x8100, vlan) for vlan in vlans) + frame[12:]


def extension(kind, size=8):
    """(kind, all of the header but its first byte)"""
    stated = {AUTHENTICATION: size // 4 - 2, FRAGMENT: 0}.get(kind, size // 8 - 1)
    return kind, bytes([stated]) + bytes(size - 2)


def extended(frame, *extensions):
    """Puts extension headers right after the fixed IPv6 header."""
    ip = ip_of(frame)
    protocol, rest = ip[6], ip[40:]
    for kind, body in reversed(extensions):
        protocol, rest = kind, bytes([protocol]) + body + rest
    return frame[:18] + struct.pack("!HB", len(rest), protocol) + ip[7:40] + rest


def routed(frame, kind, hops):
    """Sends the packet by way of `hops` other addresses, which its checksum does not cover."""
    final, others = frame[38:54], bytes(range(16)) * hops
    addresses = final + others if kind == 4 else others + final
    header = bytes([len(addresses) // 8, kind, 1]) + bytes(4) + addresses
    return extended(frame[:53] + b"\xee" + frame[54:], extension(OPTIONS), (ROUTING, header))


def data_of(frame):
    return ip_of(frame)[40 if is_ipv6(frame) else 20 :]


def fragment(frame, ident, offset, data, *, is_last):
    ip = ip_of(frame)
    if is_ipv6(frame):
        header = struct.pack("!BxHI", ip[6], offset | (not is_last), ident)
        return frame[:18] + struct.pack("!HB", 8 + len(data), FRAGMENT) + ip[7:40] + header + data
    field = offset // 8 | (not is_last) << 13
    head = ip[:2] + struct.pack("!3H", 20 + len(data), ident % 65536, field) + ip[8:10]
    return frame[:14] + head + checksum(head + ip[12:20]).to_bytes(2) + ip[12:20] + data


def fragments(frame, spans):
    """One for each (start, end) of the packet's data."""
    data, ident = data_of(frame), next(_ids)
    return [
        fragment(frame, ident, start, data[start:end], is_last=end >= len(data))
        for start, end in spans
    ]


def cut(frame, size=16):
    """Into fragments of one size, the last one first."""
    starts = range(0, len(data_of(frame)), size)
    return fragments(frame, [(start, start + size) for start in reversed(starts)])

"""Capture files in each format, byte order and link type."""

import gzip
import struct

from tests.slow_path.layers import V6_ENDS, ip_of
from tests.support.frames import Packet

_V4, _V6 = Packet(payload=b"four").frame(), Packet(payload=b"six", **V6_ENDS).frame()
_FRAMES = {
    0: [b"\2\0\0\0" + ip_of(_V4), b"\0\0\0\x1e" + ip_of(_V6)],
    1: [_V4, _V6] * 3,
    9: [b"\xff\x03\0\x21" + ip_of(_V4), b"\x57" + ip_of(_V6)],
    101: [ip_of(_V4), ip_of(_V6)],
    104: [b"\x0f\0" + _V4[12:]],
    113: [bytes(2) + _V4],
    276: [b"\x08\0" + bytes(18) + ip_of(_V4)],
}


def _pcap(order, link_type, frames, magic):
    head = struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, 65535, link_type)
    return head + b"".join(struct.pack(order + "4I", 1, 2, len(f), 200) + f for f in frames)


def _pcapng(order, link_type, frames):
    def block(kind, layout, *numbers, data=b""):
        body = struct.pack(order + layout, *numbers) + data + bytes(-len(data) % 4)
        size = struct.pack(order + "I", len(body) + 12)
        return struct.pack(order + "I", kind) + size + body + size

    resolution_and_offset = struct.pack(order + "HHB3xHHqI", 9, 1, 9, 14, 8, 1000, 0)
    first = frames[0]
    return b"".join(
        [
            block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1),
            block(1, "HHI", link_type, 0, 65535, data=resolution_and_offset),
            block(1, "HHI", 1, 0, 0),
            *(block(6, "5I", 0, 1, 2, len(frame), len(frame), data=frame) for frame in frames),
            block(3, "I", len(first), data=first),
            block(2, "HH4I", 0, 0, 1, 2, len(first), len(first), data=first),
            block(5, "3I", 0, 0, 0),
        ]
    )


def captures():
    for link_type, frames in _FRAMES.items():
        for order, magic in ("<", 0xA1B2C3D4), (">", 0xA1B23C4D):
            yield _pcap(order, link_type, frames, magic)
            yield _pcapng(order, link_type, frames)
    sections = _pcapng("<", 1, [_V4]), _pcapng(">", 101, _FRAMES[101])
    yield b"".join(sections)
    # Level 0 stores the bytes as they are, so that a change to one is still a change to one.
    for level in 0, 9:
        yield gzip.compress(_pcap("<", 1, _FRAMES[1], 0xA1B2C3D4), level, mtime=0)
        yield b"".join(gzip.compress(section, level, mtime=0) for section in sections)

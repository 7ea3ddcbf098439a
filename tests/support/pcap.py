"""Writes and reads classic Ethernet pcap files."""

import struct

START_MICROSECONDS = 1_700_000_000 * 10**6

_FILE_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)
_RECORD_HEADER = struct.Struct("<4I")
_TICKS_IN_MICROSECOND = {0xA1B2C3D4: 1, 0xA1B23C4D: 1000}


def write_pcap(path, frames, times=None):
    """Times are microseconds from the start. By default a frame's time is its index."""
    with path.open("wb") as file:
        file.write(_FILE_HEADER)
        for time, frame in zip(times, frames, strict=True) if times else enumerate(frames):
            seconds, microseconds = divmod(START_MICROSECONDS + time, 10**6)
            file.write(_RECORD_HEADER.pack(seconds, microseconds, len(frame), len(frame)) + frame)
    return path


def write_packets(path, packets, times=None):
    return write_pcap(path, (packet.frame() for packet in packets), times)


def read_pcap(path):
    """Yields (time, frame), with times as `write_pcap` takes them."""
    data = path.read_bytes()
    ticks = _TICKS_IN_MICROSECOND[int.from_bytes(data[:4], "little")]
    position = len(_FILE_HEADER)
    while position < len(data):
        seconds, fraction, size, _ = _RECORD_HEADER.unpack_from(data, position)
        position += _RECORD_HEADER.size + size
        time = seconds * 10**6 + fraction // ticks - START_MICROSECONDS
        yield time, data[position - size : position]

"""The pcap files that the benchmarks write and read: little-endian, in microseconds."""

import struct
from collections.abc import Iterator

FILE_HEADER = struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)
RECORD = struct.Struct("<4I")
"""Seconds, the fraction, the stored length and the length on the wire."""
START_SECONDS = 1_700_000_000


def record_spans(records: bytes | memoryview) -> Iterator[tuple[int, int]]:
    """Where each whole record begins and ends."""
    start = 0
    while start + RECORD.size <= len(records):
        end = start + RECORD.size + RECORD.unpack_from(records, start)[2]
        if end > len(records):
            return
        yield start, end
        start = end

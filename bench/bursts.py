"""Captures in which many clients do the same. One client's frames are copied for the others.

Checksums are left 0, and the frames' times are those of a full link of 1 Gbit/s.
"""

import heapq
import itertools
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.pcap import FILE_HEADER, RECORD, START_SECONDS, record_spans

SYN, ACK = 0x02, 0x10
TCP, UDP = 6, 17
MORE_FRAGMENTS = 0x2000

_BYTES_IN_A_MICROSECOND = 125
_BURST_BYTES = 16 << 10
_LINK_HEADER = bytes.fromhex("020000000002 020000000001 0800")
_SOURCE_AT = 26
_CLIENT, _SERVER = bytes(4), IPv4Address("192.168.0.1").packed
_CLIENT_PORT = 40_000
_FIRST_SEQUENCE = 1 << 20

Turn = Sequence[bytes]
"""Frames that one client and its server exchange before the next client has its turn."""


@dataclass(frozen=True)
class Burst:
    """Rows of pcap records, which begin at the same places in each row."""

    rows: NDArray[np.uint8]
    starts: Sequence[int]

    @property
    def frame_bytes(self) -> int:
        return self.rows.size - RECORD.size * len(self.rows) * len(self.starts)

    def send_to(self, mac: bytes) -> None:
        _fill(self.rows, [at + RECORD.size for at in self.starts], np.frombuffer(mac, np.uint8))


def ip_frame(protocol: int, payload: bytes, *, answers: bool = False, fragment: int = 0) -> bytes:
    header = struct.pack("!BxHHHBBxx", 0x45, 20 + len(payload), 1, fragment, 64, protocol)
    addresses = _SERVER + _CLIENT if answers else _CLIENT + _SERVER
    return (_LINK_HEADER + header + addresses + payload).ljust(60, b"\0")


def datagram(port: int, payload: bytes) -> bytes:
    return struct.pack("!HHHxx", _CLIENT_PORT, port, 8 + len(payload)) + payload


class Dialogue:
    """The frames of one TCP connection. Each side goes on where it left off."""

    def __init__(self, port: int) -> None:
        self._ports = _CLIENT_PORT, port
        self._sent = [0, 0]

    def handshake(self) -> list[bytes]:
        return [self._frame(0, -1, SYN), self._frame(1, -1, SYN | ACK), self._frame(0, 0, ACK)]

    def ask(self, payload: bytes) -> bytes:
        return self._send(0, payload)

    def answer(self, payload: bytes) -> bytes:
        return self._send(1, payload)

    def ask_early(self, ahead: int, payload: bytes) -> bytes:
        return self._frame(0, self._sent[0] + ahead, ACK, payload)

    def _send(self, side: int, payload: bytes) -> bytes:
        self._sent[side] += len(payload)
        return self._frame(side, self._sent[side] - len(payload), ACK, payload)

    def _frame(self, side: int, offset: int, flags: int, payload: bytes = b"") -> bytes:
        ports = self._ports[side], self._ports[1 - side]
        acknowledged = _FIRST_SEQUENCE + self._sent[1 - side] if flags & ACK else 0
        numbers = _FIRST_SEQUENCE + offset, acknowledged
        header = struct.pack("!HHIIBBH4x", *ports, *numbers, 0x50, flags, 0xFFFF)
        return ip_frame(TCP, header + payload, answers=bool(side))


def repeat(turns: Iterable[Turn], first_client: str, clients: int) -> Iterator[Burst]:
    """All clients take a turn before any takes the next."""
    first = int(IPv4Address(first_client))
    for turn in turns:
        records = [RECORD.pack(0, 0, len(frame), len(frame)) + frame for frame in turn]
        *starts, size = itertools.accumulate(map(len, records), initial=0)
        row = np.frombuffer(b"".join(records), np.uint8)
        places = [
            start + RECORD.size + frame.index(_CLIENT, _SOURCE_AT)
            for start, frame in zip(starts, turn, strict=True)
        ]
        at_once = max(1, _BURST_BYTES // size)
        for done in range(0, clients, at_once):
            addresses = np.arange(first + done, first + min(done + at_once, clients), dtype=">u4")
            rows = np.tile(row, (len(addresses), 1))
            _fill(rows, places, addresses.view(np.uint8).reshape(-1, 1, 4))
            yield Burst(rows, starts)


def read_bursts(capture: Path, most_bytes: int) -> list[Burst]:
    """The start of a pcap file that Weir or a benchmark wrote."""
    data = np.fromfile(capture, np.uint8, most_bytes, offset=len(FILE_HEADER))
    bursts, starts, first = [], [], 0
    for start, end in record_spans(data.data):
        starts.append(start - first)
        if end == len(data) or first + _BURST_BYTES <= end:
            bursts.append(Burst(data[np.newaxis, first:end], starts))
            starts, first = [], end
    return bursts


def interleave(*sources: Sequence[Burst]) -> Iterator[Burst]:
    """Spreads each source evenly over the whole."""

    def by_progress(bursts: Sequence[Burst]) -> Iterator[tuple[float, Burst]]:
        ends = list(itertools.accumulate(burst.frame_bytes for burst in bursts))
        return zip((end / ends[-1] for end in ends), bursts, strict=True)

    merged = heapq.merge(*map(by_progress, sources), key=lambda pair: pair[0])
    return (burst for _, burst in merged)


def write_bursts(path: Path, bursts: Iterable[Burst], delay_seconds: int = 0) -> Path:
    start, sent = (START_SECONDS + delay_seconds) * 10**6, 0
    with path.open("wb", buffering=1 << 20) as file:
        file.write(FILE_HEADER)
        for burst in bursts:
            time = divmod(start + sent // _BYTES_IN_A_MICROSECOND, 10**6)
            _fill(burst.rows, burst.starts, np.array(time, "<u4").view(np.uint8))
            file.write(burst.rows.data)
            sent += burst.frame_bytes
    return path


def _fill(rows: NDArray[np.uint8], places: Sequence[int], value: NDArray[np.uint8]) -> None:
    rows[:, np.add.outer(places, np.arange(value.shape[-1]))] = value

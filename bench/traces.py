"""Synthetic captures of TCP flows, with the properties that the sweeps vary."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench import pcap

HEADER_BYTES = 54
LATE_BY = 3
"""A segment that is out of order comes this many segments late."""

_CHUNK_BYTES = 32 << 20
_SYN, _PUSH, _ACK = 0x02, 0x08, 0x10
_CLIENTS, _SERVERS = 0x0A000001, 0xC6120001
_SERVER_PORT = 9100

_RECORD = np.dtype(
    [
        *((name, "<u4") for name in ("seconds", "microseconds", "stored", "length")),
        ("macs", "S12"),
        *((name, ">u2") for name in ("type", "version", "ip_length", "id", "fragment")),
        *((name, ">u2") for name in ("ttl_and_protocol", "ip_checksum")),
        *((name, ">u4") for name in ("source", "destination")),
        *((name, ">u2") for name in ("source_port", "destination_port")),
        *((name, ">u4") for name in ("sequence", "acknowledgement")),
        *((name, ">u2") for name in ("flags", "window", "checksum", "urgent")),
    ]
)

Numbers = NDArray[np.int64]
Rows = NDArray[np.uint8]


@dataclass(frozen=True)
class Trace:
    """All flows are open at once. Each in turn sends a burst, which its peer acknowledges.

    Half of them upload and half download. Checksums are left 0.
    """

    payload: bytes
    """Each flow sends a stretch of this."""
    flows: int = 1000
    segments: int = 200_000
    frame_bytes: int = 1514
    burst: int = 4
    out_of_order: float = 0
    hostile_payload: bytes = b""
    hostile: float = 0
    """The share of flows that send `hostile_payload` instead."""
    handshakes: bool = True
    first_flow: int = 0
    """Captures that meet the same running engine need flows of their own."""

    @property
    def segment_bytes(self) -> int:
        return self.frame_bytes - HEADER_BYTES


def write_trace(trace: Trace, path: Path) -> Path:
    sent = 0
    with path.open("wb") as file:
        file.write(pcap.FILE_HEADER)
        for frames in _frames(trace):
            for place, rows in enumerate(frames):
                times = sent + place + len(frames) * np.arange(len(rows))
                stamps = np.stack([pcap.START_SECONDS + times // 10**6, times % 10**6], axis=1)
                rows[:, :8] = stamps.astype("<u4").view(np.uint8)
            sent += len(frames) * len(frames[0])
            file.write(np.hstack(frames).data)
    return path


def write_empty_trace(path: Path) -> Path:
    """It has one frame, since Suricata refuses a capture without any."""
    path.write_bytes(pcap.FILE_HEADER + pcap.RECORD.pack(pcap.START_SECONDS, 0, 60, 60) + bytes(60))
    return path


def _frames(trace: Trace) -> Iterator[list[Rows]]:
    """Yields the turns of many flows at once: row N of every array belongs to one turn."""
    random = np.random.default_rng(0)
    order = trace.first_flow + random.permutation(trace.flows)
    if trace.handshakes:
        yield [
            _headers(order, np.asarray(True), 0, 0, _SYN),
            _headers(order, np.asarray(False), 0, 1, _SYN | _ACK),
            _headers(order, np.asarray(True), 1, 1, _ACK),
        ]
    bursts = trace.segments // trace.burst
    at_once = max(1, _CHUNK_BYTES // (trace.burst * trace.frame_bytes))
    for first in range(0, bursts, at_once):
        turns = np.arange(first, min(first + at_once, bursts))
        yield _bursts(trace, order[turns % trace.flows], turns // trace.flows, random)


def _bursts(
    trace: Trace, flows: Numbers, rounds: Numbers, random: np.random.Generator
) -> list[Rows]:
    size, group = trace.segment_bytes, LATE_BY + 1
    uploads = flows % 2 == 0
    is_late = random.random((trace.burst // group + 1, len(flows))) < trace.out_of_order * group
    is_late[-1] = False
    frames = []
    for place in range(trace.burst):
        shift = is_late[place // group] * (-LATE_BY if place % group == LATE_BY else 1)
        position = (rounds * trace.burst + place + shift) * size
        headers = _headers(flows, uploads, 1 + position, 1, _PUSH | _ACK, size)
        frames.append(np.hstack([headers, _payloads(trace, flows, position)]))
    return [*frames, _headers(flows, ~uploads, 1, 1 + (rounds + 1) * trace.burst * size, _ACK)]


def _payloads(trace: Trace, flows: Numbers, position: Numbers) -> Rows:
    def cut(text: bytes, chosen: NDArray[np.bool_] | slice) -> Rows:
        looped = np.frombuffer(text + text[: trace.segment_bytes], np.uint8)
        windows = np.lib.stride_tricks.sliding_window_view(looped, trace.segment_bytes)
        rows: Rows = windows[(flows[chosen] * 1_000_003 + position[chosen]) % len(text)]
        return rows

    rows = cut(trace.payload, slice(None))
    if trace.hostile:
        is_hostile = flows - trace.first_flow < trace.hostile * trace.flows
        rows[is_hostile] = cut(trace.hostile_payload, is_hostile)
    return rows


def _headers(
    flows: Numbers,
    from_client: NDArray[np.bool_],
    sequence: Numbers | int,
    acknowledgement: Numbers | int,
    flags: int,
    payload_bytes: int = 0,
) -> Rows:
    clients, servers = _CLIENTS + flows, _SERVERS + flows % 251
    client_ports = 40_000 + flows % 20_011
    records = np.zeros(len(flows), _RECORD)
    for name, value in {
        "stored": HEADER_BYTES + payload_bytes,
        "length": HEADER_BYTES + payload_bytes,
        "type": 0x0800,
        "version": 0x4500,
        "ip_length": 40 + payload_bytes,
        "ttl_and_protocol": 0x4006,
        "source": np.where(from_client, clients, servers),
        "destination": np.where(from_client, servers, clients),
        "source_port": np.where(from_client, client_ports, _SERVER_PORT),
        "destination_port": np.where(from_client, _SERVER_PORT, client_ports),
        "sequence": 1_000_000 + sequence,
        "acknowledgement": 1_000_000 + acknowledgement if flags & _ACK else 0,
        "flags": 0x5000 | flags,
        "window": 0xFFFF,
    }.items():
        records[name] = value
    records["macs"] = b"\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02"
    return records.view(np.uint8).reshape(len(flows), -1)

"""A capture that is fed at a steady rate through Weir, inline between two of DPDK's pcap devices.

They cost little and need no third core, so the NIC and the host each have one.
"""

import fcntl
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import pcap, wire

HOSTILE_MAC = bytes.fromhex("02bad0bad0ba")
"""Frames to it are left out of a delivery."""

_PIECE_BYTES = 128 << 10
_PIPE_BYTES = 1 << 20
_LONGEST_CATCHING_UP = 0.005
_QUIET_SECONDS = 0.5
_NANOSECOND_MAGIC = bytes.fromhex("4d3cb2a1")


@dataclass(frozen=True)
class Delivery:
    frames: int
    frame_bytes: int
    seconds: float
    refused: int
    """Suspects of any sender that the host could not take."""

    @property
    def gigabits(self) -> float:
        return 8e-9 * self.frame_bytes / self.seconds


def deliver(bundle: Path, capture: Path, seconds: float, folder: Path) -> Delivery:
    """Spreads the capture over that time, or longer if the NIC does not keep up."""
    pipe, out = folder / "feed", folder / "delivered.pcap"
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    ports = f"net_pcap0,rx_pcap={pipe}", f"net_pcap1,tx_pcap={out}"
    with ThreadPoolExecutor(1) as thread:
        feeding = thread.submit(_feed, capture, pipe, seconds)
        try:
            with wire.weir(bundle, folder, ports=ports):
                feeding.result()
                size = -1
                while size != (size := out.stat().st_size):
                    time.sleep(_QUIET_SECONDS)
        finally:
            # If Weir did not start, the feeder still waits for a reader.
            os.close(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK))
    refused = json.loads((folder / "stats.json").read_text())["nic"]["host_overloaded"]
    delivered = out.read_bytes()
    out.unlink()
    return Delivery(*_innocent_part(delivered), refused)


def _feed(capture: Path, pipe: Path, seconds: float) -> None:
    pause = seconds * _PIECE_BYTES / capture.stat().st_size
    with capture.open("rb") as source, pipe.open("wb") as sink:
        fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        due = 0.0
        while sent := os.splice(source.fileno(), sink.fileno(), _PIECE_BYTES):
            now = time.monotonic()
            due = max(due, now - _LONGEST_CATCHING_UP) + pause * sent / _PIECE_BYTES
            time.sleep(max(0, due - now))


def _innocent_part(capture: bytes) -> tuple[int, int, float]:
    tick = 1e-9 if capture.startswith(_NANOSECOND_MAGIC) else 1e-6
    records = memoryview(capture)[len(pcap.FILE_HEADER) :]
    mac_at, mac_end = pcap.RECORD.size, pcap.RECORD.size + len(HOSTILE_MAC)
    spans = [
        (start, end)
        for start, end in pcap.record_spans(records)
        if records[start + mac_at : start + mac_end] != HOSTILE_MAC
    ]
    first, last = (pcap.RECORD.unpack_from(records, start) for start in (0, spans[-1][0]))
    seconds = last[0] - first[0] + (last[1] - first[1]) * tick
    size = sum(end - start - pcap.RECORD.size for start, end in spans)
    return len(spans), size, max(seconds, tick)

"""What innocent traffic keeps of its rate when a tenth of the bytes are hostile."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import contents, floods, pcap, wire
from bench.bursts import Burst, interleave, read_bursts, write_bursts
from bench.tables import print_heading, print_row
from bench.traces import Trace, write_trace
from bench.weir import Weir
from dfa_compiler.model import Rule

_INNOCENT_BYTES = 340 * 10**6
_HOSTILE_SHARE = 0.1
_HOSTILE_MAC = bytes.fromhex("02bad0bad0ba")
_ATTACK_FLOWS = 400
_QUIET_SECONDS = 0.5
_NANOSECOND_MAGIC = bytes.fromhex("4d3cb2a1")


@dataclass(frozen=True)
class _Delivery:
    """Of the innocent frames."""

    frames: int
    bytes_a_second: float


def report_rate_kept(
    weir: Weir, rules: Sequence[Rule], real: Path, folder: Path, rounds: int
) -> None:
    """`weir` has the floods' rules, and `real` is a pcap file that it wrote."""
    innocent = read_bursts(real, _INNOCENT_BYTES)
    alone = write_bursts(folder / "alone.pcap", innocent)
    size = sum(it.frame_bytes for it in innocent) * _HOSTILE_SHARE / (1 - _HOSTILE_SHARE)
    print_heading(
        f"{_HOSTILE_SHARE:.0%} of the bytes",
        "Share of the frames",
        "Capture: rate kept",
        "Ports: rate kept",
        "Ports: innocent frames lost",
    )
    for name, hostile in _hostile_traffic(rules, size, folder):
        for burst in hostile:
            burst.send_to(_HOSTILE_MAC)
        mixed = write_bursts(folder / "mixed.pcap", interleave(innocent, hostile))
        # Round by round, since a machine's speed drifts.
        runs = [(weir.count(alone), weir.count(mixed)) for _ in range(rounds)]
        lives = [[_deliver(weir, each, folder) for each in (alone, mixed)] for _ in range(rounds)]
        calm_frames, all_frames = (run.stats["packets"] for run in runs[0])
        on_a_core = statistics.median(a.busy_seconds / b.busy_seconds for a, b in runs)
        on_ports = statistics.median(b.bytes_a_second / a.bytes_a_second for a, b in lives)
        lost = statistics.median(max(0, 1 - b.frames / a.frames) for a, b in lives)
        shares = 1 - calm_frames / all_frames, on_a_core, on_ports
        print_row(name, *(f"{share:.0%}" for share in shares), f"{lost:.1%}")


def _hostile_traffic(
    rules: Sequence[Rule], size: float, folder: Path
) -> Iterator[tuple[str, list[Burst]]]:
    for flood in floods.ALL:
        yield flood.name, list(flood.bursts(max(1, round(size / flood.bytes_for_a_client))))
    attacks = Trace(contents.attacks(rules), _ATTACK_FLOWS, round(size / Trace.frame_bytes))
    path = write_trace(attacks, folder / "attacks.pcap")
    yield "Flows of attacks", read_bursts(path, path.stat().st_size)


def _deliver(weir: Weir, capture: Path, folder: Path) -> _Delivery:
    """Inline between two of DPDK's pcap devices, which feed the NIC as fast as it reads."""
    out = folder / "delivered.pcap"
    ports = f"net_pcap0,rx_pcap={capture}", f"net_pcap1,tx_pcap={out}"
    with wire.weir(weir.bundle, folder, ports=ports):
        size = -1
        while size != (size := out.stat().st_size):
            time.sleep(_QUIET_SECONDS)
    delivered = out.read_bytes()
    out.unlink()
    return _innocent_part(delivered)


def _innocent_part(capture: bytes) -> _Delivery:
    tick = 1e-9 if capture.startswith(_NANOSECOND_MAGIC) else 1e-6
    records = memoryview(capture)[len(pcap.FILE_HEADER) :]
    mac_at, mac_end = pcap.RECORD.size, pcap.RECORD.size + len(_HOSTILE_MAC)
    spans = [
        (start, end)
        for start, end in pcap.record_spans(records)
        if records[start + mac_at : start + mac_end] != _HOSTILE_MAC
    ]
    first, last = (pcap.RECORD.unpack_from(records, start) for start in (0, spans[-1][0]))
    seconds = last[0] - first[0] + (last[1] - first[1]) * tick
    size = sum(end - start - pcap.RECORD.size for start, end in spans)
    return _Delivery(len(spans), size / max(seconds, tick))

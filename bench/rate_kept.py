"""What innocent traffic keeps of its rate when a tenth of the bytes are hostile."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import contents, floods
from bench.bursts import Burst, interleave, read_bursts, write_bursts
from bench.paced import HOSTILE_MAC, Delivery, deliver
from bench.tables import print_heading, print_row
from bench.traces import Trace, write_trace
from bench.weir import Weir
from dfa_compiler.model import Rule

_INNOCENT_BYTES = 340 * 10**6
_HOSTILE_SHARE = 0.1
_ATTACK_FLOWS = 400
_SLOWING = 1.15


def report_rate_kept(
    weir: Weir, rules: Sequence[Rule], real: Path, folder: Path, rounds: int
) -> None:
    """`weir` has the floods' rules, and `real` is a pcap file that it wrote."""
    innocent = read_bursts(real, _INNOCENT_BYTES)
    alone = write_bursts(folder / "alone.pcap", innocent)
    size = sum(it.frame_bytes for it in innocent) * _HOSTILE_SHARE / (1 - _HOSTILE_SHARE)
    calm = _fastest_without_loss(weir, alone, folder)
    print(f"\nAlone, the innocent traffic crosses the ports whole at {calm.gigabits:.2f} Gbit/s.")
    print_heading(
        f"{_HOSTILE_SHARE:.0%} of the bytes",
        "Share of the frames",
        "Capture: rate kept",
        "Ports: rate kept",
        "Ports: innocent frames lost",
    )
    for name, hostile in _hostile_traffic(rules, size, folder):
        for burst in hostile:
            burst.send_to(HOSTILE_MAC)
        mixed = write_bursts(folder / "mixed.pcap", interleave(innocent, hostile))
        # Round by round, since a machine's speed drifts.
        runs = [(weir.count(alone), weir.count(mixed)) for _ in range(rounds)]
        lives = [deliver(weir.bundle, mixed, calm.seconds, folder) for _ in range(rounds)]
        calm_frames, all_frames = (run.stats["packets"] for run in runs[0])
        on_a_core = statistics.median(a.busy_seconds / b.busy_seconds for a, b in runs)
        on_ports = statistics.median(live.gigabits for live in lives) / calm.gigabits
        lost = max(0, 1 - statistics.median(live.frames for live in lives) / calm.frames)
        shares = 1 - calm_frames / all_frames, on_a_core, on_ports
        print_row(name, *(f"{share:.0%}" for share in shares), f"{lost:.1%}")


def _fastest_without_loss(weir: Weir, capture: Path, folder: Path) -> Delivery:
    delivery = deliver(weir.bundle, capture, 0, folder)
    while delivery.refused:
        delivery = deliver(weir.bundle, capture, delivery.seconds * _SLOWING, folder)
    return delivery


def _hostile_traffic(
    rules: Sequence[Rule], size: float, folder: Path
) -> Iterator[tuple[str, list[Burst]]]:
    for flood in floods.ALL:
        yield flood.name, list(flood.bursts(max(1, round(size / flood.bytes_for_a_client))))
    attacks = Trace(contents.attacks(rules), _ATTACK_FLOWS, round(size / Trace.frame_bytes))
    path = write_trace(attacks, folder / "attacks.pcap")
    yield "Flows of attacks", read_bursts(path, path.stat().st_size)

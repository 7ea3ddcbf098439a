"""What innocent traffic keeps of its rate when a tenth of the bytes are hostile."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import contents, floods
from bench.bursts import Burst, interleave, read_bursts, write_bursts
from bench.paced import HOSTILE_MAC, deliver
from bench.tables import print_heading, print_row
from bench.traces import Trace, write_trace
from bench.weir import Weir
from dfa_compiler.model import Rule

_INNOCENT_BYTES = 680 * 10**6
_HOSTILE_SHARE = 0.1
_ATTACK_FLOWS = 400


def report_rate_kept(
    weir: Weir, rules: Sequence[Rule], real: Path, folder: Path, rounds: int
) -> None:
    """`weir` has the floods' rules, and `real` is a pcap file that it wrote."""
    innocent = read_bursts(real, _INNOCENT_BYTES)
    alone = write_bursts(folder / "alone.pcap", innocent)
    size = sum(it.frame_bytes for it in innocent) * _HOSTILE_SHARE / (1 - _HOSTILE_SHARE)
    peaks = [deliver(weir.bundle, alone, 0, folder) for _ in range(rounds)]
    peak = statistics.median(each.gigabits for each in peaks)
    at_half = 2 * statistics.median(each.seconds for each in peaks)
    whole = deliver(weir.bundle, alone, at_half, folder)
    print(f"\nAlone, the innocent traffic crosses the ports at {peak:.2f} Gbit/s.")
    print(f"At half of that rate, {whole.refused} of its frames find the host overloaded.")
    print_heading(
        f"{_HOSTILE_SHARE:.0%} of the bytes",
        "Share of the frames",
        "Ports: rate kept",
        "Innocent frames lost",
        "Lost at half speed",
        "Capture: rate kept",
    )
    for name, hostile in _hostile_traffic(rules, size, folder):
        for burst in hostile:
            burst.send_to(HOSTILE_MAC)
        mixed = write_bursts(folder / "mixed.pcap", interleave(innocent, hostile))
        # Round by round, since a machine's speed drifts.
        runs = [(weir.count(alone), weir.count(mixed)) for _ in range(rounds)]
        on_a_core = statistics.median(a.busy_seconds / b.busy_seconds for a, b in runs)
        lives = [
            [deliver(weir.bundle, capture, 0, folder) for capture in (alone, mixed)]
            for _ in range(rounds)
        ]
        on_ports = [b.gigabits / a.gigabits for a, b in lives]
        arrived = (
            statistics.median(flooded.frames for _, flooded in lives),
            deliver(weir.bundle, mixed, at_half, folder).frames,
        )
        calm_frames, all_frames = (run.stats["packets"] for run in runs[0])
        print_row(
            name,
            f"{1 - calm_frames / all_frames:.0%}",
            f"{statistics.median(on_ports):.0%} ({min(on_ports):.0%} to {max(on_ports):.0%})",
            *(f"{max(0, 1 - frames / whole.frames):.1%}" for frames in arrived),
            f"{on_a_core:.0%}",
        )


def _hostile_traffic(
    rules: Sequence[Rule], size: float, folder: Path
) -> Iterator[tuple[str, list[Burst]]]:
    for flood in floods.ALL:
        yield flood.name, list(flood.bursts(max(1, round(size / flood.bytes_for_a_client))))
    attacks = Trace(contents.attacks(rules), _ATTACK_FLOWS, round(size / Trace.frame_bytes))
    path = write_trace(attacks, folder / "attacks.pcap")
    yield "Flows of attacks", read_bursts(path, path.stat().st_size)

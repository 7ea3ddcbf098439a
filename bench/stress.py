"""The hard cases: near misses, small packets, many flows, reordering, and two workers."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import contents
from bench.contest import Contest
from bench.measurement import Measurement, median_seconds
from bench.traces import Trace, write_trace
from dfa_compiler.model import Rule

Runner = Callable[[], Measurement]


def report_stress(contest: Contest, rules: Sequence[Rule], capture: Path) -> None:
    # Shorter captures drown in how much two starts differ.
    plain = Trace(contents.random_bytes(), flows=4000, segments=800_000)
    print("\nHard cases")
    for name, trace in {
        "Near misses": replace(plain, payload=contents.near_misses(rules), segments=200_000),
        "64-byte packets, 100,000 flows": replace(
            plain, flows=100_000, segments=2_000_000, frame_bytes=64
        ),
    }.items():
        result = contest.on_trace(trace)
        ratio = f", {result.speed_up:.2f}x Suricata" if result.speed_up else ""
        print(f"{name}: {result.gigabits(result.weir):.2f} Gbit/s{ratio}")

    # Without handshakes the two captures differ in nothing but their addresses.
    few = replace(plain, flows=1000, segments=4_000_000, frame_bytes=300, burst=1, handshakes=False)
    pairs = {
        "1,000,000 flows against 1,000": (replace(few, flows=1_000_000), few),
        "5% of segments out of order, against none": (replace(plain, out_of_order=0.05), plain),
        "10% of bytes hostile, against none": (
            replace(plain, hostile=0.1, hostile_payload=contents.attacks(rules)),
            plain,
        ),
    }
    for name, (hard, easy) in pairs.items():
        runners = _runner(contest, hard, "hard.pcap"), _runner(contest, easy, "easy.pcap")
        print(f"{name}: {_rate_ratio(*runners, contest.rounds):.0%} of the rate")

    # A capture's few heavy pairs of hosts may fall unevenly. Many equal flows do not.
    even = write_trace(plain, contest.folder / "easy.pcap")
    for name, path in {"the capture": capture, "equal flows": even}.items():
        two, one = (partial(contest.weir.measure, path, "--workers", count) for count in "21")
        gain = _rate_ratio(two, one, contest.rounds, wall=True)
        print(f"Two workers against one, on {name}: {gain:.2f}x")


def _runner(contest: Contest, trace: Trace, name: str) -> Runner:
    capture = write_trace(trace, contest.folder / name)
    return lambda: contest.weir.measure(capture, "--midstream")


def _rate_ratio(run: Runner, reference: Runner, rounds: int, *, wall: bool = False) -> float:
    """Round by round, since a machine's speed drifts."""

    def seconds(runner: Runner) -> float:
        return median_seconds([runner()], wall=wall)

    return statistics.median(seconds(reference) / seconds(run) for _ in range(rounds))

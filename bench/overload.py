"""Floods at full size, what they cost innocent traffic, and how the costs grow with the input."""

import json
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench import floods
from bench.bursts import Burst, interleave, read_bursts, write_bursts
from bench.processes import Usage, run_measured
from bench.weir import PROGRAM

_MB = 10**6
_CAPS = ("prlimit", f"--data={5 << 30}", "--cpu=120")
# Pools are reported once a bound is given. This one is the default.
_DEFAULT_BOUNDS = ("--fragment-mib=64",)
_INNOCENT_BYTES = 170 * _MB
_HOSTILE_SHARE = 0.1

# So many clients take ten times the flow table, about twice a pool, or send a million frames.
_CLIENTS = (
    (floods.SYNS, 10 * 1_966_080),
    (floods.WIDE_DISORDER, 262_144),
    (floods.DEEP_DISORDER, 1_050),
    (floods.FRAGMENTS, 1_000_000),
    (floods.BOMBS, 100_000),
    (floods.UNFINISHED, 15_000),
    (floods.UNDECIDED, 170_000),
    (floods.BACKTRACKING, 10_000),
    (floods.CANDIDATES, 10_000),
    (floods.ALERTS, 10_000),
)


@dataclass(frozen=True)
class _Run:
    stats: Mapping[str, Any]
    usage: Usage

    @property
    def seconds(self) -> float:
        return self.usage.cpu_seconds

    @property
    def attacks_caught(self) -> int:
        return sum(it["count"] for it in self.stats["alerts"] if it["sid"] in floods.ATTACK_SIDS)


class _Weir:
    """With the floods' rules beside the given ones, and under caps on memory and time."""

    def __init__(self, rules: Path, folder: Path) -> None:
        folder.mkdir()
        self.folder, self._bundle = folder, folder / "bundle"
        (folder / "floods.rules").write_text(floods.RULES)
        sources = rules, folder / "floods.rules"
        self.compiling = run_measured([PROGRAM, "compile", "-S", *sources, "-o", self._bundle])

    def run(self, capture: Path, *flags: str | Path) -> _Run:
        """Its CPU time leaves out starting."""
        files: list[str | Path] = ["-S", self._bundle, "-r", capture, "-l", self.folder]
        usage = run_measured([*_CAPS, PROGRAM, "run", *files, "-k", "none", *flags])
        stats = json.loads((self.folder / "stats.json").read_text())
        return _Run(stats, replace(usage, cpu_seconds=sum(stats["cpu_seconds"].values())))


def report_overload(
    rules: Path, tenth_of_rules: Path, capture: Path, folder: Path, rounds: int
) -> None:
    """Prints the tables of docs/overload.md."""
    weir = _Weir(rules, folder / "overload")
    # Written anew as pcap, so that it can be cut.
    real = weir.folder / "real.pcap"
    weir.run(capture, "-w", real)

    _heading("Input", "Frames", "CPU, s", "Gbit/s", "Peak, MB", "Outcome", "Attacks caught")
    for flood, clients in _CLIENTS:
        _report_flood(weir, flood, clients)
    _report_growth(weir, _Weir(tenth_of_rules, folder / "tenth"), real, rounds)

    _heading(f"{_HOSTILE_SHARE:.0%} of the bytes", "Share of the frames", "Rate kept")
    innocent = read_bursts(real, _INNOCENT_BYTES)
    alone = write_bursts(weir.folder / "alone.pcap", innocent)
    for flood, _ in _CLIENTS:
        _report_rate_kept(weir, flood, innocent, alone, rounds)


def _heading(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def _row(name: str, run: _Run, outcome: str, caught: str = "") -> None:
    frames = rate = ""
    if run.stats:
        frames, rate = f"{run.stats['packets']:,}", f"{run.stats['bytes'] * 8e-9 / run.seconds:.2f}"
    peak = f"{run.usage.peak_bytes // _MB:,}"
    cells = name, frames, f"{run.seconds:.1f}", rate, peak, outcome, caught
    print(f"| {' | '.join(cells)} |", flush=True)


def _report_flood(weir: _Weir, flood: floods.Flood, clients: int) -> None:
    capture = write_bursts(weir.folder / "flood.pcap", flood.among_bystanders(clients))
    runs = [weir.run(capture, *_DEFAULT_BOUNDS, mode) for mode in ("--no-ips", "--ips")]
    capture.unlink()
    slower = max(runs, key=lambda run: run.seconds)
    outcome = f"`{flood.counter}` {flood.count_in(slower.stats):,}"
    if flood.pool:
        pool = slower.stats["pools"][flood.pool]
        outcome += f"; `{flood.pool}` {pool.get('peak', pool['used']) / pool['size']:.0%} full"
    caught = sum(run.attacks_caught for run in runs)
    attacks = len(runs) * len(floods.ATTACK_SIDS) * floods.BYSTANDERS
    _row(flood.name, slower, outcome, f"{caught} of {attacks}")


def _report_rate_kept(
    weir: _Weir, flood: floods.Flood, innocent: Sequence[Burst], alone: Path, rounds: int
) -> None:
    hostile_bytes = sum(it.frame_bytes for it in innocent) * _HOSTILE_SHARE / (1 - _HOSTILE_SHARE)
    hostile = list(flood.bursts(max(1, round(hostile_bytes / flood.bytes_for_a_client))))
    mixed = write_bursts(weir.folder / "flood.pcap", interleave(innocent, hostile))
    # Round by round, since a machine's speed drifts.
    pairs = [(weir.run(alone), weir.run(mixed)) for _ in range(rounds)]
    kept = statistics.median(calm.seconds / flooded.seconds for calm, flooded in pairs)
    calm_frames, all_frames = (run.stats["packets"] for run in pairs[0])
    print(f"| {flood.name} | {1 - calm_frames / all_frames:.0%} | {kept:.0%} |", flush=True)


def _report_growth(weir: _Weir, with_tenth: _Weir, whole: Path, rounds: int) -> None:
    def median(engine: _Weir, capture: Path) -> _Run:
        runs = (engine.run(capture) for _ in range(rounds))
        return sorted(runs, key=lambda run: run.seconds)[rounds // 2]

    def compare(name: str, large: _Run, small: _Run, of_what: str) -> None:
        time = f"{large.seconds / small.seconds:.1f}x the time"
        memory = f"{large.usage.peak_bytes / small.usage.peak_bytes:.2f}x the memory"
        _row(name, large, f"{time} and {memory} of {of_what}")

    start = weir.folder / "start.pcap"
    with whole.open("rb") as file:
        start.write_bytes(file.read(whole.stat().st_size // 10))

    fewer = "a tenth of the rules"
    compare("Compiling", _Run({}, weir.compiling), _Run({}, with_tenth.compiling), fewer)
    real = median(weir, whole)
    compare("Real traffic", real, median(with_tenth, whole), fewer)
    compare("Real traffic", real, median(weir, start), "its first tenth")

"""Floods at full size, and how the costs grow with the input."""

from pathlib import Path

from bench import floods
from bench.bursts import write_bursts
from bench.measurement import Measurement
from bench.tables import print_heading, print_row
from bench.weir import Weir

_MB = 10**6
_CAPS = ("prlimit", f"--data={5 << 30}", "--cpu=120")
# Pools are reported once a bound is given. This one is the default.
_DEFAULT_BOUNDS = ("--fragment-mib=64",)

# So many clients take ten times the flow table, about twice a pool, or send a million frames.
_CLIENTS = (
    (floods.SYNS, 10 * 1_966_080),
    (floods.WIDE_DISORDER, 262_144),
    (floods.DEEP_DISORDER, 1_050),
    (floods.FRAGMENTS, 1_000_000),
    (floods.BOMBS, 100_000),
    (floods.UNFINISHED, 15_000),
    (floods.UNDECIDED, 170_000),
    (floods.PURSUED, 170_000),
    (floods.BACKTRACKING, 10_000),
    (floods.CANDIDATES, 10_000),
    (floods.ALERTS, 10_000),
)


def weir_for_floods(rules: Path, folder: Path) -> Weir:
    """With the floods' rules beside the given ones, and under caps on memory and time."""
    (folder / "floods.rules").write_text(floods.RULES)
    return Weir([rules, folder / "floods.rules"], folder, _CAPS)


def report_overload(weir: Weir, with_tenth: Weir, real: Path, folder: Path, rounds: int) -> None:
    """`with_tenth` has a tenth of the rules, and `real` is a pcap file."""
    print_heading("Input", "Frames", "CPU, s", "Gbit/s", "Peak, MB", "Outcome", "Attacks caught")
    for flood, clients in _CLIENTS:
        _report_flood(weir, flood, clients, folder)
    _report_compiling(weir, with_tenth)
    _report_growth(weir, with_tenth, real, folder, rounds)


def _row(name: str, run: Measurement, outcome: str, caught: str = "") -> None:
    frames, rate = run.stats["packets"], run.stats["bytes"] * 8e-9 / run.busy_seconds
    figures = f"{frames:,}", f"{run.busy_seconds:.1f}", f"{rate:.2f}", f"{run.peak_bytes // _MB:,}"
    print_row(name, *figures, outcome, caught)


def _report_flood(weir: Weir, flood: floods.Flood, clients: int, folder: Path) -> None:
    capture = write_bursts(folder / "flood.pcap", flood.among_bystanders(clients))
    runs = [weir.count(capture, *_DEFAULT_BOUNDS, mode) for mode in ("--no-ips", "--ips")]
    capture.unlink()
    slower = max(runs, key=lambda run: run.busy_seconds)
    outcome = f"`{flood.counter}` {flood.count_in(slower.stats):,}"
    if flood.pool:
        pool = slower.stats["pools"][flood.pool]
        outcome += f"; `{flood.pool}` {pool.get('peak', pool['used']) / pool['size']:.0%} full"
    alerts = (each for run in runs for each in run.stats["alerts"])
    caught = sum(each["count"] for each in alerts if each["sid"] in floods.ATTACK_SIDS)
    attacks = len(runs) * len(floods.ATTACK_SIDS) * floods.BYSTANDERS
    _row(flood.name, slower, outcome, f"{caught} of {attacks}")


def _growth(time: float, memory: float, of_what: str = "a tenth of the rules") -> str:
    return f"{time:.1f}x the time and {memory:.2f}x the memory of {of_what}"


def _report_compiling(weir: Weir, with_tenth: Weir) -> None:
    large, small = weir.compiling, with_tenth.compiling
    growth = _growth(large.cpu_seconds / small.cpu_seconds, large.peak_bytes / small.peak_bytes)
    seconds, peak = f"{large.cpu_seconds:.1f}", f"{large.peak_bytes // _MB:,}"
    print_row("Compiling", "", seconds, "", peak, growth, "")


def _report_growth(weir: Weir, with_tenth: Weir, whole: Path, folder: Path, rounds: int) -> None:
    def median(engine: Weir, capture: Path) -> Measurement:
        runs = (engine.count(capture) for _ in range(rounds))
        return sorted(runs, key=lambda run: run.busy_seconds)[rounds // 2]

    def ratios(small: Measurement) -> tuple[float, float]:
        return real.busy_seconds / small.busy_seconds, real.peak_bytes / small.peak_bytes

    start = folder / "start.pcap"
    with whole.open("rb") as file:
        start.write_bytes(file.read(whole.stat().st_size // 10))

    real = median(weir, whole)
    _row("Real traffic", real, _growth(*ratios(median(with_tenth, whole))))
    _row("Real traffic", real, _growth(*ratios(median(weir, start)), "its first tenth"))

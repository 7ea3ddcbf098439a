"""`weir run` beside Suricata on one capture: time, share of the host, memory and alerts."""

import statistics
from pathlib import Path

from bench.contest import Contest, Result
from bench.measurement import median_seconds

_LINK_GIGABITS = (10, 40)


def report_whole_program(contest: Contest, capture: Path) -> None:
    result = contest.on_capture(capture)
    stats = result.weir[0].stats
    host_seconds = statistics.median(run.stats["cpu_seconds"]["host"] for run in result.weir)
    print(f"\nWhole program: {stats['packets']:,} packets, {stats['bytes']:,} bytes.")
    print("engine    starting s  inspecting s  Gbit/s  peak MB  (flow, sid)")
    engines = [("Weir", contest.weir.start_seconds, result.weir)]
    if contest.suricata:
        engines.append(("Suricata", contest.suricata.load_seconds, result.suricata))
    for name, start_seconds, runs in engines:
        print(
            f"{name:10}{start_seconds:10.2f}{median_seconds(runs):14.2f}"
            f"{result.gigabits(runs):8.2f}{runs[0].peak_bytes / 1e6:9.0f}{len(runs[0].alerts):13,}"
        )
    print(
        f"Weir compiled its bundle in {contest.weir.compiling.cpu_seconds:.2f} s. "
        f"The host matcher took {host_seconds:.2f} s "
        f"for {stats['host_packets'] / max(stats['packets'], 1):.1%} of "
        f"packets and {stats['host_bytes'] / max(stats['bytes'], 1):.1%} of bytes."
    )
    if contest.suricata:
        _report_ratios(contest, result, host_seconds)
    _report_cores(result, host_seconds)


def _report_ratios(contest: Contest, result: Result, host_seconds: float) -> None:
    assert contest.suricata
    ours, theirs = result.weir[0], result.suricata[0]
    load_seconds = contest.suricata.load_seconds
    print(
        f"Weir is {result.speed_up:.2f}x Suricata, and its host matcher takes "
        f"1/{median_seconds(result.suricata) / max(host_seconds, 1e-6):.1f} of Suricata's CPU.\n"
        f"Of Suricata's load time, compiling takes "
        f"1/{load_seconds / contest.weir.compiling.cpu_seconds:.1f} and starting "
        f"1/{load_seconds / contest.weir.start_seconds:.0f}. "
        f"Memory: {ours.peak_bytes / theirs.peak_bytes:.2f}x."
    )
    for name, only in (
        ("Suricata", theirs.alerts - ours.alerts),
        ("Weir", ours.alerts - theirs.alerts),
    ):
        sids = sorted({sid for sid, _, _ in only})
        print(f"Only in {name}: {len(only)} (flow, sid).", *sids[:20])


def _report_cores(result: Result, host_seconds: float) -> None:
    gigabits = 8e-9 * result.weir[0].stats["bytes"]
    seconds = {"without a card": median_seconds(result.weir), "with a card": host_seconds}
    if result.suricata:
        seconds["for Suricata"] = median_seconds(result.suricata)
    for link in _LINK_GIGABITS:
        cores = (f"{link * each / gigabits:.1f} {name}" for name, each in seconds.items())
        print(f"Estimated cores for {link} Gbit/s, without the ports' cost: {', '.join(cores)}.")

"""The loss-free rate and the latency of Weir and Suricata, inline on veth pairs. Needs root."""

import argparse
import contextlib
import itertools
import math
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from bench import contents, wire
from bench.contest import write_loaded_rules
from bench.inputs import default_rules
from bench.latency import FLOOD_MEGABITS, dns_query, flooding, latencies, plain_datagram
from bench.traces import Trace, write_trace
from dfa_compiler.rules import load_rules, read_sources

_NO_ENGINE = "One veth pair"
_TRIAL_SECONDS = 3
_HALVINGS = 6
_MOST_FRAMES_A_SECOND = 400_000
_MANY_FLOWS = 10_000

_first_flows = itertools.count(0, _MANY_FLOWS)


def loss_free_gigabits(port: str, flows: int, payload: bytes, folder: Path) -> float:
    """The highest rate that was really sent and arrived whole, in a binary search."""
    low, high, best = 0, _MOST_FRAMES_A_SECOND, 0.0
    for _ in range(_HALVINGS):
        rate = (low + high) // 2
        segments = _TRIAL_SECONDS * rate * 4 // 5
        trace = Trace(payload, flows, segments, first_flow=next(_first_flows))
        gigabits = _trial(port, write_trace(trace, folder / "trial.pcap"), rate)
        low, high = (rate, high) if gigabits else (low, rate)
        best = max(best, gigabits)
    return best


def _trial(port: str, capture: Path, rate: int) -> float:
    """Returns 0 if a frame was lost."""
    before = wire.frames_arrived()
    command = ["tcpreplay", "--preload-pcap", "--timer=nano", f"--pps={rate}", "--pps-multi=32"]
    report = subprocess.run(
        [*command, "-i", port, capture], check=True, capture_output=True, text=True
    ).stdout
    sent = re.search(r"Actual: (\d+) packets \((\d+) bytes\) sent in ([\d.]+) seconds", report)
    if not sent:
        raise subprocess.CalledProcessError(1, command, stderr=report.encode())
    arrived = -1
    while arrived != (arrived := wire.frames_arrived()):
        time.sleep(0.3)
    return 8e-9 * int(sent[2]) / float(sent[3]) if arrived - before >= int(sent[1]) else 0


def measure(rules: Path, folder: Path) -> None:
    engines: dict[str, contextlib.AbstractContextManager[None]] = {
        _NO_ENGINE: contextlib.nullcontext(),
        "Weir": wire.weir(rules, folder),
    }
    if shutil.which("suricata"):
        sources = read_sources([rules])
        loaded = write_loaded_rules(sources, load_rules(sources, {}).refused, folder)
        engines["Suricata"] = wire.suricata(loaded, folder)
    payload = contents.random_bytes()
    print(f"{'':14}Loss-free Gbit/s      Latency in us: median, 99th percentile")
    print(f"{'':14}many flows  one flow  plain datagram       DNS query")
    for name, engine in engines.items():
        port = "b" if name == _NO_ENGINE else "near"
        with engine:
            times = [latencies(port, frame_of) for frame_of in (plain_datagram, dns_query)]
            many, one = (
                loss_free_gigabits(port, flows, payload, folder) for flows in (_MANY_FLOWS, 1)
            )
        cuts = (statistics.quantiles(each, n=100) for each in times)
        print(f"{name:14}{many:10.2f}{one:10.2f}", *(f"{c[49]:8.0f}{c[98]:7.0f}" for c in cuts))
    measure_under_flood(rules, folder)


def measure_under_flood(rules: Path, folder: Path) -> None:
    print(f"\nA DNS query through Weir beside a flood of {FLOOD_MEGABITS} Mbit/s, in us:")
    with wire.weir(rules, folder):
        calm = latencies("near", dns_query)
        with flooding("near", folder):
            flooded = latencies("near", dns_query)
    for name, times in ("before", calm), ("during", flooded):
        cuts, lost = statistics.quantiles(times, n=100), times.count(math.inf)
        print(f"{name}: median {cuts[49]:.0f}, 99th percentile {cuts[98]:.0f}, {lost} lost")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.live", description=__doc__)
    parser.add_argument("--rules", type=Path, help="default: ET Open")
    options = wire.parse_inside(parser)
    with wire.workplace() as folder:
        measure(options.rules or default_rules(), folder)


if __name__ == "__main__":
    main()

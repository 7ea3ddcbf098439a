"""Measures the scan kernel beside Hyperscan, and the whole program beside Suricata and flooded."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from bench.contest import contest, write_loaded_rules
from bench.inputs import ROOT, default_capture, default_rules
from bench.kernel import report_kernel
from bench.overload import report_overload, weir_for_floods
from bench.rate_kept import report_rate_kept
from bench.stress import report_stress
from bench.sweeps import rule_count_sweep, traffic_sweeps
from bench.whole_program import report_whole_program
from dfa_compiler.model import CompileError
from dfa_compiler.rules import load_rules, read_sources

KERNEL_ROUNDS_FOR_EACH = 3
PARTS = ("kernel", "capture", "stress", "sweeps", "overload", "hostile")
_FLOODED_PARTS = {"overload", "hostile"}


def measure(
    parts: Collection[str], rules: Path, capture: Path, folder: Path, rounds: int, plot: Path
) -> None:
    sources = read_sources([rules])
    loaded = load_rules(sources, {})
    print(f"Rules: {len(loaded.rules):,} of {loaded.total:,} load, and both engines get those.")
    if "kernel" in parts:
        report_kernel(loaded.rules, capture, folder, rounds * KERNEL_ROUNDS_FOR_EACH)
    if _FLOODED_PARTS.intersection(parts):
        weir, real = weir_for_floods(rules, folder), folder / "real.pcap"
        # Written anew as pcap, so that it can be cut.
        weir.count(capture, "-w", real)
        if "overload" in parts:
            tenth = write_loaded_rules(sources, loaded.refused, folder, len(loaded.rules) // 10)
            report_overload(weir, weir_for_floods(tenth, folder), real, folder, rounds)
        if "hostile" in parts:
            report_rate_kept(weir, loaded.rules, real, folder, rounds)
    if set(parts) <= {"kernel", *_FLOODED_PARTS}:
        return

    peer_rules = write_loaded_rules(sources, loaded.refused, folder)
    with contest(rules, peer_rules, folder, rounds) as engines:
        print(f"\nTimes are CPU time, in medians of {rounds} rounds, with starting counted apart.")
        if not engines.suricata:
            print("Suricata is not installed, so Weir runs alone.")
        if "capture" in parts:
            report_whole_program(engines, capture)
        if "stress" in parts:
            report_stress(engines, loaded.rules, capture)
        if "sweeps" in parts:
            from bench.plots import draw_sweeps

            sweeps = [
                *traffic_sweeps(engines, loaded.rules),
                rule_count_sweep(engines, sources, loaded.refused, len(loaded.rules), capture),
            ]
            draw_sweeps(sweeps, plot)
            print(f"\nDrew {plot}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rules", type=Path, help="default: ET Open")
    parser.add_argument("--capture", type=Path, help="default: the mixed trace")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, default=ROOT / "build/sweeps.png")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rules = options.rules or default_rules()
            capture = options.capture or default_capture(folder)
            measure(options.parts, rules, capture, folder, options.rounds, options.plot)
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: {error.cmd[0]} failed. {os.fsdecode(error.stderr or b'')}".strip())
    except (CompileError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()

"""Measures the scan kernel beside Hyperscan, and the whole program beside Suricata."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from bench.inputs import default_capture, default_rules
from bench.kernel import report_kernel
from bench.suricata import suricata_command
from bench.whole_program import Command, report_whole_program
from dfa_compiler.model import CompileError
from dfa_compiler.rules import load_rules, read_sources

WEIR = Path(sysconfig.get_path("scripts"), "weir")
KERNEL_ROUNDS_FOR_EACH = 3


def measure(rules: Path, capture: Path, folder: Path, rounds: int) -> None:
    bundle = folder / "bundle"
    subprocess.run([WEIR, "compile", "-S", rules, "-o", bundle], check=True, capture_output=True)
    sources = read_sources([rules])
    loaded = load_rules(sources, {})
    print(f"Rules: {len(loaded.rules):,} of {loaded.total:,} load, and both engines get those.")

    report_kernel(loaded.rules, capture, folder, rounds * KERNEL_ROUNDS_FOR_EACH)
    commands: dict[str, Command] = {"Weir": [WEIR, "run", "-S", bundle]}
    if shutil.which("suricata"):
        commands["Suricata"] = suricata_command(sources, loaded.refused, folder)
    else:
        print("\nSuricata is not installed, so Weir runs alone.")
    report_whole_program(commands, capture, folder, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--rules", type=Path, help="default: ET Open")
    parser.add_argument("--capture", type=Path, help="default: the mixed trace")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rules = options.rules or default_rules()
            measure(rules, options.capture or default_capture(folder), folder, options.rounds)
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: {error.cmd[0]} failed. {os.fsdecode(error.stderr or b'')}".strip())
    except (CompileError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()

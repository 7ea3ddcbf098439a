"""Runs the fuzzing targets. docs/fuzzing.md describes them."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fuzz import coverage, running
from tests.fuzz.targets import PROPERTIES, TARGETS


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS | PROPERTIES)}")
    parser.add_argument("--build", type=Path, default=Path("build/fuzz"))
    parser.add_argument("--work", type=Path, default=Path("build/fuzzing"))
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--seconds", type=float, help="of CPU time for each target")
    job.add_argument("--runs", type=int, help="so many inputs for each, the same every time")
    job.add_argument("--coverage", action="store_true", help="needs a build for llvm-cov")
    arguments = parser.parse_args()
    known = TARGETS if arguments.seconds is None else TARGETS | PROPERTIES
    if unknown := set(arguments.targets) - set(known):
        parser.error(f"no such target: {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    arguments.targets = arguments.targets or list(known)
    return arguments


def main():
    arguments = _arguments()
    build, work = arguments.build.absolute(), arguments.work.absolute()

    def run(name):
        has_passed, covered = True, ""
        if arguments.coverage:
            reached, lines = coverage.measure(name, build, work)
            covered = f" {reached / lines:7.1%} of {lines:,} lines"
        elif arguments.runs is not None:
            has_passed = running.run_seeded(name, build, work, arguments.runs)
        else:
            has_passed = running.run_for(name, build, work, arguments.seconds)
        seconds, inputs = running.totals(name, work)
        print(f"{name:12} {seconds:6.0f} CPU seconds {inputs:12,} inputs{covered}", flush=True)
        return has_passed

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return not all(list(pool.map(run, arguments.targets)))


sys.exit(main())

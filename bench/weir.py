"""Weir as its users run it."""

import json
import statistics
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.measurement import Measurement, read_alerts
from bench.processes import Usage, run_measured
from bench.traces import write_empty_trace

PROGRAM = Path(sysconfig.get_path("scripts"), "weir")
_STARTS = 5


class Weir:
    """Compiles the rules once, and starts each run from their bundle."""

    def __init__(self, rules: Sequence[Path], folder: Path, caps: Sequence[str] = ()) -> None:
        """`caps` is a command that each run goes through."""
        self._caps = caps
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        self.bundle = self._folder / "bundle"
        self.compiling = run_measured([PROGRAM, "compile", "-S", *rules, "-o", self.bundle])

        empty = write_empty_trace(self._folder / "empty.pcap")
        starts = [self._run(empty) for _ in range(_STARTS)]
        self.start_seconds = statistics.median(start.cpu_seconds for start in starts)
        self._start_wall_seconds = statistics.median(start.wall_seconds for start in starts)

    def measure(self, capture: Path, *flags: str) -> Measurement:
        return replace(self.count(capture, *flags), alerts=read_alerts(self._folder))

    def count(self, capture: Path, *flags: str | Path) -> Measurement:
        """Leaves the alerts unread, of which a flood has a million."""
        usage = self._run(capture, *flags)
        return Measurement(
            usage.cpu_seconds - self.start_seconds,
            usage.wall_seconds - self._start_wall_seconds,
            usage.peak_bytes,
            frozenset(),
            json.loads((self._folder / "stats.json").read_text()),
        )

    def _run(self, capture: Path, *flags: str | Path) -> Usage:
        files: list[str | Path] = ["-S", self.bundle, "-r", capture, "-l", self._folder]
        return run_measured([*self._caps, PROGRAM, "run", *files, "-k", "none", *flags])

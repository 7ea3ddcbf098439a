"""The CPU time and memory of other processes."""

import contextlib
import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_SAMPLE_SECONDS = 0.02


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    """User and system, of the process and its children."""
    wall_seconds: float
    peak_bytes: int
    """The sum of each process's own peak, so pages that they share count twice."""


def run_measured(command: Sequence[str | Path]) -> Usage:
    peaks: dict[int, int] = {}
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], _SAMPLE_SECONDS)[0]:
            _sample_family(process.pid, peaks)
        wall_seconds = time.perf_counter() - start
        os.close(ended)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise subprocess.CalledProcessError(process.returncode, command, stderr=errors.read())
    return Usage(usage.ru_utime + usage.ru_stime, wall_seconds, sum(peaks.values()))


def cpu_seconds_so_far(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_bytes_so_far(pid: int) -> int:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(peak[1]) if peak else 0


def _sample_family(pid: int, peaks: dict[int, int]) -> None:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        peaks[pid] = peak_bytes_so_far(pid) or peaks.get(pid, 0)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            _sample_family(int(child), peaks)

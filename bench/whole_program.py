"""`weir run` beside Suricata, on the same rules and capture."""

import json
import resource
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]
Alert = tuple[int, str, frozenset[tuple[str, int]]]

# One frame, since Suricata refuses a capture without any.
_TINY_CAPTURE = struct.pack("<IHH8I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1, 0, 0, 60, 60) + bytes(60)


@dataclass
class Runs:
    """CPU seconds, user and system."""

    starting: list[float] = field(default_factory=list)
    inspecting: list[float] = field(default_factory=list)


def _cpu_seconds(command: Command, capture: Path, logs: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [*command, "-k", "none", "-r", capture, "-l", logs], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def _alerts(logs: Path) -> set[Alert]:
    events = map(json.loads, (logs / "eve.json").read_bytes().splitlines())
    return {
        (
            event["alert"]["signature_id"],
            event["proto"],
            frozenset((event[f"{end}_ip"], event.get(f"{end}_port", 0)) for end in ("src", "dest")),
        )
        for event in events
    }


def report_whole_program(
    commands: Mapping[str, Command], capture: Path, folder: Path, rounds: int
) -> None:
    """`commands` has "Weir", and "Suricata" where that is installed."""
    tiny = folder / "tiny.pcap"
    tiny.write_bytes(_TINY_CAPTURE)
    runs = {name: Runs() for name in commands}
    logs = {}
    for _ in range(rounds):
        for name, command in commands.items():
            logs[name] = Path(tempfile.mkdtemp(dir=folder))
            starting = _cpu_seconds(command, tiny, Path(tempfile.mkdtemp(dir=folder)))
            runs[name].starting.append(starting)
            runs[name].inspecting.append(_cpu_seconds(command, capture, logs[name]) - starting)

    stats = json.loads((logs["Weir"] / "stats.json").read_text())
    alerts = {name: _alerts(logs[name]) for name in commands}
    # A short capture takes less time than two starts differ by.
    seconds = {name: max(statistics.median(runs[name].inspecting), 1e-3) for name in commands}
    print(
        f"\nWhole program: {stats['packets']:,} packets, {stats['bytes']:,} bytes. "
        f"CPU time, medians of {rounds} rounds."
    )
    print("engine    starting s  inspecting s  Gbit/s  (flow, sid)")
    for name in commands:
        print(
            f"{name:10}{statistics.median(runs[name].starting):10.2f}{seconds[name]:14.2f}"
            f"{8e-9 * stats['bytes'] / seconds[name]:8.2f}{len(alerts[name]):13,}"
        )
    print(
        f"The host matcher got {stats['host_packets'] / max(stats['packets'], 1):.2%} of packets "
        f"and took {stats['cpu_seconds']['host']:.2f} s. Weir starts from a bundle."
    )
    if "Suricata" in commands:
        print(
            f"Weir is {seconds['Suricata'] / seconds['Weir']:.2f}x Suricata. Alerts: "
            f"{len(alerts['Suricata'] - alerts['Weir'])} only in Suricata, "
            f"{len(alerts['Weir'] - alerts['Suricata'])} only in Weir."
        )

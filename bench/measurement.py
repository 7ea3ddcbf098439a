"""What is known of one engine's run on one capture."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Alert = tuple[int, str, frozenset[tuple[str, int]]]

# A short capture takes less time than two starts differ by.
_LEAST_SECONDS = 1e-3


@dataclass(frozen=True)
class Measurement:
    """Times leave out what the same engine takes for a capture of one frame."""

    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int
    alerts: frozenset[Alert]
    stats: dict[str, Any] = field(default_factory=dict)
    """Weir's stats.json."""

    @property
    def busy_seconds(self) -> float:
        """The CPU time of Weir's NIC and host by their own count, which no start's noise blurs."""
        return max(float(sum(self.stats["cpu_seconds"].values())), _LEAST_SECONDS)


def median_seconds(runs: Sequence[Measurement], *, wall: bool = False) -> float:
    seconds = [run.wall_seconds if wall else run.cpu_seconds for run in runs]
    return max(statistics.median(seconds), _LEAST_SECONDS)


def read_alerts(logs: Path) -> frozenset[Alert]:
    with (logs / "eve.json").open("rb") as file:
        return frozenset(_alert(event) for event in map(json.loads, file) if "alert" in event)


def _alert(event: dict[str, Any]) -> Alert:
    ends = ((event[f"{end}_ip"], event.get(f"{end}_port", 0)) for end in ("src", "dest"))
    return event["alert"]["signature_id"], event["proto"], frozenset(ends)

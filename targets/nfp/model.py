"""DeepMatch's model of an NFP's throughput (Hypolite et al., CoNEXT 2020), and its errors.

The paper's constants are used as published, with the middle of each range of latencies. One term is
fitted to its eight measurements: the cycles that a busy chip adds to each wait for memory.
"""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from targets.nfp.cards import LATENCY_CYCLES, Region

IDLE_LATENCIES: Mapping[Region, int] = {it: sum(LATENCY_CYCLES[it]) // 2 for it in Region}

# Within packets, and then in flow mode, which needs a shared code store.
_HEADER_CYCLES = {False: 3309, True: 8221}
_STEP_CYCLES = {False: 20, True: 40}

_HEADER_BYTES = 54
_PAYLOAD_READ_BYTES = 32
_LONGEST_QUEUEING = 500


@dataclass(frozen=True)
class Chip:
    cores: int
    threads: int
    """In each core."""
    clock_mhz: int


@dataclass(frozen=True)
class Work:
    bytes: int
    computed_cycles: float
    waited_cycles: float
    locked_cycles: float = 0
    """Those waited with a lock that the whole chip shares. DeepMatch's model has none."""


def computed_cycles(passes: int, steps: int, *, flow_mode: bool = True) -> int:
    """A pass is a packet's way through the P4 program. A step is the work around one access."""
    return passes * _HEADER_CYCLES[flow_mode] + steps * _STEP_CYCLES[flow_mode]


def bounds(chip: Chip, work: Work) -> dict[str, float]:
    """In Gbit/s. The lowest holds."""
    capacity = chip.cores * chip.clock_mhz * 8 * work.bytes / 1000
    found = {
        "compute": capacity / work.computed_cycles,
        "memory": capacity * (chip.threads - 1) / work.waited_cycles,
    }
    if work.locked_cycles:
        found["lock"] = capacity / chip.cores / work.locked_cycles
    return found


def one_flow(chip: Chip, work: Work) -> float:
    """In Gbit/s. One thread works at a time, so nothing hides its waits, and nothing queues."""
    return chip.clock_mhz * 8 * work.bytes / 1000 / (work.computed_cycles + work.waited_cycles)


@dataclass(frozen=True)
class Figure:
    """One of the paper's measurements."""

    region: Region
    flow_mode: bool
    measured: float
    packet_bytes: int = 768
    is_one_flow: bool = False

    def describe(self) -> str:
        mode = "across packets" if self.flow_mode else "within packets"
        flows = ", one flow" if self.is_one_flow else ""
        return f"{self.region.name}, {mode}, {self.packet_bytes:,} bytes{flows}"

    def modelled(self, queueing: int) -> float:
        chip = Chip(80, 4, 1200) if self.flow_mode else Chip(81, 8, 1200)
        latency = busy_latencies(0 if self.is_one_flow else queueing)
        payload = self.packet_bytes - _HEADER_BYTES
        work = Work(
            self.packet_bytes,
            computed_cycles(1, payload, flow_mode=self.flow_mode),
            payload * (latency[self.region] + latency[Region.CTM] / _PAYLOAD_READ_BYTES),
        )
        return one_flow(chip, work) if self.is_one_flow else min(bounds(chip, work).values())

    def error(self, queueing: int) -> float:
        return self.modelled(queueing) / self.measured - 1


FITTED_FIGURES = tuple(
    Figure(region, flow_mode, measured)
    for flow_mode, row in ((False, (40, 32, 18, 16)), (True, (14, 11, 8.0, 6.4)))
    for region, measured in zip(Region, row, strict=True)
)
OTHER_FIGURES = (
    Figure(Region.CLS, True, 20, packet_bytes=1500),
    Figure(Region.CLS, True, 0.14, packet_bytes=1500, is_one_flow=True),
)
"""The fit does not see these. Their packets are "large", which we take for 1,500 bytes."""


def busy_latencies(queueing: int) -> dict[Region, int]:
    return {region: cycles + queueing for region, cycles in IDLE_LATENCIES.items()}


@functools.cache
def fit_queueing(figures: Iterable[Figure] = FITTED_FIGURES) -> int:
    """By least squares of the logarithms, so that each figure weighs the same."""
    return min(
        range(_LONGEST_QUEUEING),
        key=lambda cycles: sum(math.log1p(each.error(cycles)) ** 2 for each in figures),
    )

"""Estimates what cards would do with a rule set and a capture, from a run on the test double."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from control_plane.pipeline_entries import initial_entries
from dfa_compiler.bundle import CompiledRules
from targets.nfp import images, model
from targets.nfp.cards import THREADS_IN_CORE, Region
from targets.nfp.placement import Placement
from targets.nfp.rehearsal import Load, Options, RehearsalError, build_double, rehearse

Json = dict[str, Any]


def memory_plan(placement: Placement, rules: CompiledRules) -> Json:
    """Raises PlacementError if the rules do not fit a bank."""
    image = images.bank_writes(placement, 0, 1, rules.nic_tables)[0]
    parts = placement.allocations()
    regions = {
        region.value: {
            "used": placement.used(region),
            "size": placement.card.capacity(region),
            "parts": {part.purpose: part.size for part in parts if part.region is region},
        }
        for region in Region
    }
    return {"regions": regions, "bank": {"used": len(image.data), "size": placement.bank_bytes}}


def model_errors() -> Json:
    queueing = model.fit_queueing()
    figures = [
        {
            "case": each.describe(),
            "measured_gbits": each.measured,
            "model_gbits": each.modelled(queueing),
            "error": each.error(queueing),
            "fitted": each in model.FITTED_FIGURES,
        }
        for each in (*model.FITTED_FIGURES, *model.OTHER_FIGURES)
    ]
    return {"queueing_cycles": queueing, "deepmatch": figures}


class Estimator:
    """Cards that hold the same rows make the same accesses, and share their runs."""

    def __init__(self, rules: CompiledRules, capture: Path, options: Options) -> None:
        self._load = Load(rules, initial_entries(rules, enforce=False))
        self._capture, self._options = capture, options
        self._runs: dict[tuple[int, ...], tuple[Json, Json]] = {}

    def estimate(self, placement: Placement) -> Json:
        rows = tuple(placement.rows().values())
        if rows not in self._runs:
            self._runs[rows] = self._run(placement)
        busy, idle = self._runs[rows]

        card, accesses = placement.card, busy["card"]["accesses"]
        chip = model.Chip(card.cores, THREADS_IN_CORE, card.clock_mhz)
        # What goes to the host comes back, and passes through the program again.
        passes = busy["packets"] + busy["host_packets"]
        computed = model.computed_cycles(passes, sum(accesses.values()))
        waited, locked = busy["card"]["waited_cycles"], busy["card"]["pool_lock_cycles"]
        work = model.Work(busy["bytes"], computed, waited, locked)
        bounds = model.bounds(chip, work)
        alone = replace(work, waited_cycles=idle["card"]["waited_cycles"])
        return {
            "total_gbits": min(bounds.values()),
            "one_flow_gbits": model.one_flow(chip, alone),
            "bounds_gbits": bounds,
            "counted": {
                **{name: busy[name] for name in ("packets", "bytes", "host_packets")},
                "too_long": busy["port_drops"],
                "accesses": accesses,
                "areas": busy["card"]["areas"],
                "waited_cycles": work.waited_cycles,
                "pool_lock_cycles": work.locked_cycles,
            },
        }

    def _run(self, placement: Placement) -> tuple[Json, Json]:
        """Reads overlap, so the waits at one set of latencies do not give those at another."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            double = build_double(placement, folder)

            def run(latencies: Mapping[Region, int]) -> Json:
                options = replace(self._options, latencies=tuple(latencies[it] for it in Region))
                return rehearse(double, [self._load], self._capture, folder / "logs", options)

            busy = run(model.busy_latencies(model.fit_queueing()))
            if not busy["card"]["calls"]:
                raise RehearsalError(f"{self._capture}: has no packet to inspect")
            return busy, run(model.IDLE_LATENCIES)

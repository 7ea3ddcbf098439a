"""Draws the sweeps."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench.sweeps import Sweep

_COLUMNS = 3


def draw_sweeps(sweeps: Sequence[Sweep], path: Path) -> None:
    rows = -(-len(sweeps) // _COLUMNS)
    figure = Figure(figsize=(3.9 * _COLUMNS, 2.6 * rows), layout="constrained")
    for number, sweep in enumerate(sweeps):
        axes = figure.add_subplot(rows, _COLUMNS, number + 1)
        for name, rates in sweep.gigabits.items():
            axes.plot(sweep.labels, rates, marker="o", label=name)
        axes.set(title=sweep.title, ylabel="Gbit/s on one core", ylim=(0, None))
        axes.grid(axis="y", alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=80)

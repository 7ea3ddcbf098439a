"""The rate of both engines as one property of the traffic or the rules varies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench import contents
from bench.contest import Contest, Result, contest, write_loaded_rules
from bench.traces import Trace
from dfa_compiler.model import Refusal, Rule, SourceFile

_RULE_COUNTS = (100, 1000, 10_000)


@dataclass(frozen=True)
class Sweep:
    title: str
    labels: list[str]
    gigabits: dict[str, list[float]]
    """For each engine."""


def traffic_sweeps(engines: Contest, rules: Sequence[Rule]) -> Iterator[Sweep]:
    plain = Trace(contents.random_bytes(), segments=100_000)
    attacked = replace(plain, hostile_payload=contents.attacks(rules), segments=50_000)
    many = replace(plain, flows=20_000, frame_bytes=300, segments=640_000)
    payloads = {
        "zeros": contents.zeros(),
        "random": plain.payload,
        "text": contents.text(),
        "near miss": contents.near_misses(rules),
        "attacks": attacked.hostile_payload,
    }
    sweeps = {
        "Frame size, bytes": {
            f"{size}": replace(plain, frame_bytes=size, segments=200_000_000 // (size + 200))
            for size in (64, 256, 512, 1024, 1514)
        },
        "Flows, with 300-byte frames": {
            f"{flows:,}": replace(many, flows=flows) for flows in (1000, 10_000, 100_000)
        },
        "Segments out of order": {
            f"{share:.0%}": replace(plain, out_of_order=share) for share in (0, 0.01, 0.05, 0.25)
        },
        "Burst length, with 20,000 flows": {
            f"{burst}": replace(many, burst=burst) for burst in (1, 4, 32)
        },
        "Malicious flows": {
            f"{share:.0%}": replace(attacked, hostile=share) for share in (0, 0.01, 0.1, 0.5)
        },
        "Payload": {
            name: replace(plain, payload=payload, segments=50_000)
            for name, payload in payloads.items()
        },
    }
    for title, traces in sweeps.items():
        yield _sweep(title, ((label, engines.on_trace(trace)) for label, trace in traces.items()))


def rule_count_sweep(
    engines: Contest,
    sources: Sequence[SourceFile],
    refused: Sequence[Refusal],
    loaded: int,
    capture: Path,
) -> Sweep:
    results = []
    for count in (count for count in _RULE_COUNTS if count < loaded):
        sample = write_loaded_rules(sources, refused, engines.folder, count)
        with contest(sample, sample, engines.folder, engines.rounds) as smaller:
            results.append((f"{count:,}", smaller.on_capture(capture)))
    return _sweep("Rules, on the capture", [*results, (f"{loaded:,}", engines.on_capture(capture))])


def _sweep(title: str, results: Iterable[tuple[str, Result]]) -> Sweep:
    sweep = Sweep(title, [], {})
    for label, result in results:
        sweep.labels.append(label)
        for name, runs in ("Weir", result.weir), ("Suricata", result.suricata):
            if runs:
                sweep.gigabits.setdefault(name, []).append(result.gigabits(runs))

    print(f"\n{title + ' (Gbit/s)':42}", *(f"{label:>9}" for label in sweep.labels), "worst/best")
    for name, rates in sweep.gigabits.items():
        print(f"{name:42}", *(f"{rate:9.2f}" for rate in rates), f"{min(rates) / max(rates):10.3f}")
    return sweep

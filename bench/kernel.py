"""The scan kernel beside Hyperscan."""

import itertools
import json
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.inputs import ROOT
from dfa_compiler.inspection import Fact
from dfa_compiler.model import Rule
from dfa_compiler.nic import build_nic_tables
from dfa_compiler.nic.automaton import prefixes_of
from dfa_compiler.nic.layout import Transport
from dfa_compiler.nic.tables import filtered_rules, literals_of, plan_rules

PROGRAM = ROOT / "build/release/bench/scan_bench"


def report_kernel(rules: Sequence[Rule], capture: Path, folder: Path, rounds: int) -> None:
    """Each direction by itself, as the software NIC looks for their literals."""
    for title, opposite in ("to the client", Fact.TO_SERVER), ("to the server", Fact.TO_CLIENT):
        filtered = [rule for rule in filtered_rules(rules) if opposite not in rule.needs]
        _report_direction(title, filtered, capture, folder, rounds)


def _report_direction(
    title: str, rules: Sequence[Rule], capture: Path, folder: Path, rounds: int
) -> None:
    literals = sorted(literals_of(rules, plan_rules(rules), Transport.TCP))
    tables, texts = folder / "tables", folder / "literals"
    tables.write_bytes(build_nic_tables(rules).image)
    texts.write_bytes(b"".join(bytes([len(text)]) + text for text in literals))
    lines = subprocess.check_output([PROGRAM, tables, texts, capture, str(rounds)]).splitlines()
    results = [json.loads(line) for line in lines]

    print(
        f"\nScan kernel, {title}: {len(literals):,} literals, "
        f"{len(prefixes_of(literals)):,} states, {results[0]['lane_count']} lanes. "
        f"Gbit/s, medians of {rounds} rounds."
    )
    print(
        "payload      hits/KB  one lane   lanes    AVX2   sieve  Hyperscan  lanes/one lane"
        "  lanes/Hyperscan  AVX2/Hyperscan  sieve/Hyperscan"
    )
    for payload, group in itertools.groupby(results, key=lambda result: result["payload"]):
        rows = list(group)
        one, lanes, narrow, sieve, peer = (
            [row[key] for row in rows]
            for key in ("one_lane", "lanes", "narrow_sieve", "sieve", "hyperscan")
        )
        print(
            f"{payload:12}{1000 * rows[0]['hits'] / rows[0]['bytes']:8.1f}"
            f"{statistics.median(one):10.2f}{statistics.median(lanes):8.2f}"
            f"{statistics.median(narrow):8.2f}"
            f"{statistics.median(sieve):8.2f}{statistics.median(peer):11.2f}"
            f"{_median_ratio(lanes, one):15.2f}x{_median_ratio(lanes, peer):16.2f}x"
            f"{_median_ratio(narrow, peer):15.2f}x{_median_ratio(sieve, peer):16.2f}x"
        )


def _median_ratio(rates: Sequence[float], others: Sequence[float]) -> float:
    """Round by round, since a machine's speed drifts."""
    return statistics.median(rate / other for rate, other in zip(rates, others, strict=True))

"""ET Open on the mixed trace: Suricata's alerts, with little sent to the host."""

import subprocess
import sys

import pytest

from tests.parity.differences import unexplained
from tests.support.engines import flows_and_sids, read_stats, run_suricata, run_weir
from tests.support.rule_sets import et_open_lines, write_lines


@pytest.fixture(scope="module")
def trace(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "mixed.pcap"
    mix = [sys.executable, shared / "tools/mix_captures.py", shared / "data/captures", path]
    subprocess.run(mix, check=True, capture_output=True)
    return path


def test_all_of_et_open(shared, et_open_bundle, trace, tmp_path):
    """One test, so that parallel runs load the whole set into Suricata only once."""
    rules = write_lines(tmp_path / "et-open.rules", et_open_lines(shared).values())
    theirs = flows_and_sids(run_suricata(shared, rules, trace, tmp_path / "suricata"))
    alerts, stats = run_with_and_without_prefilter(et_open_bundle, trace, tmp_path)

    assert len({sid for _, sid in theirs}) >= 25
    assert theirs - flows_and_sids(alerts) == set()
    extra = [alert for alert in alerts if (alert.flow, alert.sid) not in theirs]
    assert [alert.record for alert in unexplained(shared, extra, rules, trace, tmp_path)] == []
    assert 0 < stats["host_bytes"] <= 0.25 * stats["bytes"]


def test_the_raw_rules(shared, raw_bundle, raw_rules_file, trace, tmp_path):
    theirs = flows_and_sids(run_suricata(shared, raw_rules_file, trace, tmp_path / "suricata"))
    alerts, stats = run_with_and_without_prefilter(raw_bundle, trace, tmp_path)

    assert len({sid for _, sid in theirs}) >= 10
    assert flows_and_sids(alerts) == theirs
    assert 0 < stats["host_packets"] <= 0.05 * stats["packets"]


def run_with_and_without_prefilter(bundle, trace, folder):
    alerts = run_weir(bundle, trace, folder / "weir", "-k", "none")
    unfiltered = run_weir(bundle, trace, folder / "unfiltered", "-k", "none", "--no-prefilter")
    assert [(a.time, a.flow, a.sid) for a in alerts] == [
        (a.time, a.flow, a.sid) for a in unfiltered
    ]
    return alerts, read_stats(folder / "weir")

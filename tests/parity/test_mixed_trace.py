"""ET Open on the mixed trace: Suricata's alerts, with few packets sent to the host."""

import subprocess
import sys

import pytest

from tests.support.engines import flows_and_sids, read_stats, run_suricata, run_weir


@pytest.fixture(scope="module")
def trace(shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "mixed.pcap"
    mix = [sys.executable, shared / "tools/mix_captures.py", shared / "data/captures", path]
    subprocess.run(mix, check=True, capture_output=True)
    return path


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


@pytest.fixture(scope="module")
def alerts(raw_bundle, trace, logs):
    return run_weir(raw_bundle, trace, logs, "-k", "none")


def test_the_alerts_are_suricatas(alerts, shared, raw_rules_file, trace, tmp_path):
    theirs = run_suricata(shared, raw_rules_file, trace, tmp_path)
    assert len({alert.sid for alert in theirs}) >= 10
    assert flows_and_sids(alerts) == flows_and_sids(theirs)


@pytest.mark.usefixtures("alerts")
def test_at_most_one_packet_in_twenty_reaches_the_host(logs):
    stats = read_stats(logs)
    assert 0 < stats["host_packets"] <= 0.05 * stats["packets"]


def test_the_prefilter_changes_no_alert(alerts, raw_bundle, trace, tmp_path):
    unfiltered = run_weir(raw_bundle, trace, tmp_path, "-k", "none", "--no-prefilter")
    assert [(a.time, a.flow, a.sid) for a in alerts] == [
        (a.time, a.flow, a.sid) for a in unfiltered
    ]

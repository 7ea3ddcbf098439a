"""Runs Weir and Suricata on a capture, and reads their alerts."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.frames import flow_key
from tests.support.pcap import START_MICROSECONDS

_WEIR = Path(sys.executable).with_name("weir")
_START = datetime.fromtimestamp(START_MICROSECONDS // 10**6, UTC)
_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Alert:
    flow: frozenset
    sid: int
    time: int
    """As `write_pcap` takes it, so by default the index of the packet."""
    record: dict


def read_alerts(logs):
    with (logs / "eve.json").open() as file:
        return [_alert(record) for record in map(json.loads, file) if "alert" in record]


def read_stats(logs):
    return json.loads((logs / "stats.json").read_text())


def compile_rules(rules, bundle):
    """Returns the report of `weir compile --json`."""
    return json.loads(_output_of(_WEIR, "compile", "-S", rules, "-o", bundle, "--json"))


def run_weir(rules, capture, logs, *flags):
    _output_of(_WEIR, "run", "-S", rules, "-r", capture, "-l", logs, *flags)
    return read_alerts(logs)


def run_suricata(shared, rules, capture, logs, *flags):
    """Skips the test where Suricata is not installed."""
    if not shutil.which("suricata"):
        pytest.skip("Suricata, the judge of this test, is not installed")
    logs.mkdir(parents=True, exist_ok=True)
    settings = ["-c", shared / "data/suricata.yaml", "-k", "none"]
    _output_of("suricata", *settings, "-S", rules, "-r", capture, "-l", logs, *flags)
    return read_alerts(logs)


def flows_and_sids(alerts):
    return {(alert.flow, alert.sid) for alert in alerts}


def _alert(record):
    source = record["src_ip"], record.get("src_port", 0)
    destination = record["dest_ip"], record.get("dest_port", 0)
    time = (datetime.fromisoformat(record["timestamp"]) - _START) // timedelta(microseconds=1)
    return Alert(flow_key(*source, *destination), record["alert"]["signature_id"], time, record)


def _output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done.stdout

import json

import pytest

from tests.cli.samples import RULES, traffic
from tests.support.pcap import write_packets


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each test runs in a folder of its own that holds test.rules and test.pcap."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.rules").write_text(RULES)
    write_packets(tmp_path / "test.pcap", traffic())
    return tmp_path


@pytest.fixture
def run(weir):
    """`weir run` on the workspace's files, unless others are named."""

    def run(*flags, rules="test.rules", capture="test.pcap", **options):
        return weir("run", "-S", rules, "-r", capture, "-l", "logs", *flags, **options)

    return run


@pytest.fixture
def fired(workspace):
    """The sids of the latest run's alerts, in order."""

    def fired():
        lines = (workspace / "logs/eve.json").read_text().splitlines()
        return [json.loads(line)["alert"]["signature_id"] for line in lines]

    return fired


@pytest.fixture
def stats(workspace):
    return lambda: json.loads((workspace / "logs/stats.json").read_text())

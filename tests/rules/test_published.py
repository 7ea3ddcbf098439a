"""Published rule sets, with Suricata as the judge of what kind each rule is."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Protocol, Scope
from dfa_compiler.rules import load_rules, read_sources
from dfa_compiler.rules.options import find_sid
from dfa_compiler.rules.text import logical_lines

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the rule sets in ../shared are absent")


@pytest.mark.parametrize(
    ("name", "total", "loads"),
    [("et-open", 37045, 4615), ("snort2-community", 562, 162), ("snort3-community", 4022, 226)],
)
def test_only_unsupported_features_are_refused(name, total, loads):
    loaded = load_rules(read_sources([DATA / "rules" / name]), {})
    assert loaded.total == total
    assert len(loaded.rules) >= loads
    assert [r for r in loaded.refused if "not supported" not in r.reason or not r.sid] == []


def suricata_types(rule):
    if rule.address_only:
        return {"ip_only" if Fact.FIRST_IN_DIRECTION in rule.needs else "like_ip_only"}
    if rule.scope is not Scope.PACKET:
        return {"stream", "pkt_stream"}
    # Suricata's name for a payload rule that has no stream to look at.
    return {"pkt", "pkt_stream"} if rule.protocol in (Protocol.UDP, Protocol.ICMP) else {"pkt"}


@pytest.mark.skipif(not shutil.which("suricata"), reason="suricata is not installed")
def test_suricata_takes_each_loaded_rule_for_the_same_kind(tmp_path):
    sources = read_sources([DATA / "rules" / "et-open"])
    rules = {rule.sid: rule for rule in load_rules(sources, {}).rules}
    lines = (line for source in sources for _, line in logical_lines(source.data))
    (tmp_path / "loaded.rules").write_text("\n".join(x for x in lines if find_sid(x) in rules))
    settings = ["engine-analysis.rules=yes", "mpm-algo=ac", "spm-algo=bm"]
    subprocess.run(
        ["suricata", "--engine-analysis", "-S", "loaded.rules", "-l", "."]
        + ["-c", DATA / "suricata.yaml"]
        + [f"--set={setting}" for setting in settings],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    analysis = map(json.loads, (tmp_path / "rules.json").read_text().splitlines())
    types = {entry["id"]: entry["type"] for entry in analysis}
    assert [sid for sid, rule in rules.items() if types.get(sid) not in suricata_types(rule)] == []

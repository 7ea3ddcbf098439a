"""Published rule sets, with Suricata as the judge of what kind each rule is."""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Protocol, Scope, Size
from dfa_compiler.rules import load_rules, read_sources
from dfa_compiler.rules.options import find_sid
from dfa_compiler.rules.text import logical_lines

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the rule sets in ../shared are absent")


@pytest.fixture(scope="module")
def sets():
    sources = {
        name: read_sources([DATA / "rules" / name])
        for name in ("et-open", "snort2-community", "snort3-community")
    }
    # Snort 2's set ships most of its rules commented out.
    sources["snort2-uncommented"] = [
        replace(source, data=re.sub(rb"(?m)^# *(?=alert )", b"", source.data))
        for source in sources["snort2-community"]
    ]
    return {name: load_rules(files, {}) for name, files in sources.items()}


@pytest.mark.parametrize(
    ("name", "total", "share"),
    [
        ("et-open", 37045, 0.995),
        ("snort2-community", 562, 0.98),
        ("snort2-uncommented", 4013, 0.98),
        ("snort3-community", 4022, 0.98),
    ],
)
def test_nearly_all_load_and_the_rest_are_refused_by_name(sets, name, total, share):
    loaded = sets[name]
    assert loaded.total == total
    assert len(loaded.rules) >= share * total
    named = re.compile(r"is not supported|cannot be mixed with tests of one packet")
    assert [r for r in loaded.refused if not named.search(r.reason) or not r.sid] == []


def meaning(rule):
    """The rule without what cannot change a match, such as the order of its buffers."""
    sizes, others = set(), defaultdict(list)
    for tests in rule.buffers:
        for test in tests.tests:
            if isinstance(test, Size):
                sizes.add((tests.buffer, test))
            else:
                others[tests.buffer].append(test)
    flowbits = [(flowbit.verb, set(flowbit.names)) for flowbit in rule.flowbits]
    return replace(rule, buffers=(), flowbits=flowbits, metadata=(), message=""), sizes, others


def test_snort_twins_mean_the_same(sets):
    # Their publisher gave these another header or other tests for Snort 3.
    rewritten = {3441, 42886, 44678, 59926, 59947, 59948, 62362, 62506, 62507}
    older = {(rule.sid, rule.rev): rule for rule in sets["snort2-uncommented"].rules}
    twins = [
        (older[rule.sid, rule.rev], rule)
        for rule in sets["snort3-community"].rules
        if (rule.sid, rule.rev) in older
    ]
    assert len(twins) > 3900
    assert {a.sid for a, b in twins if meaning(a) != meaning(b)} == rewritten


def suricata_types(rule):
    if rule.needs_transaction:
        return {"app_tx"}
    if rule.services and rule.address_only:
        return {"pd_only"}
    if rule.services and not rule.payload:
        return {"app_layer", "pkt"}
    if rule.address_only:
        return {"ip_only" if Fact.FIRST_IN_DIRECTION in rule.needs else "like_ip_only"}
    if rule.scope is not Scope.PACKET:
        return {"stream", "pkt_stream"}
    # Suricata's name for a payload rule that has no stream to look at.
    return {"pkt", "pkt_stream"} if rule.protocol in (Protocol.UDP, Protocol.ICMP) else {"pkt"}


@pytest.mark.skipif(not shutil.which("suricata"), reason="suricata is not installed")
def test_suricata_takes_each_loaded_rule_for_the_same_kind(sets, tmp_path):
    sources = read_sources([DATA / "rules" / "et-open"])
    # One in ten of the many rules with buffers is enough, and Suricata reads them slowly.
    rules = {r.sid: r for r in sets["et-open"].rules if not r.buffers or r.sid % 10 == 0}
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

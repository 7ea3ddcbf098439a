"""Keeps docs/rules.md true."""

import re
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from dfa_compiler.model import VARIABLE_SLOTS, SourceFile
from dfa_compiler.rules import header, limits, load_rules, unsupported, variables
from dfa_compiler.rules.keywords import KEYWORDS, snort3

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()


def table(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+?) \| ?(.*) \|$", section, re.MULTILINE)[1:]


def names(cell):
    return re.findall(r"`(.+?)`", cell)


def listed(heading):
    return sorted(name for cell, _ in table(heading) for name in names(cell))


def test_keywords():
    assert sorted(listed("Keywords") + listed("Buffers") + listed("Protocol values")) == sorted(
        KEYWORDS
    )
    assert listed("Snort 3") == sorted(snort3.KEYWORDS)
    assert not (KEYWORDS | snort3.KEYWORDS).keys() & unsupported.KEYWORDS


def refused_patterns():
    return [name for _, cell in table("Refused") for name in names(cell)]


def test_what_is_listed_as_refused_is_refused_by_name(refusal):
    patterns = refused_patterns()
    assert {name for name in unsupported.KEYWORDS if not matches(name, patterns)} == set()
    for name in (pattern.replace("*", "x") for pattern in patterns):
        assert refusal(f"{name};") == f"keyword '{name}' is not supported"


def matches(name, patterns):
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@pytest.mark.skipif(not shutil.which("suricata"), reason="suricata is not installed")
def test_each_of_suricatas_keywords_is_supported_or_listed_as_refused(tmp_path):
    listing = subprocess.run(
        ["suricata", "--list-keywords"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    theirs = re.findall(r"^- (\S+)", listing.stdout, re.MULTILINE)
    assert len(theirs) > 200
    assert [n for n in theirs if n not in KEYWORDS and not matches(n, refused_patterns())] == []


def test_protocols_that_are_not_covered():
    assert set(names(dict(table("Not covered"))["Protocols"])) == unsupported.PROTOCOLS


def test_actions_and_protocols():
    parts = dict(table("The header"))
    assert names(parts["Action"]) == list(header.ACTIONS)
    assert names(parts["Protocol"]) == list(header.PROTOCOLS)


def test_variables():
    stock = {name: value.strip("`") for cell, value in table("Variables") for name in names(cell)}
    assert stock == variables.with_stock_values({})


def test_limits():
    assert [value.replace(",", "") for _, value in table("Limits")] == [
        str(limit)
        for limit in (
            limits.RULES,
            f"{limits.SOURCE_BYTES >> 20} MiB",
            limits.LINES,
            limits.ARCHIVE_MEMBERS,
            limits.RULE_CHARACTERS,
            limits.LIST_DEPTH,
            limits.PAYLOAD_TESTS,
            limits.PATTERN_BYTES,
            VARIABLE_SLOTS,
            limits.BUFFERS,
            limits.TRANSFORMS,
        )
    ]


def test_the_examples_load(load):
    rules, snort3_rule, thresholds = PAGE.split("```")[1::2]
    assert [rule.sid for rule in load(rules).rules] == [1000001, 1000002]
    assert [rule.sid for rule in load(snort3_rule).rules] == [1000003]
    sources = [
        SourceFile("a.rules", rules.encode()),
        SourceFile("threshold.config", thresholds.encode()),
    ]
    assert all(rule.suppressions or rule.no_alert for rule in load_rules(sources, {}).rules)

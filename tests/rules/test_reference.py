"""Keeps docs/rules.md true."""

import re
from pathlib import Path

from dfa_compiler.model import VARIABLE_SLOTS
from dfa_compiler.rules import header, limits, unsupported, variables
from dfa_compiler.rules.keywords import KEYWORDS

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()


def table(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+?) \| (.+) \|$", section, re.MULTILINE)[1:]


def names(cell):
    return re.findall(r"`(.+?)`", cell)


def test_keywords():
    assert sorted(name for cell, _ in table("Keywords") for name in names(cell)) == sorted(KEYWORDS)
    assert not KEYWORDS.keys() & unsupported.KEYWORDS


def test_actions_and_protocols():
    parts = dict(table("The header"))
    assert names(parts["Action"]) == list(header.ACTIONS)
    assert names(parts["Protocol"]) == list(header.PROTOCOLS)


def test_variables():
    listed = {name: value.strip("`") for cell, value in table("Variables") for name in names(cell)}
    assert listed == variables.with_stock_values({})


def test_limits():
    assert [int(value.replace(",", "")) for _, value in table("Limits")] == [
        limits.RULE_CHARACTERS,
        limits.LIST_DEPTH,
        limits.PAYLOAD_TESTS,
        limits.PATTERN_BYTES,
        VARIABLE_SLOTS,
    ]


def test_the_example_loads(load):
    assert [rule.sid for rule in load(PAGE.split("```")[1]).rules] == [1000001]

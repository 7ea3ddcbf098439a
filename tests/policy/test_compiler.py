"""Selectors, stable numbers, and the difference against a switch's entries."""

import dataclasses

import pytest

from control_plane.drivers.interface import Operation
from control_plane.policy.difference import difference
from control_plane.policy.model import Installed, PolicyError
from tests.p4.nic import C
from tests.policy.support import DROPPING, GAME, SCAN, SETTER, TROJAN, compiled


def marks(*pairs):
    lines = (f"  - {{match: {{sid: {sid}}}, action: mark, dscp: {dscp}}}\n" for sid, dscp in pairs)
    return "policy:\n" + "".join(lines)


@pytest.mark.parametrize(
    ("selector", "sids"),
    [
        ("sid: [1, 3-4000000000]", {TROJAN, GAME, DROPPING}),
        ("classtype: Trojan-Activity", {TROJAN, DROPPING}),
        ("metadata: {signature_severity: [minor, major]}", {TROJAN, SCAN, GAME}),
        ("classtype: trojan-activity, rule-action: alert", {TROJAN}),
    ],
)
def test_selectors(selector, sids):
    policy = compiled(f"policy: [{{match: {{{selector}}}, action: mark, dscp: 1}}]")
    assert (set(policy.rule_classes), policy.warnings) == (sids, [])


@pytest.mark.parametrize(
    ("selector", "warning"),
    [
        ("sid: [1, 99]", "no loaded rule has sid 99"),
        ("classtype: trojan", "the classtype 'trojan'; the nearest is 'trojan-activity'"),
        ("metadata: {severity: Major}", "the nearest is 'signature_severity'"),
        ("metadata: {signature_severity: Majr}", "the nearest is 'major'"),
        ("sid: 2, classtype: trojan-activity", "no loaded rule meets all of these conditions"),
        ("sid: 5", "this selects only noalert and pass rules"),
    ],
)
def test_a_selector_that_finds_nothing_is_warned_about(selector, warning):
    (given,) = compiled(f"policy:\n  - {{match: {{{selector}}}, action: deny}}").warnings
    assert given.startswith("p.yaml:2: ")
    assert given.endswith(warning)


def test_a_plain_deny_needs_no_lookup():
    policy = compiled("policy: [{match: {classtype: trojan-activity}, action: deny}]")
    assert policy.rule_classes[TROJAN] == (C.CLASS_DROP, 0)
    assert "policy" not in {entry.table for entry, _ in policy.entries}


def test_rule_sets():
    policy = compiled(
        """
        classifiers: {listed: a, unlisted: b}
        rule-sets:
          default: {except: {sid: 3}}
          small: {only: [{sid: 1}, {sid: 2-3}], except: {sid: 2}, classifiers: listed}
        select: [{port: 80, rule-set: small}]
        """
    )
    names = {number: [each.name for each in own] for number, own in policy.classifiers.items()}
    small = max(names)
    assert names == {0: ["unlisted"], small: ["listed"]}
    off_in = {sid: mask for sid, (_, mask) in policy.rule_classes.items()}
    assert off_in == {GAME: 1, SCAN: 1 << small, DROPPING: 1 << small}
    assert SETTER not in off_in


def test_classes_stay_when_others_come_and_go():
    before = compiled(marks((GAME, 63)))
    kept = before.rule_classes[GAME]
    for first in 0, 28, 7:
        others = [(SCAN, dscp) for dscp in range(first, first + 28)]
        before = compiled(marks(*others, ("[1, 3]", 63)), before.entries)
        assert before.rule_classes[GAME] == before.rule_classes[TROJAN] == kept
        assert before.rule_classes[SCAN][0].bit_count() == 28
        assert before.rule_classes[SCAN][0] & kept[0] == 0


def test_a_retired_class_is_not_reused_while_others_are_free():
    policy, seen = compiled(""), set()
    for dscp in range(29):
        policy = compiled(marks((GAME, dscp)), policy.entries)
        seen.add(policy.rule_classes[GAME])
    assert len(seen) == 29


def test_too_many_classes():
    with pytest.raises(PolicyError, match="it has 30 classes; 29 fit"):
        compiled(marks(*((GAME, dscp) for dscp in range(30))))


def test_only_the_difference_is_written():
    limit = "policy: [{match: {sid: 3}, action: rate-limit, rate: 1 Mbit/s}]\n"
    first = compiled(limit + "block: {addresses: [10.0.0.1, 10.0.0.2]}")
    everything = difference(first, [])
    assert (len(everything.changes), len(everything.meters)) == (len(first.entries), 1)

    second = compiled(limit + "block: {addresses: [10.0.0.2, 10.0.0.3]}", first.entries)
    found = difference(second, first.entries)
    steps = [(each.operation, each.entry.match["address"].value & 0xFF) for each in found.changes]
    assert steps == [(Operation.INSERT, 3)] * 2 + [(Operation.DELETE, 1)] * 2
    assert found.meters == []
    assert difference(second, second.entries).changes == []


def test_another_controllers_entries_stay():
    theirs = [Installed(entry, b"") for entry, _ in compiled(marks((GAME, 1))).entries[1:]]
    assert {each.operation for each in difference(compiled(""), theirs).changes} == {
        Operation.MODIFY
    }

    ours = compiled("policy: [{match: {sid: 3}, action: deny}]")
    settings, (rule, _) = ours.entries
    clash = dataclasses.replace(rule, parameters={"classes": 8, "off_in": 0})
    found = difference(ours, [settings, Installed(clash, b"theirs")])
    assert found.changes == []
    assert found.warnings[0].startswith("another controller's entry in rule_classes stays")

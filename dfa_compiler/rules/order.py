"""The order in which Suricata evaluates rules, so that one sees what another has set."""

from collections.abc import Iterable

from dfa_compiler.model import FlowbitVerb, Rule, Track
from dfa_compiler.rules.draft import Draft

Order = tuple[int, ...]


def evaluation_order(draft: Draft, rule: Rule) -> Order:
    return (
        rule.action,
        draft.header.rejects,
        _rank(flowbit.is_test for flowbit in draft.flowbits),
        _rank(flowint.is_test for flowint in draft.flowints),
        _xbits_rank(rule, of_pairs=False),
        _xbits_rank(rule, of_pairs=True),
        rule.priority,
        rule.sid,
        rule.gid,
    )


def _xbits_rank(rule: Rule, *, of_pairs: bool) -> int:
    return _rank(
        xbit.verb in (FlowbitVerb.IS_SET, FlowbitVerb.IS_NOT_SET)
        for xbit in rule.xbits
        if (xbit.track is Track.BY_BOTH) == of_pairs
    )


def _rank(are_tests: Iterable[bool]) -> int:
    """Rules that only change come first, then those that also test, only test, or do neither."""
    uses = set(are_tests)
    tests, changes = True in uses, False in uses
    return (1 if tests else 0) if changes else (2 if tests else 3)

"""The order in which Suricata evaluates rules, so that one sees what another has set."""

from collections.abc import Iterable

from dfa_compiler.model import Rule, Track
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.keywords.flowbits import TESTS

Order = tuple[int, ...]


def evaluation_order(draft: Draft, rule: Rule) -> Order:
    return (
        rule.action,
        draft.header.rejects,
        _rank(flowbit.is_test for flowbit in draft.flowbits),
        _rank(flowint.is_test for flowint in draft.flowints),
        _xbits_rank(draft, of_pairs=False),
        _xbits_rank(draft, of_pairs=True),
        rule.priority,
        rule.sid,
        rule.gid,
    )


def _xbits_rank(draft: Draft, *, of_pairs: bool) -> int:
    return _rank(
        xbit.verb in TESTS
        for xbit in draft.ranking_xbits
        if (xbit.track is Track.BY_BOTH) == of_pairs
    )


def _rank(are_tests: Iterable[bool]) -> int:
    """Rules that only change come first, then those that also test, only test, or do neither."""
    uses = set(are_tests)
    tests, changes = True in uses, False in uses
    return (1 if tests else 0) if changes else (2 if tests else 3)

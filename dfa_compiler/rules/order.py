"""The order in which Suricata evaluates rules, so that one sees what another has set."""

from collections.abc import Iterable

from dfa_compiler.model import Rule, Track
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.keywords.flowbits import TESTS

Order = tuple[int | tuple[int, ...], ...]

_STATELESS = (3, 3, 3, 3)


def evaluation_order(draft: Draft, rule: Rule) -> Order:
    has_state = draft.flowbits or draft.flowints or draft.ranking_xbits
    return (
        rule.action,
        draft.header.rejects,
        _state_ranks(draft) if has_state else _STATELESS,
        rule.priority,
        rule.sid,
        rule.gid,
    )


def _state_ranks(draft: Draft) -> tuple[int, ...]:
    return (
        _rank(flowbit.is_test for flowbit in draft.flowbits),
        _rank(flowint.is_test for flowint in draft.flowints),
        _xbits_rank(draft, of_pairs=False),
        _xbits_rank(draft, of_pairs=True),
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

"""Decides which rules the NIC can rule out for a plain response body, and by which literals.

The NIC's tables take the rules that have clues. The host's database lists the others, and a body is
left to the NIC only while none of those can match it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dfa_compiler import model
from dfa_compiler.inspection import Fact
from dfa_compiler.model import BufferTests, Content, FlowbitVerb, PayloadTest, Rule
from dfa_compiler.protocols import TRAITS, Buffer, Service, Stage

ANYWHERE = 0xFFFFFFFF
"""Also in the bytes before the body."""

IN_THE_BODY = 1 << 30

_BODIES = (Buffer.HTTP_RESPONSE_BODY, Buffer.FILE_DATA)

_FEWEST_BYTES = 2
_FEWEST_BYTES_BEHIND_A_FLOWBIT = 6
"""Shorter contents are in most bodies, so a flowbit, which the host can test, says more."""

_LONGEST_WORD = 8
"""A content no longer than this may be a word that most pages have."""


class Clue(NamedTuple):
    """Bytes that every match needs, and how far into the body they can end."""

    text: bytes
    latest: int


def _is_in_head(tests: BufferTests) -> bool:
    return TRAITS[tests.buffer].stage in (Stage.FIRST, Stage.SECOND)


def may_match_during_body(rule: Rule) -> bool:
    """Whether the rule can be undecided when a response's head has been inspected."""
    if Fact.TO_SERVER in rule.needs or not rule.needs_transaction:
        return False
    if rule.services and Service.HTTP not in rule.services:
        return False
    waits = rule.payload or rule.fields or rule.flowbits or rule.xbits or rule.flowints
    return bool(waits) or not all(map(_is_in_head, rule.buffers))


def clues_of(rule: Rule) -> list[Clue]:
    """Empty if the NIC cannot vouch for the rule."""
    if rule.payload:
        # The host remembers that raw tests held, so it must see that even if the rest comes later.
        clues = [Clue(clue.text, ANYWHERE) for clue in _contents(rule.payload, IN_THE_BODY)]
    else:
        bodies = [tests for tests in rule.buffers if tests.buffer in _BODIES]
        clues = [
            clue
            for number, tests in enumerate(bodies)
            if not tests.transforms
            for clue in _contents(tests.tests, IN_THE_BODY if number else 0)
        ]
    clues = [clue for clue in clues if len(clue.text) >= _FEWEST_BYTES]
    is_weak = all(
        len(clue.text) < _FEWEST_BYTES_BEHIND_A_FLOWBIT and clue.latest >= IN_THE_BODY
        for clue in clues
    )
    if is_weak and any(use.verb is FlowbitVerb.IS_SET for use in rule.flowbits):
        return []
    if not rule.payload and _rests_on_its_head(rule, clues):
        return []
    return clues


def _rests_on_its_head(rule: Rule, clues: list[Clue]) -> bool:
    """Whether the host can rule it out for far more bodies than the clues would."""
    settled = settled_buffers(rule)
    return all(len(it.text) <= _LONGEST_WORD and it.latest >= IN_THE_BODY for it in clues) and any(
        isinstance(test, Content) and test.fast_pattern
        for number, tests in enumerate(rule.buffers)
        if settled >> number & 1
        for test in tests.tests
    )


def _contents(tests: Iterable[PayloadTest], cursor: int) -> Iterator[Clue]:
    """`cursor` is the furthest that it can be."""
    for test in tests:
        if isinstance(test, model.Base64Decode):
            return
        if isinstance(test, Content) and not test.negated:
            start = test.start or 0
            if isinstance(start, int) and isinstance(test.span, int) and test.span > 0:
                reach = max(start, 0) + max(test.span, len(test.pattern))
                cursor = min(reach + (cursor if test.relative else 0), IN_THE_BODY)
            else:
                cursor = IN_THE_BODY
            yield Clue(test.pattern, cursor)
        elif model.moves_cursor(test):
            cursor = IN_THE_BODY


def settled_buffers(rule: Rule) -> int:
    """A bit for each of the rule's first 32 buffers whose tests the response's head decides."""
    return sum(
        1 << number
        for number, tests in enumerate(rule.buffers[:32])
        if _is_in_head(tests)
        and TRAITS[tests.buffer].to_client
        and all(map(_takes_no_variable, tests.tests))
    )


def _takes_no_variable(test: PayloadTest) -> bool:
    if isinstance(test, Content):
        return not any(isinstance(it, model.Variable) for it in (test.start, test.span))
    return isinstance(test, model.Pcre | model.Size)

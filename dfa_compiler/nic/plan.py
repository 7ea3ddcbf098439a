"""Chooses what the NIC looks for on behalf of one rule."""

import math
from dataclasses import dataclass

from dfa_compiler.inspection import WINDOW_BYTES
from dfa_compiler.model import ByteJump, Content, Rule, Scope
from dfa_compiler.nic.checks import byte_test_checks, content_checks, header_checks
from dfa_compiler.nic.layout import ANYWHERE, Check, Source
from dfa_compiler.nic.placement import START, Place, Placed, place_tests
from dfa_compiler.nic.rarity import Excerpt, rarest_excerpt
from dfa_compiler.profile import NO_PROFILE, Profile

RARE_BITS = 20
"""A literal less rare than this hits too often to be in the automaton without need."""

FAIRLY_RARE_BITS = 9
"""Enough for the content that a rule's author holds to be its rarest."""

MOST_PROBED_OFFSETS = 4
FURTHEST_PROBE = 4096
MOST_PAYLOAD_CHECKS = 24


@dataclass(frozen=True, slots=True)
class Budget:
    """How much of the automaton a rule may take."""

    literal_bytes: int
    other_literals: int


@dataclass(frozen=True, slots=True)
class ProbedByte:
    """The trigger is one of `values` at one of `offsets` from the start."""

    offsets: range
    values: frozenset[int]


@dataclass(frozen=True, slots=True)
class Plan:
    trigger: bytes | ProbedByte | None
    """A folded literal, a probed byte, or None when the header alone must do."""
    earliest: int
    latest: int
    checks: tuple[Check, ...]
    other_literals: tuple[bytes, ...]
    reach: int


@dataclass(frozen=True, slots=True)
class _Choice:
    content: Content
    placed: Placed
    excerpt: Excerpt

    @property
    def end(self) -> Place:
        return self.placed.place.after(self.excerpt.end)


def _choices(tests: list[Placed], most_bytes: int, profile: Profile) -> list[_Choice]:
    """The best excerpt of each content, rarest first."""
    choices = [
        _Choice(placed.test, placed, rarest_excerpt(placed.test.pattern, most_bytes, profile))
        for placed in tests
        if isinstance(placed.test, Content)
    ]
    return sorted(choices, key=lambda choice: -choice.excerpt.bits)


def _choose_trigger(
    tests: list[Placed], literals: list[_Choice], profile: Profile
) -> tuple[bytes | ProbedByte | None, _Choice | None]:
    if literals and literals[0].excerpt.bits >= RARE_BITS:
        return literals[0].excerpt.text, literals[0]
    for choice in _choices(tests, 1, profile):
        end = choice.end
        if end.latest - end.earliest < MOST_PROBED_OFFSETS and end.latest <= FURTHEST_PROBE:
            byte = choice.content.pattern[choice.excerpt.start : choice.excerpt.end]
            values = byte.lower() + byte.upper() if choice.content.nocase else byte
            return ProbedByte(range(end.earliest - 1, int(end.latest)), frozenset(values)), choice
    for choice in literals:
        if len(choice.excerpt.text) > 1:
            return choice.excerpt.text, choice
    return None, None


def _payload_checks(placed: Placed, trigger: _Choice | None) -> list[Check]:
    """The checks of a test whose distance from the trigger or the start is fixed."""
    if trigger and placed.place.base == trigger.end.base:
        source, offset = Source.TRIGGER, placed.place.offset - trigger.end.offset
    elif placed.place.base == START:
        source, offset = Source.START, placed.place.offset
    else:
        return []
    if abs(offset) + placed.length > FURTHEST_PROBE:
        return []
    if not isinstance(placed.test, Content):
        return list(byte_test_checks(placed.test, source, offset))
    checks = list(content_checks(placed.test, source, offset))
    if trigger and placed is trigger.placed:
        # What the trigger has shown already, but for its case, comes last.
        seen = -len(trigger.excerpt.text)
        checks.sort(key=lambda check: seen <= check.offset and check.offset + check.width <= 0)
    return checks


def _reach(rule: Rule, tests: list[Placed], trigger: _Choice | None) -> int:
    if rule.scope is Scope.PACKET or not trigger:
        return 0
    waits = (
        rule.fields
        or rule.services
        or rule.xbits
        or rule.flowints
        or any(flowbit.is_test for flowbit in rule.flowbits)
        or any(isinstance(test, ByteJump) for test in rule.payload)
    )
    if waits or len(tests) < len(rule.payload):
        return WINDOW_BYTES
    furthest = max(
        placed.length
        + (
            placed.place.offset - trigger.end.offset
            if placed.place.base == trigger.end.base
            else placed.place.latest - trigger.end.earliest
        )
        for placed in tests
    )
    return int(min(furthest, WINDOW_BYTES))


def plan_rule(rule: Rule, budget: Budget, profile: Profile = NO_PROFILE) -> Plan:
    tests = list(place_tests(rule.payload, rule.scope))
    literals = _choices(tests, budget.literal_bytes, profile)
    trigger, choice = _choose_trigger(tests, literals, profile)

    checks = {id(placed): _payload_checks(placed, choice) for placed in tests}
    # One from each test before a second from any.
    ranked = sorted(
        (pair for each in checks.values() for pair in enumerate(each)), key=lambda pair: pair[0]
    )
    others = [
        other.excerpt.text
        for other in literals
        if other.excerpt.bits >= (FAIRLY_RARE_BITS if other.content.fast_pattern else RARE_BITS)
        and other.excerpt.text != trigger
        and not checks[id(other.placed)]
    ]
    end = choice.end if choice else Place(latest=math.inf)
    return Plan(
        trigger=trigger,
        earliest=min(end.earliest, ANYWHERE),
        latest=int(max(0, min(end.latest, ANYWHERE))),
        checks=(*header_checks(rule), *(check for _, check in ranked[:MOST_PAYLOAD_CHECKS])),
        other_literals=tuple(dict.fromkeys(others))[: budget.other_literals],
        reach=_reach(rule, tests, choice),
    )

"""Says how the compiler splits a rule between the NIC and the host, and why."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from dfa_compiler import model
from dfa_compiler.host import build_host_database
from dfa_compiler.host.listing import listings
from dfa_compiler.host.stages import rule_stage
from dfa_compiler.model import Content, PayloadTest, Rule
from dfa_compiler.nic.layout import ANYWHERE, Check, Source
from dfa_compiler.nic.plan import Plan, ProbedByte
from dfa_compiler.nic.tables import filtered_rules, plan_rules
from dfa_compiler.profile import NO_PROFILE, Profile
from dfa_compiler.protocols import Stage

_NOT_PLAIN = re.compile(rb'[^ -~]+|["|;\\]')
_PLACES = {
    Source.START: "at fixed offsets",
    Source.TRIGGER: "in and around the hit",
    Source.NETWORK_HEADER: "of the IP header",
    Source.TRANSPORT_HEADER: "of the transport header",
}
_MOMENTS = {
    Stage.FIRST: "once the start line, hello, message or banner has come",
    Stage.SECOND: "once the headers, certificates or key exchange have come",
    Stage.GROWING: "each time that the body, file or state grows",
    Stage.WHOLE: "once the body or file is whole, since more bytes could undo a match",
}


class Explainer:
    """The choices for one rule depend on all the others."""

    def __init__(self, rules: Sequence[Rule], profile: Profile = NO_PROFILE) -> None:
        self._rules = rules
        raw = filtered_rules(rules)
        self._plans = dict(zip(map(id, raw), plan_rules(raw, profile), strict=True))
        self._database = build_host_database(rules)

    def on_nic(self, number: int) -> Iterator[str]:
        rule = self._rules[number]
        if plan := self._plans.get(id(rule)):
            yield from _trigger(rule, plan)
            yield from _filter(rule, plan)
            yield "A packet that passes all this goes to the host."
        else:
            yield f"Knows {_names(rule.services, ' or ')} flows by their first bytes."
            yield "Hands them to the host's parser, since only that can find the rule's buffers."

    def on_host(self, number: int) -> Iterator[str]:
        rule = self._rules[number]
        found = dict.fromkeys(listings(self._database, number))
        for buffer, text, nocase in found:
            place = _name(buffer) if buffer is not None else "the payload"
            yield f"Finds the rule by {_quoted(text)}{', in any case,' * nocase} in {place}."
        if not found:
            by = "for every message" if rule.needs_transaction else "by the packet's header"
            yield f"Tries the rule {by}, since it has no literal that would select better."
        if moment := _MOMENTS.get(rule_stage(rule)):
            yield f"Judges it {moment}."
        yield "Tests the whole header, and raises the alert and the verdict."
        if rule.payload:
            yield f"In the {_name(rule.scope).removeprefix('only_')}: {_tests(rule.payload)}"
        for tests in rule.buffers:
            transforms = "".join(f", {_name(it.kind)}" for it in tests.transforms)
            yield f"In {_name(tests.buffer)}{transforms}: {_tests(tests.tests) or 'any bytes'}"
        if rule.fields:
            yield f"Fields: {_names(test.field for test in rule.fields)}"
        state = [f"{_name(use.verb)} {'|'.join(use.names)}" for use in rule.flowbits]
        state += [f"{_name(use.verb)} {use.name}" for use in rule.xbits]
        state += [f"{_name(use.verb)} {use.name}" for use in rule.flowints]
        if state:
            yield f"State: {'; '.join(state)}"


def _trigger(rule: Rule, plan: Plan) -> Iterator[str]:
    if isinstance(plan.trigger, bytes):
        yield f"Scans for {_quoted(plan.trigger)}, in any case: the rarest part of its contents."
        if plan.latest < ANYWHERE:
            yield f"Checks that they end {plan.earliest} to {plan.latest} bytes from the start."
    elif isinstance(plan.trigger, ProbedByte):
        values = " or ".join(_quoted(bytes([value])) for value in sorted(plan.trigger.values))
        offsets = " or ".join(map(str, plan.trigger.offsets))
        yield f"Looks for {values} at offset {offsets}: no content is rare enough to scan for."
    elif rule.payload:
        yield "Cannot scan for it: it has no content of two bytes, or at a fixed place."
        yield "That is costly, unless the header is rare. A content would help."
    else:
        yield "Scans for nothing, since the rule has no test of the payload."


def _filter(rule: Rule, plan: Plan) -> Iterator[str]:
    yield "Checks the protocol, addresses, ports, direction and state of the flow."
    if plan.checks:
        yield f"Checks {', '.join(_checked(plan.checks))}."
    if plan.other_literals:
        yield f"Waits to have seen {' and '.join(map(_quoted, plan.other_literals))} too."
    for use in rule.flowbits:
        if use.verb is model.FlowbitVerb.IS_SET and len(use.names) == 1:
            yield f"Waits for the host to set the flowbit {use.names[0]}."
    if plan.reach > 0:
        yield f"Stays armed for {plan.reach:,} bytes after a hit, since the match may end later."


def _checked(checks: Sequence[Check]) -> Iterator[str]:
    for source in dict.fromkeys(check.source for check in checks):
        if source in _PLACES:
            size = sum(check.width for check in checks if check.source is source)
            yield f"{size} {'byte' if size == 1 else 'bytes'} {_PLACES[source]}"
        else:
            yield f"the {_name(source).replace('_', ' ')}"


def _tests(tests: Sequence[PayloadTest]) -> str:
    return "; ".join(map(_test, tests))


def _test(test: PayloadTest) -> str:
    if isinstance(test, Content):
        return f"content {'!' * test.negated}{_quoted(test.pattern)}"
    if isinstance(test, model.Pcre):
        return f"pcre {'!' * test.negated}/{test.pattern.decode(errors='backslashreplace')}/"
    if isinstance(test, model.IsDataAt):
        return "isdataat"
    return re.sub(r"\B(?=[A-Z])", "_", type(test).__name__).lower()


def _quoted(data: bytes) -> str:
    """As a rule would write it."""
    written = _NOT_PLAIN.sub(lambda run: b"|%s|" % run[0].hex(" ").upper().encode(), data)
    return f'"{written.decode().replace("||", " ")}"'


def _name(member: Enum) -> str:
    return member.name.lower()


def _names(members: Iterable[Enum], separator: str = ", ") -> str:
    return separator.join(sorted(set(map(_name, members))))

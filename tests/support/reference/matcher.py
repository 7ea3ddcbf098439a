"""A slow, plain statement of docs/matching.md. It shares only parsed rules with the product."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from dfa_compiler.model import Action, Content, FlowbitVerb, Scope, ThresholdKind, Track
from tests.support.connection import Side
from tests.support.reference.flow import Flow
from tests.support.reference.headers import field_holds, rules_for
from tests.support.reference.payload import Sight, last_occurrence


@dataclass(frozen=True)
class Match:
    sid: int
    view: str
    """packet, lone, segment, early or window."""
    spans_segments: bool = False
    """The packet's own payload would not have been enough."""
    key_is_old: bool = False
    """The key came in an earlier segment, so only arming can have told the NIC to look."""


class Reference:
    """Thresholds never expire here, so a capture must last less than a second."""

    def __init__(self, rules, inline=False, midstream=False):
        self._rules = sorted(rules, key=_order_of_evaluation)
        self._longest_literals = {rule.sid: _longest_literal(rule) for rule in rules}
        self._inline, self._midstream = inline, midstream or inline
        self._flows = {}
        self._rules_by_direction = {}
        self._threshold_counts = Counter()
        self.alerts = defaultdict(list)
        """For each packet's index, its matches that alert."""
        self.dropped = set()

    def read(self, packets):
        for index, packet in enumerate(packets):
            self._inspect(index, packet)
        return self

    def _inspect(self, index, packet):
        if packet.flow not in self._flows:
            self._flows[packet.flow] = Flow(packet, self._inline, self._midstream)
        flow = self._flows[packet.flow]
        if flow.verdict is Action.DROP or flow.refuses(packet):
            self.dropped.add(index)
            return
        direction = flow, flow.sender_of(packet)
        if direction not in self._rules_by_direction:
            self._rules_by_direction[direction] = rules_for(self._rules, packet)
        rules = [self._rules_by_direction.get((flow, side)) for side in Side]
        if packet.bad_checksum:
            flow = flow.without_memory()
        for showing in flow.accept(packet):
            if flow.verdict is None:
                self._evaluate(rules[showing.sender], index, packet, flow, showing)

    def _evaluate(self, rules, index, packet, flow, showing):
        facts, sizes = flow.facts(packet, showing.sender), flow.stream_sizes()
        seen = (
            showing.payload.data + (showing.window.sight.data if showing.window else b"")
        ).lower()
        spent = flow.directions[showing.sender].spent
        is_own = showing.sender is flow.sender_of(packet)
        addresses = (packet.source, packet.destination)[:: 1 if is_own else -1]
        is_passed = False
        for rule in rules:
            # The one short cut, which makes thousands of rules bearable.
            if self._longest_literals[rule.sid] not in seen:
                continue
            if (
                (is_own or rule.scope is not Scope.PACKET)
                and not rule.needs.value & ~facts
                and all(field_holds(test, packet, sizes) for test in rule.fields)
                and all(_flowbit_holds(bit, flow.flowbits) for bit in rule.flowbits if bit.is_test)
                and (match := _match(rule, showing, spent[rule.sid]))
            ):
                for bit in rule.flowbits:
                    _change_flowbits(bit, flow.flowbits)
                if not is_passed:
                    is_passed = self._act(index, addresses, flow, rule, match) is Action.PASS

    def _act(self, index, addresses, flow, rule, match):
        """Returns the action that was taken, if any."""
        acts, alerts = self._apply_threshold(rule, *addresses)
        if not acts:
            return None
        if alerts and not rule.no_alert and rule.action is not Action.PASS:
            self.alerts[index].append(match)
        drops = rule.action is Action.DROP and self._inline
        if drops:
            self.dropped.add(index)
        covers_flow = rule.address_only or match.view not in ("packet", "lone")
        if covers_flow and (drops or rule.action is Action.PASS):
            flow.verdict = rule.action
        return rule.action

    def _apply_threshold(self, rule, source, destination):
        """Returns whether the rule acts, and whether it alerts."""
        if rule.threshold is None:
            return True, True
        tracked = {
            Track.BY_SOURCE: source,
            Track.BY_DESTINATION: destination,
            Track.BY_BOTH: frozenset([source, destination]),
            Track.BY_RULE: None,
        }[rule.threshold.track]
        self._threshold_counts[rule.sid, tracked] += 1
        seen, count = self._threshold_counts[rule.sid, tracked], rule.threshold.count
        return {
            ThresholdKind.LIMIT: (True, seen <= count),
            ThresholdKind.THRESHOLD: (seen % count == 0, True),
            ThresholdKind.BOTH: (seen >= count, seen == count),
            ThresholdKind.DETECTION_FILTER: (seen > count, True),
        }[rule.threshold.kind]


def _match(rule, showing, spent):
    if rule.scope is Scope.PACKET:
        holds = not rule.payload or last_occurrence(rule.payload, showing.payload)
        return Match(rule.sid, "packet") if holds else None
    if not showing.joins_stream:
        holds = rule.scope is Scope.STREAM and last_occurrence(rule.payload, showing.payload)
        return Match(rule.sid, "lone") if holds else None

    found = list(_in_window(rule, showing.window, spent)) if showing.window else []
    in_payload = last_occurrence(rule.payload, showing.payload, spent)
    if in_payload and (rule.anchored or (showing.is_early and not rule.negates)):
        found.append(("segment" if rule.anchored else "early", showing.payload, in_payload))
    if not found:
        return None
    for _, sight, key in found:
        spent.update(range(sight.first + 1, key), [key])
    view, _, key = found[0]
    key_is_old = view == "window" and key <= showing.window.new_from
    return Match(rule.sid, view, not in_payload, key_is_old)


def _in_window(rule, window, spent):
    for origin in window.origins if rule.anchored else [window.sight.first]:
        first = max(origin, window.sight.first)
        sight = Sight(window.sight.between(first, window.sight.end), first, origin)
        key = last_occurrence(rule.payload, sight, spent)
        only_because_bytes_left = (
            rule.negates
            and key <= window.new_from
            and last_occurrence(rule.payload, sight.until(window.new_from), spent)
        )
        if key and not only_because_bytes_left:
            yield "window", sight, key


def _longest_literal(rule):
    contents = (test for test in rule.payload if isinstance(test, Content) and not test.negated)
    return max((content.pattern.lower() for content in contents), key=len, default=b"")


def _order_of_evaluation(rule):
    tests = any(bit.is_test for bit in rule.flowbits)
    changes = any(not bit.is_test for bit in rule.flowbits)
    by_flowbits = [(False, True), (True, True), (True, False), (False, False)]
    return rule.action, by_flowbits.index((tests, changes)), rule.priority, rule.sid


def _flowbit_holds(bit, flowbits):
    if flowbits is None:
        return False
    return any((name in flowbits) == (bit.verb is FlowbitVerb.IS_SET) for name in bit.names)


def _change_flowbits(bit, flowbits):
    if flowbits is None:
        return
    if bit.verb is FlowbitVerb.SET:
        flowbits.update(bit.names)
    elif bit.verb is FlowbitVerb.UNSET:
        flowbits.difference_update(bit.names)
    elif bit.verb is FlowbitVerb.TOGGLE:
        flowbits.symmetric_difference_update(bit.names)

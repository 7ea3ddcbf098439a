"""Turns a draft into a rule: all that depends on more than one keyword is decided here."""

from collections.abc import Mapping

from dfa_compiler.inspection import Fact
from dfa_compiler.model import (
    Action,
    Field,
    FieldTest,
    Flowbit,
    FlowbitVerb,
    Protocol,
    Rule,
    Scope,
)
from dfa_compiler.rules.checks import check_tests
from dfa_compiler.rules.classification import UNCLASSIFIED, Classification
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.finish_buffers import finish_buffers
from dfa_compiler.rules.services import DIRECTIONS, narrow_by_buffers, narrow_protocol


def finish(draft: Draft, classes: Mapping[str, Classification]) -> Rule:
    if draft.sid is None:
        raise RuleError("the rule has no sid")
    header = draft.header
    buffers = finish_buffers(draft)
    check_tests(draft)

    services, needs = narrow_by_buffers(
        draft.services, draft.needs | header.transport.needs, draft.sections.buffers
    )
    protocol = header.transport.protocol
    if services:
        protocol = narrow_protocol(protocol, services)
    if header.names_ports:
        needs |= Fact.HAS_PORTS

    flowbits = list(draft.flowbits)
    covers_flow = _says_little(draft)
    if covers_flow and not services:
        covers_flow = "flow" not in draft.keywords
        if covers_flow and not header.negates_address:
            needs |= Fact.FIRST_IN_DIRECTION
    elif covers_flow:
        covers_flow = not header.transport.services and draft.needs in DIRECTIONS
        if covers_flow:
            flowbits += _once_for_a_flow(draft)

    fields = list(draft.fields)
    if (number := header.transport.ip_protocol) is not None:
        fields.append(FieldTest(Field.IP_PROTOCOL, number, number))
    classtype = draft.classtypes[0] if draft.classtypes else ""
    if len(draft.classtypes) > 1:
        classtype = min(draft.classtypes, key=lambda name: classes.get(name, UNCLASSIFIED).priority)
    classification = classes.get(classtype, UNCLASSIFIED)

    return Rule(
        sid=draft.sid,
        action=header.action,
        protocol=protocol,
        source=header.source,
        destination=header.destination,
        bidirectional=header.bidirectional,
        needs=needs,
        scope=_scope(draft),
        address_only=covers_flow,
        payload=tuple(draft.sections.payload.tests),
        fields=tuple(fields),
        flowbits=tuple(flowbits),
        threshold=draft.threshold,
        no_alert=draft.no_alert or header.silent,
        services=services,
        buffers=buffers,
        xbits=tuple(draft.xbits),
        flowints=tuple(draft.flowints),
        bypass=draft.bypass,
        alerts_on_pass=(
            header.action is Action.PASS and "alert" in draft.keywords and not draft.no_alert
        ),
        gid=draft.gid,
        rev=draft.rev,
        message=draft.message,
        classtype=classtype,
        category=classification.description,
        priority=classification.priority if draft.priority is None else draft.priority,
        target=draft.target,
        metadata=draft.metadata,
    )


def _scope(draft: Draft) -> Scope:
    transport = draft.header.transport
    packet_only = draft.packet_only or transport.scope is Scope.PACKET
    has_payload = bool(draft.sections.payload.tests)
    if not (has_payload or packet_only or draft.stream_only):
        return Scope.PACKET
    names_stream = draft.stream_only or transport.scope is Scope.STREAM
    can_stream = has_payload and transport.protocol in (Protocol.IP, Protocol.TCP)
    parsed = next((section for section in draft.sections.buffers if section.is_parsed), None)
    if packet_only and parsed:
        raise RuleError(f"{parsed.keyword} cannot be mixed with tests of one packet, such as dsize")
    if packet_only and names_stream:
        raise RuleError("tcp-stream and flow:only_stream cannot be mixed with tests of one packet")
    if draft.stream_only and not can_stream and not parsed:
        raise RuleError("flow:only_stream never matches without a test of TCP payload")
    if packet_only or not can_stream:
        return Scope.PACKET
    return Scope.ONLY_STREAM if draft.stream_only else Scope.STREAM


def _says_little(draft: Draft) -> bool:
    """Whether the rule has only what Suricata allows in its "IP-only" and "protocol-only" rules."""
    return (
        not draft.sections.payload.tests
        and not draft.sections.buffers
        and not draft.flowints
        and not draft.bypass
        and all(test.field is Field.IP_PROTOCOL for test in draft.fields)
        and all(flowbit.verb is FlowbitVerb.SET for flowbit in draft.flowbits)
    )


def _once_for_a_flow(draft: Draft) -> list[Flowbit]:
    """Suricata tries such a rule only when it detects the protocol. No rule can name this bit."""
    name = (f"matched {draft.gid}:{draft.sid}",)
    return [Flowbit(FlowbitVerb.IS_NOT_SET, name), Flowbit(FlowbitVerb.SET, name)]

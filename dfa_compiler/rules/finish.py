"""Turns a draft into a rule: all that depends on more than one keyword is decided here."""

from collections.abc import Mapping

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Content, Field, FieldTest, FlowbitVerb, Protocol, Rule, Scope
from dfa_compiler.rules.classification import UNCLASSIFIED, Classification
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.errors import RuleError


def finish(draft: Draft, classes: Mapping[str, Classification]) -> Rule:
    if draft.sid is None:
        raise RuleError("the rule has no sid")
    _check_contents_fit_dsize(draft)

    header = draft.header
    address_only = _is_address_only(draft)
    needs = draft.needs | header.transport.needs
    if header.names_ports:
        needs |= Fact.HAS_PORTS
    if address_only and not header.negates_address:
        needs |= Fact.FIRST_IN_DIRECTION
    fields = list(draft.fields)
    if (number := header.transport.ip_protocol) is not None:
        fields.append(FieldTest(Field.IP_PROTOCOL, number, number))
    classtype = min(
        draft.classtypes, key=lambda name: classes.get(name, UNCLASSIFIED).priority, default=""
    )
    classification = classes.get(classtype, UNCLASSIFIED)

    return Rule(
        sid=draft.sid,
        action=header.action,
        protocol=header.transport.protocol,
        source=header.source,
        destination=header.destination,
        bidirectional=header.bidirectional,
        needs=needs,
        scope=_scope(draft),
        address_only=address_only,
        payload=tuple(draft.payload),
        fields=tuple(fields),
        flowbits=tuple(draft.flowbits),
        threshold=draft.threshold,
        no_alert=draft.no_alert,
        gid=draft.gid,
        rev=draft.rev,
        message=draft.message,
        classtype=classtype,
        category=classification.description,
        priority=classification.priority if draft.priority is None else draft.priority,
        target=draft.target,
        metadata=tuple(draft.metadata),
    )


def _scope(draft: Draft) -> Scope:
    transport = draft.header.transport
    packet_only = draft.packet_only or transport.scope is Scope.PACKET
    names_stream = draft.stream_only or transport.scope is Scope.STREAM
    can_stream = bool(draft.payload) and transport.protocol in (Protocol.IP, Protocol.TCP)
    if packet_only and names_stream:
        raise RuleError("tcp-stream and flow:only_stream cannot be mixed with tests of one packet")
    if draft.stream_only and not can_stream:
        raise RuleError("flow:only_stream never matches without a test of TCP payload")
    if packet_only or not can_stream:
        return Scope.PACKET
    return Scope.ONLY_STREAM if draft.stream_only else Scope.STREAM


def _is_address_only(draft: Draft) -> bool:
    """Suricata's "IP-only" rules, which may also narrow the protocol and set flowbits."""
    return (
        not draft.payload
        and "flow" not in draft.keywords
        and all(test.field is Field.IP_PROTOCOL for test in draft.fields)
        and all(flowbit.verb is FlowbitVerb.SET for flowbit in draft.flowbits)
    )


def _check_contents_fit_dsize(draft: Draft) -> None:
    sizes = [t.high for t in draft.fields if t.field is Field.PAYLOAD_SIZE and not t.negated]
    if not sizes:
        return
    for test in draft.payload:
        if isinstance(test, Content) and not test.negated:
            offset = test.start if isinstance(test.start, int) and not test.relative else 0
            if (needed := offset + len(test.pattern)) > min(sizes):
                raise RuleError(f"a content needs {needed} bytes, but dsize allows {min(sizes)}")

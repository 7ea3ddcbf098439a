"""What must be said on a flow, and in which headers, for a real rule to fire."""

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Field, FlowbitVerb
from tests.support.connection import CLIENT, SERVER
from tests.support.witness import find_witness

_PACKET_FIELDS = {
    Field.TTL: "ttl",
    Field.IP_ID: "ip_id",
    Field.TCP_WINDOW: "window",
    Field.ICMP_TYPE: "icmp_type",
    Field.ICMP_CODE: "icmp_code",
    Field.ICMP_ID: "icmp_id",
    Field.ICMP_SEQUENCE: "icmp_sequence",
}


def flowbit_setters(rules):
    """For each flowbit, a rule that sets it."""
    return {
        name: rule
        for rule in rules
        for bit in rule.flowbits
        if bit.verb is FlowbitVerb.SET
        for name in bit.names
    }


def messages_for(rule, sender, setters, rng):
    """(sender, payload) for the rules that set its flowbits, then for itself. Empty on failure."""
    needed = [bit.names[0] for bit in rule.flowbits if bit.verb is FlowbitVerb.IS_SET]
    messages = []
    for each in [*(setters[name] for name in needed if name in setters), rule]:
        witness = find_witness(each, rng)
        if witness is None:
            return []
        sides = {Fact.TO_SERVER: CLIENT, Fact.TO_CLIENT: SERVER}
        side = next((side for fact, side in sides.items() if fact in each.needs), sender)
        messages.append((side, witness.payload))
    return messages


def header_fields_for(rule):
    return {
        _PACKET_FIELDS[test.field]: test.low
        for test in rule.fields
        if test.field in _PACKET_FIELDS and not test.negated
    }

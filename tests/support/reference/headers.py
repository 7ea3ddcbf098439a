"""Tests a rule's protocol, addresses, ports and header keywords on a packet."""

import bisect

from dfa_compiler.model import ALL_PORTS, Field, Protocol
from tests.support.frames import ICMP, ICMPV6, TCP, UDP, packed_address

_PROTOCOLS = {TCP: Protocol.TCP, UDP: Protocol.UDP, ICMP: Protocol.ICMP, ICMPV6: Protocol.ICMP}
_ECHO_TYPES = {ICMP: (0, 8, 13, 14), ICMPV6: (128, 129)}


def in_ranges(ranges, value):
    index = bisect.bisect(ranges, (value + 1,))
    return index > 0 and value <= ranges[index - 1][1]


def rules_for(rules, packet):
    """Those whose protocol, addresses and ports fit."""
    protocols = Protocol.IP, _PROTOCOLS.get(packet.protocol)
    source = _fits(packet, packet.source, packet.source_port)
    destination = _fits(packet, packet.destination, packet.destination_port)
    return [
        rule
        for rule in rules
        if rule.protocol in protocols
        and (
            (destination(rule.destination) and source(rule.source))
            or (rule.bidirectional and source(rule.destination) and destination(rule.source))
        )
    ]


def field_holds(test, packet, stream_sizes):
    return any(
        (test.low <= value & test.mask <= test.high) != test.negated
        for value in _values(test.field, packet, stream_sizes)
    )


def _fits(packet, address, port):
    number = int.from_bytes(packed_address(address))
    has_ports, is_ipv6 = packet.protocol in (TCP, UDP), packet.is_ipv6
    return lambda end: (
        (in_ranges(end.ports, port) if has_ports else end.ports == ALL_PORTS)
        and in_ranges(end.addresses.v6 if is_ipv6 else end.addresses.v4, number)
    )


def _values(field, packet, stream_sizes):
    """Empty for a field that the packet lacks, or that no generated packet has."""
    if field is Field.EITHER_SIZE:
        return stream_sizes
    values = {
        Field.PAYLOAD_SIZE: len(packet.payload),
        Field.IP_PROTOCOL: packet.protocol,
        Field.TTL: packet.ttl,
        Field.SAME_ADDRESS: packet.source == packet.destination,
    }
    if stream_sizes:
        values[Field.CLIENT_SIZE], values[Field.SERVER_SIZE] = stream_sizes
    if not packet.is_ipv6:
        values[Field.TOS] = packet.tos
        values[Field.IP_ID] = packet.ip_id
        values[Field.FRAGMENT_BITS] = packet.fragment_bits
        values[Field.FRAGMENT_OFFSET] = packet.fragment_offset
    if packet.protocol == TCP:
        values[Field.TCP_FLAGS] = packet.flags
        values[Field.TCP_SEQUENCE] = packet.sequence
        values[Field.TCP_ACKNOWLEDGEMENT] = packet.acknowledgement
        values[Field.TCP_WINDOW] = packet.window
    if packet.protocol in (ICMP, ICMPV6):
        values[Field.ICMP_TYPE] = packet.icmp_type
        values[Field.ICMP_CODE] = packet.icmp_code
        if packet.icmp_type in _ECHO_TYPES[packet.protocol]:
            values[Field.ICMP_ID] = packet.icmp_id
            values[Field.ICMP_SEQUENCE] = packet.icmp_sequence
    return [values[field]] if field in values else []

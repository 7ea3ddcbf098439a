"""The protocol, address and port conditions of filters."""

import functools
import operator
from collections.abc import Sequence

from dfa_compiler.inspection import Fact, View
from dfa_compiler.model import Endpoint, Protocol, Ranges, Rule
from dfa_compiler.nic.layout import Header, PortRange, Transport

TRANSPORTS: dict[Protocol, tuple[Transport, ...]] = {
    Protocol.IP: tuple(Transport),
    Protocol.TCP: (Transport.TCP,),
    Protocol.UDP: (Transport.UDP,),
    Protocol.ICMP: (Transport.OTHER,),
}

NO_PACKET = Header(Fact(0), View(0), 0, 0, PortRange(0, 0), PortRange(0, 0))


def orientations(rule: Rule) -> list[tuple[Endpoint, Endpoint]]:
    """The (source, destination) pairs that a rule applies to."""
    forward = (rule.source, rule.destination)
    return [forward, forward[::-1]] if rule.bidirectional else [forward]


def port_hull(ports: Ranges) -> PortRange:
    return PortRange(ports[0][0], ports[-1][1] - ports[0][0]) if ports else PortRange(0, 0)


def exact_ports(ports: Ranges) -> list[PortRange]:
    """Empty when the hull is exact."""
    return [PortRange(low, high - low) for low, high in ports] if len(ports) > 1 else []


def telling_ports(source: Endpoint, destination: Endpoint) -> list[PortRange]:
    """Those of the end that has fewer."""
    ports = min(source.ports, destination.ports, key=lambda it: sum(b - a + 1 for a, b in it))
    return [PortRange(low, high - low) for low, high in ports]


def _widest(ranges: Sequence[PortRange]) -> PortRange:
    low = min(ports.low for ports in ranges)
    return PortRange(low, max(ports.low + ports.extent for ports in ranges) - low)


def loosest_header(headers: Sequence[Header]) -> Header:
    """A header that holds whenever one of `headers` does."""
    if len(headers) < 2:
        return headers[0] if headers else NO_PACKET
    return Header(
        functools.reduce(operator.and_, {header.needs for header in headers}),
        functools.reduce(operator.or_, {header.views for header in headers}),
        functools.reduce(operator.or_, {header.source_groups for header in headers}),
        functools.reduce(operator.or_, {header.destination_groups for header in headers}),
        _widest([header.source_ports for header in headers]),
        _widest([header.destination_ports for header in headers]),
    )

"""The part of a rule before its options: action, protocol, addresses, ports and direction."""

import functools
import re
from collections.abc import Mapping

from dfa_compiler.inspection import Fact
from dfa_compiler.model import NO_FACTS, Action, Addresses, Endpoint, Protocol, Scope
from dfa_compiler.protocols import TRAITS, Buffer, Service
from dfa_compiler.record import record
from dfa_compiler.rules import unsupported
from dfa_compiler.rules.errors import RuleError, shown, unknown
from dfa_compiler.rules.lists import ListParser
from dfa_compiler.rules.services import SERVICES, carrier
from dfa_compiler.rules.spaces import ADDRESSES, PORTS, split_families
from dfa_compiler.rules.values import first_word


@record
class Transport:
    """What the name of a protocol stands for."""

    protocol: Protocol
    needs: Fact = NO_FACTS
    scope: Scope | None = None
    ip_protocol: int | None = None
    """Set for a protocol that the NIC does not parse, and so knows only by its number."""
    services: frozenset[Service] = frozenset()


_REJECTS = ("reject", "rejectsrc", "rejectdst", "rejectboth")
ACTIONS = {
    "alert": Action.ALERT,
    "pass": Action.PASS,
    **dict.fromkeys(("drop", "block", "sdrop", *_REJECTS), Action.DROP),
}

PROTOCOLS = {
    "ip": Transport(Protocol.IP),
    "ipv4": Transport(Protocol.IP, Fact.IPV4),
    "ip4": Transport(Protocol.IP, Fact.IPV4),
    "ipv6": Transport(Protocol.IP, Fact.IPV6),
    "ip6": Transport(Protocol.IP, Fact.IPV6),
    "tcp": Transport(Protocol.TCP),
    "tcp-pkt": Transport(Protocol.TCP, scope=Scope.PACKET),
    "tcp-stream": Transport(Protocol.TCP, scope=Scope.STREAM),
    "udp": Transport(Protocol.UDP),
    "icmp": Transport(Protocol.ICMP),
    "icmpv4": Transport(Protocol.ICMP, Fact.IPV4),
    "icmpv6": Transport(Protocol.ICMP, Fact.IPV6),
    "sctp": Transport(Protocol.IP, scope=Scope.PACKET, ip_protocol=132),
    **{name: Transport(carrier(each), services=each) for name, each in SERVICES.items()},
    "netbios-ssn": Transport(Protocol.TCP, services=SERVICES["smb"]),
    "file": Transport(Protocol.TCP, services=TRAITS[Buffer.FILE_DATA].services),
}

_ARROWS = ("->", "<>")
_SPACE_INSIDE_LIST = re.compile(r"(?<=[\[,!]) | (?=[\],])")


@record
class Header:
    action: Action
    transport: Transport
    source: Endpoint
    destination: Endpoint
    bidirectional: bool
    names_ports: bool
    negates_address: bool
    rejects: bool
    silent: bool


class HeaderParser:
    """Rule sets repeat a few headers many times, so results are kept and shared."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._address_lists = ListParser(ADDRESSES, variables)
        self._ports = functools.cache(ListParser(PORTS, variables).parse)
        self._addresses = functools.cache(self._parse_addresses)
        self._shared: dict[Addresses, Addresses] = {}
        self.parse = functools.cache(self._parse)

    def addresses(self, text: str) -> Addresses:
        return self._addresses(text)[0]

    def _parse(self, text: str) -> Header:
        action_name, rest = first_word(text)
        protocol_name, rest = first_word(rest)
        action = _action(action_name.lower())
        transport = _transport(protocol_name.lower())
        fields = _with_omitted(_SPACE_INSIDE_LIST.sub("", " ".join(rest.split())).split())
        if len(fields) != 5:
            raise RuleError(f"expected 'ADDRESS PORT -> ADDRESS PORT (', found {shown(rest)}")
        source, source_ports, arrow, destination, destination_ports = fields
        if arrow not in _ARROWS:
            raise RuleError(f"the direction must be -> or <>, not {shown(arrow)}")
        names_ports = source_ports.lower() != "any" or destination_ports.lower() != "any"
        if names_ports and transport.ip_protocol is not None:
            raise RuleError(f"ports are not supported with {protocol_name}")
        sources, negates_source = self._addresses(source)
        destinations, negates_destination = self._addresses(destination)
        return Header(
            action=action,
            transport=transport,
            source=Endpoint(sources, self._ports(source_ports)[0]),
            destination=Endpoint(destinations, self._ports(destination_ports)[0]),
            bidirectional=arrow == "<>",
            names_ports=names_ports,
            negates_address=negates_source or negates_destination,
            rejects=action_name.lower() in _REJECTS,
            silent=action_name.lower() == "sdrop",
        )

    def _parse_addresses(self, text: str) -> tuple[Addresses, bool]:
        ranges, negates = self._address_lists.parse(text)
        addresses = split_families(ranges)
        return self._shared.setdefault(addresses, addresses), negates


def _with_omitted(fields: list[str]) -> list[str]:
    """Snort 3 lets a rule leave out its ports, or all that follows the protocol."""
    fields = fields or ["any", "->", "any"]
    if len(fields) in (3, 4) and fields[1] in _ARROWS:
        fields = [fields[0], "any", *fields[1:]]
    if len(fields) == 4 and fields[2] in _ARROWS:
        fields = [*fields, "any"]
    return fields


def _action(name: str) -> Action:
    if name in ACTIONS:
        return ACTIONS[name]
    if name in unsupported.ACTIONS:
        raise RuleError(f"action '{name}' is not supported")
    if name in unsupported.SNORT_DIRECTIVES:
        raise RuleError(f"'{name}' is a line of Snort's configuration, not a rule")
    raise unknown("action", name, ACTIONS)


def _transport(name: str) -> Transport:
    if name in PROTOCOLS:
        return PROTOCOLS[name]
    if name in unsupported.PROTOCOLS:
        raise RuleError(f"protocol '{name}' is not supported")
    if not name:
        raise RuleError("the rule names no protocol")
    raise unknown("protocol", name, [*PROTOCOLS, *unsupported.PROTOCOLS])

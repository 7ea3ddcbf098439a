"""Application protocols by name, and those that a rule's header, keywords and buffers all allow."""

import functools
from collections.abc import Sequence

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Protocol
from dfa_compiler.protocols import TRAITS, Service
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.sections import Section

SERVICES = {
    "http": frozenset({Service.HTTP}),
    "http1": frozenset({Service.HTTP}),
    "tls": frozenset({Service.TLS}),
    "ssl": frozenset({Service.TLS}),
    "dns": frozenset({Service.DNS}),
    "ssh": frozenset({Service.SSH}),
    "smtp": frozenset({Service.SMTP}),
    "ftp": frozenset({Service.FTP}),
    "smb": frozenset({Service.SMB}),
    "dcerpc": frozenset({Service.DCERPC, Service.SMB}),  # As in Suricata, since SMB carries it.
}

_OVER_UDP = frozenset({Service.DNS, Service.DCERPC, Service.FAILED})
DIRECTIONS = Fact.TO_SERVER | Fact.TO_CLIENT


def carrier(services: frozenset[Service]) -> Protocol:
    return Protocol.IP if services & _OVER_UDP else Protocol.TCP


@functools.cache
def narrow_protocol(protocol: Protocol, services: frozenset[Service]) -> Protocol:
    if protocol is Protocol.IP:
        return carrier(services)
    if protocol is Protocol.ICMP or (protocol is Protocol.UDP and not services & _OVER_UDP):
        raise RuleError(f"{_names(services)} is not carried by {protocol.name.lower()}")
    return protocol


def narrow_by_buffers(
    services: frozenset[Service], needs: Fact, sections: Sequence[Section]
) -> tuple[frozenset[Service], Fact]:
    """The services and the direction in which all these buffers exist."""
    for section in sections:
        if section.buffer is None or not (traits := TRAITS[section.buffer]).services:
            continue
        if services and services.isdisjoint(traits.services):
            raise RuleError(f"{section.keyword} is not supported with {_names(services)}")
        if services != traits.services:
            services = services & traits.services if services else traits.services
        if traits.to_server != traits.to_client:
            needs |= Fact.TO_SERVER if traits.to_server else Fact.TO_CLIENT
            if DIRECTIONS in needs:
                side = "to the server" if traits.to_server else "to the client"
                raise RuleError(
                    f"conflicting directions: {section.keyword} is only in what is sent {side}"
                )
    if DIRECTIONS in needs:
        raise RuleError("conflicting directions: flow names one, and a buffer the other")
    if Service.SMTP in services and Fact.TO_CLIENT in needs and any(s.is_parsed for s in sections):
        services -= {Service.SMTP}
        if not services:
            raise RuleError("conflicting directions: smtp sends files only to the server")
    return services, needs


def _names(services: frozenset[Service]) -> str:
    return " or ".join(service.name.lower() for service in sorted(services))

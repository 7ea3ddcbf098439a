"""Addresses and ports as ternary matches."""

from collections.abc import Iterator, Mapping

from control_plane.p4_entries import Match, Ternary
from control_plane.policy.model import Address, Endpoints

ANY = Ternary(0, 0)

_IPV4_MAPPED = 0xFFFF << 32
_ADDRESS_MASK = 2**128 - 1
_PORT_MASK = 2**16 - 1


def mapped(address: Address) -> int:
    return int(address) | (_IPV4_MAPPED if address.version == 4 else 0)


def address_matches(endpoints: Endpoints) -> list[Ternary]:
    found = (
        Ternary(mapped(network.network_address), _ADDRESS_MASK ^ int(network.hostmask))
        for network in endpoints.networks
    )
    return list(found) or [ANY]


def port_matches(endpoints: Endpoints) -> list[Ternary]:
    return [match for ports in endpoints.ports for match in _prefixes(ports)] or [ANY]


def _prefixes(ports: range) -> Iterator[Ternary]:
    first = ports.start
    while first < ports.stop:
        size = first & -first or _PORT_MASK + 1
        while first + size > ports.stop:
            size //= 2
        yield Ternary(first, _PORT_MASK & -size)
        first += size


def covers(wide: Ternary, narrow: Ternary) -> bool:
    return wide.mask & narrow.mask == wide.mask and narrow.value & wide.mask == wide.value


def key(fields: Mapping[str, Ternary]) -> dict[str, Match]:
    """P4Runtime wants a field that matches anything left out."""
    return {name: match for name, match in fields.items() if match.mask}

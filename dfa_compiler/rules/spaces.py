"""Addresses and ports as points on a line, so that one list parser serves both."""

import socket
from collections.abc import Callable

from dfa_compiler.model import ALL_PORTS, Addresses, Ranges
from dfa_compiler.record import record
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import U16, U32, integer

# IPv6 lies above IPv4, with a gap so that their ranges never merge.
_IPV6_BASE = 2**33


@record
class Space:
    noun: str
    families: Ranges
    parse_item: Callable[[str], tuple[int, int]]


def split_families(ranges: Ranges) -> Addresses:
    return Addresses(
        v4=tuple(pair for pair in ranges if pair[0] < _IPV6_BASE),
        v6=tuple((low - _IPV6_BASE, high - _IPV6_BASE) for low, high in ranges if high > U32),
    )


def _address_range(text: str) -> tuple[int, int]:
    family, bits, base = (
        (socket.AF_INET6, 128, _IPV6_BASE) if ":" in text else (socket.AF_INET, 32, 0)
    )

    def number(address: str) -> int:
        try:
            return int.from_bytes(socket.inet_pton(family, address))
        except (OSError, ValueError):
            raise RuleError(f"{shown(text)} is not an address") from None

    if "/" in text:
        address, _, mask = text.partition("/")
        if "." in mask:
            host_bits = number(mask) ^ U32
        elif mask.isdecimal() and len(mask) <= 3 and int(mask) <= bits:
            host_bits = (1 << bits - int(mask)) - 1
        else:
            raise RuleError(f"the prefix length of {shown(text)} is not between 0 and {bits}")
        if host_bits & host_bits + 1:
            raise RuleError(f"the netmask of {shown(text)} has gaps")
        low = number(address) & ~host_bits
        high = low | host_bits
    else:
        first, dash, last = text.partition("-")
        low = number(first)
        high = number(last) if dash else low
    return base + low, base + high


def _port_range(text: str) -> tuple[int, int]:
    first, colon, last = text.partition(":")
    try:
        low = integer(first or "0", 0, U16)
        return low, integer(last or str(U16), 0, U16) if colon else low
    except RuleError:
        raise RuleError(f"{shown(text)} is not a port (0 to {U16}) or a range low:high") from None


ADDRESSES = Space("address", ((0, U32), (_IPV6_BASE, _IPV6_BASE + 2**128 - 1)), _address_range)
PORTS = Space("port", ALL_PORTS, _port_range)

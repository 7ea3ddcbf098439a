"""Addresses, ranges and quantities, as a policy file spells them."""

import ipaddress
import re
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path

from control_plane.policy.document import Value, nearest
from control_plane.policy.model import Address, Network, PolicyError
from dfa_compiler.text_files import NUL_BYTES

_RANGE = re.compile(r"([0-9]{1,20})(?:\s*[-:]\s*([0-9]{1,20}))?")
_QUANTITY = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?)\s*(.*)")
_MAC = re.compile(r"[0-9a-fA-F]{2}(?:[:-][0-9a-fA-F]{2}){5}")
_COMMENT = re.compile("[#;].*")

_PROTOCOLS = {
    "tcp": [socket.IPPROTO_TCP],
    "udp": [socket.IPPROTO_UDP],
    "icmp": [socket.IPPROTO_ICMP, socket.IPPROTO_ICMPV6],
    "gre": [socket.IPPROTO_GRE],
    "esp": [socket.IPPROTO_ESP],
    "sctp": [socket.IPPROTO_SCTP],
}
_DSCP_NAMES = {
    "ef": 46,
    "le": 1,
    **{f"cs{level}": level << 3 for level in range(8)},
    **{f"af{level}{drop}": level << 3 | drop << 1 for level in range(1, 5) for drop in (1, 2, 3)},
}
_PREFIXES = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9}

BYTES = {f"{prefix}B": size for prefix, size in _PREFIXES.items()}
BYTES_A_SECOND = {
    **{f"{prefix}bit/s": size / 8 for prefix, size in _PREFIXES.items()},
    **{f"{unit}/s": size for unit, size in BYTES.items()},
}
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}


def _parse_network(text: str) -> Network:
    found = ipaddress.ip_network(text, strict=False)
    mapped = found.network_address.ipv4_mapped if found.version == 6 else None
    return ipaddress.IPv4Network((mapped, found.prefixlen - 96)) if mapped else found


def network(value: Value) -> Network:
    try:
        return _parse_network(value.text)
    except ValueError:
        value.fail(f"'{value.text}' is not an IP address or a prefix")


def address(value: Value) -> Address:
    try:
        return ipaddress.ip_address(value.text)
    except ValueError:
        value.fail(f"'{value.text}' is not an IP address")


def networks_in(path: Path, listing: str) -> Iterator[Network]:
    """One on each line. ET's comments begin with #, and Spamhaus's with a semicolon."""
    if "\0" in listing:
        raise PolicyError(f"{path}: {NUL_BYTES}")
    for number, line in enumerate(re.split(r"\r\n?|\n", listing), start=1):
        # Files that were concatenated have byte-order marks in the middle.
        if text := _COMMENT.sub("", line).lstrip("\ufeff").strip():
            try:
                yield _parse_network(text)
            except ValueError:
                problem = f"'{text[:60]}' is not an IP address or a prefix"
                raise PolicyError(f"{path}:{number}: {problem}") from None


def number_range(value: Value, what: str, most: int) -> range:
    found = _RANGE.fullmatch(value.text)
    numbers = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not numbers or numbers[-1] > most:
        value.fail(f"'{value.text}' is not a {what} up to {most}, or a range such as 20-25")
    return numbers


def quantity(value: Value, units: Mapping[str, float], most: int) -> int:
    found = _QUANTITY.fullmatch(value.text)
    if not found or found[2] not in units:
        value.fail(f"'{value.text}' is not a number with one of the units {', '.join(units)}")
    amount = round(float(found[1]) * units[found[2]])
    if not 1 <= amount <= most:
        value.fail(f"'{value.text}' is too {'small' if amount < 1 else 'large'}")
    return amount


def mac(value: Value) -> int:
    if not _MAC.fullmatch(value.text):
        value.fail(f"'{value.text}' is not a MAC address such as 02:00:00:00:00:01")
    return int(re.sub("[:-]", "", value.text), 16)


def protocols(value: Value) -> list[int]:
    if isinstance(value.data, int):
        return list(number_range(value, "protocol", 255))
    if value.text.lower() not in _PROTOCOLS:
        value.fail(f"unknown protocol '{value.text}'; {nearest(value.text, _PROTOCOLS)}")
    return list(map(int, _PROTOCOLS[value.text.lower()]))


def dscp(value: Value) -> int:
    if isinstance(value.data, int):
        return value.data
    if value.text.lower() not in _DSCP_NAMES:
        value.fail(f"unknown dscp '{value.text}'; {nearest(value.text, _DSCP_NAMES)}")
    return _DSCP_NAMES[value.text.lower()]

"""Files each raw rule under what is rarest about it: a literal, its addresses or its ports."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from dfa_compiler.host import layout
from dfa_compiler.host.finders import Finders
from dfa_compiler.host.literals import Literal, required_literals
from dfa_compiler.image import Image, Span
from dfa_compiler.inspection import Fact
from dfa_compiler.model import Addresses, Protocol, Ranges, Rule

_RARE_BITS = 12
"""A literal less rare than this is in so many buffers that ports or addresses select better."""

_TRUSTED_BITS = 9
"""A `fast_pattern` this rare is taken: its author knows which strings are common in traffic."""

_FEW_PORTS = 1024
_FEW_ADDRESSES = 1 << 23
"""Fewer than a private network has, since that is at one end of nearly every packet."""

_RulesByRanges = dict[Ranges, list[int]]


@dataclass
class _Group:
    by_literal: dict[Literal, list[int]] = field(default_factory=lambda: defaultdict(list))
    by_ports: _RulesByRanges = field(default_factory=lambda: defaultdict(list))
    everywhere: list[int] = field(default_factory=list)


def add_candidate_indexes(image: Image, finders: Finders, rules: Sequence[Rule]) -> None:
    groups = {
        (protocol, direction): _Group()
        for protocol in Protocol
        for direction in (Fact.TO_SERVER, Fact.TO_CLIENT)
    }
    by_v4: _RulesByRanges = defaultdict(list)
    by_v6: _RulesByRanges = defaultdict(list)
    for number, rule in enumerate(rules):
        if rule.needs_transaction:
            continue
        direction_needed = rule.needs & (Fact.TO_SERVER | Fact.TO_CLIENT)
        homes = [
            group
            for (protocol, direction), group in groups.items()
            if rule.protocol in (Protocol.IP, protocol) and direction_needed in (0, direction)
        ]
        literal, is_rare = _best_literal(rule)
        if literal and is_rare:
            for group in homes:
                group.by_literal[literal].append(number)
            continue
        addresses = min(rule.source.addresses, rule.destination.addresses, key=_address_count)
        ports = min(rule.source.ports, rule.destination.ports, key=_size)
        if _address_count(addresses) <= _FEW_ADDRESSES:
            by_v4[addresses.v4].append(number)
            by_v6[_prefixes(addresses.v6)].append(number)
            continue
        for group in homes:
            if _size(ports) <= _FEW_PORTS:
                group.by_ports[ports].append(number)
            elif literal:
                group.by_literal[literal].append(number)
            else:
                group.everywhere.append(number)

    for group in groups.values():
        scanner, by_port = (
            finders.scanner(group.by_literal),
            _slices(image, finders, group.by_ports),
        )
        image.append(layout.Group(scanner, by_port, finders.refs(group.everywhere)))
    image.append(
        layout.AddressIndex(_slices(image, finders, by_v4), _slices(image, finders, by_v6))
    )


def _best_literal(rule: Rule) -> tuple[Literal | None, bool]:
    """And whether it is rare."""
    best, most = None, (False, 0)
    for literal, is_fast_pattern in required_literals(rule.payload, has_size=False, has_end=True):
        rarity = literal.rarity
        if (merit := (is_fast_pattern and rarity >= _TRUSTED_BITS, rarity)) > most:
            best, most = literal, merit
    return best, most[0] or most[1] >= _RARE_BITS


def _size(ranges: Ranges) -> int:
    return sum(high - low + 1 for low, high in ranges)


def _prefixes(v6: Ranges) -> Ranges:
    return tuple((low >> 96, high >> 96) for low, high in v6)


def _address_count(addresses: Addresses) -> int:
    return _size(addresses.v4) + _size(_prefixes(addresses.v6))


def _slices(image: Image, finders: Finders, rules: _RulesByRanges) -> Span[layout.Slice]:
    """Cuts the values wherever a range begins or ends."""
    lists = list(rules.values())
    changes: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for owner, ranges in enumerate(rules):
        for low, high in ranges:
            changes[low].append((owner, 1))
            changes[high + 1].append((owner, -1))
    changes.pop(2**32, None)

    @functools.cache
    def refs(owners: frozenset[int]) -> Span[layout.RuleRef]:
        return finders.refs(sorted(number for owner in owners for number in lists[owner]))

    # Counted, because the IPv6 ranges of one rule may share their first 32 bits.
    depths: dict[int, int] = {}
    slices = []
    for start in sorted(changes):
        for owner, change in changes[start]:
            if depth := depths.pop(owner, 0) + change:
                depths[owner] = depth
        slices.append(layout.Slice(start, refs(frozenset(depths))))
    return image.add_all(layout.Slice, slices)

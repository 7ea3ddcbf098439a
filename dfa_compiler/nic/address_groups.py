"""Folds the rules' address lists into 32 groups, which P4 tables look up by longest prefix."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from dfa_compiler.model import ALL_ADDRESSES, Addresses, Ranges
from dfa_compiler.nic.layout import EVERY_ADDRESS
from dfa_compiler.record import record

# Lists that hold few addresses lose little by sharing a group. Wide ones share only each other's.
_NARROW_LISTS = 1 << 31
_WIDE_LISTS = 1 << 30
_OWN_GROUPS = tuple(1 << bit for bit in range(1, 30))
_POPULAR_USES = 8
_WIDE_SHARE = 1 / 256

MOST_PREFIXES = 65536
"""One bank's half of a groups table."""


@record
class GroupPrefix:
    version: Literal[4, 6]
    address: int
    length: int
    groups: int


def _is_wide(addresses: Addresses) -> bool:
    return any(
        sum(high - low + 1 for low, high in ranges) > 2**bits * _WIDE_SHARE
        for ranges, bits in ((addresses.v4, 32), (addresses.v6, 128))
    )


def assign_groups(uses: Iterable[Addresses]) -> dict[Addresses, int]:
    """Gives each list the mask of a group that holds at least its addresses."""
    groups = {ALL_ADDRESSES: EVERY_ADDRESS}
    unused = iter(_OWN_GROUPS)
    for addresses, count in Counter(uses).most_common():
        if addresses not in groups:
            shared = _WIDE_LISTS if _is_wide(addresses) else _NARROW_LISTS
            deserves_one = shared == _WIDE_LISTS or count >= _POPULAR_USES
            groups[addresses] = next(unused, shared) if deserves_one else shared
    return groups


def _merge(ranges: Iterable[tuple[int, int]], blurred_bits: int) -> Ranges:
    blur = (1 << blurred_bits) - 1
    merged: list[tuple[int, int]] = []
    for low, high in sorted((low & ~blur, high | blur) for low, high in ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(merged[-1][1], high))
        else:
            merged.append((low, high))
    return tuple(merged)


def _blocks(low: int, high: int) -> Iterator[tuple[int, int]]:
    """The aligned blocks that make up a range, as (address, size)."""
    while low <= high:
        size = 1 << (high - low + 1).bit_length() - 1
        size = min(size, low & -low or size)
        yield low, size
        low += size


def _covers(ranges: Ranges, low: int, size: int) -> bool:
    before = bisect.bisect_left(ranges, (low + 1, 0)) - 1
    return before >= 0 and ranges[before][1] >= low + size - 1


def _prefixes(
    version: Literal[4, 6], members: dict[int, list[tuple[int, int]]]
) -> list[GroupPrefix]:
    bits = 32 if version == 4 else 128
    # Lists too long for the table are widened, and the host tells the difference.
    for blurred_bits in range(0, bits + 1, 4):
        merged = {group: _merge(ranges, blurred_bits) for group, ranges in members.items()}
        blocks = {
            block for ranges in merged.values() for pair in ranges for block in _blocks(*pair)
        }
        if len(blocks) <= MOST_PREFIXES:
            break
    return [
        GroupPrefix(
            version,
            address,
            bits - (size.bit_length() - 1),
            sum(group for group, ranges in merged.items() if _covers(ranges, address, size)),
        )
        for address, size in sorted(blocks)
    ]


def group_prefixes(groups: dict[Addresses, int]) -> list[GroupPrefix]:
    v4: dict[int, list[tuple[int, int]]] = defaultdict(list)
    v6: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for addresses, group in groups.items():
        if group != EVERY_ADDRESS:
            v4[group] += addresses.v4
            v6[group] += addresses.v6
    return _prefixes(4, v4) + _prefixes(6, v6)

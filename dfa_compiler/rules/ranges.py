"""Sets of integers, as the model's sorted ranges."""

from collections.abc import Iterable

from dfa_compiler.model import Ranges


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def difference(ranges: Ranges, holes: Ranges) -> Ranges:
    left = []
    next_hole = 0
    for low, high in ranges:
        while next_hole < len(holes) and holes[next_hole][0] <= high:
            hole_low, hole_high = holes[next_hole]
            if hole_low > low:
                left.append((low, hole_low - 1))
            low = max(low, hole_high + 1)
            if hole_high > high:
                break  # It may reach into the next range too.
            next_hole += 1
        if low <= high:
            left.append((low, high))
    return tuple(left)

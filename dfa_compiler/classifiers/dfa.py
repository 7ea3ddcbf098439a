"""The minimal DFA of one pattern, and of several together."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dfa_compiler.classifiers.positions import Positions, members


class TooManyStatesError(Exception):
    pass


@dataclass(frozen=True)
class Dfa:
    """State 0 is the start, and shallow states come first."""

    rows: NDArray[np.int64]
    column_of: NDArray[np.int64]
    """For each byte value. Bytes that no pattern tells apart share a column."""
    accepts: list[int]
    """For each state, a bit for each pattern whose match ends there."""
    elsewhere: int
    """The start where `^` fails."""


def determinise(positions: Positions, bit: int, most_states: int) -> Dfa:
    """The subset construction, for matches that begin anywhere. `bit` stands for the pattern."""
    readers: dict[int, int] = defaultdict(int)
    for position, values in enumerate(positions.values):
        readers[values] |= 1 << position
    columns: dict[int, int] = {}
    column_of = [
        columns.setdefault(
            sum(it for values, it in readers.items() if values >> byte & 1), len(columns)
        )
        for byte in range(256)
    ]

    # Most positions lead only to the next, so one shift moves them all.
    plain = sum(1 << it for it, follow in enumerate(positions.follow) if follow == 2 << it)
    ranked = sum(1 << it for it, worse in enumerate(positions.outdoes) if worse)
    ends = positions.ends

    # A state is the positions that were just read. None is the start, and 0 is `elsewhere`.
    states: list[int | None] = [None, 0]
    number_of = {0: 1}
    rows = []
    for state in states:
        ahead = ends.first_at_start if state is None else ends.first | (state & plain) << 1
        for position in members((state or 0) & ~plain):
            ahead |= positions.follow[position]
        row = []
        for column in columns:
            reached = ahead & column
            for position in members(reached & ranked):
                reached &= ~positions.outdoes[position]
            if reached not in number_of:
                number_of[reached] = len(states)
                states.append(reached)
            row.append(number_of[reached])
        if len(states) > most_states:
            raise TooManyStatesError
        rows.append(row)
    accepts = [bit if (state or 0) & ends.last else 0 for state in states]
    return Dfa(np.array(rows), np.array(column_of), accepts, 1)


def minimise(dfa: Dfa) -> Dfa:
    """Hopcroft's algorithm, for the DFA of one pattern."""
    sources: list[dict[int, list[int]]] = []
    for targets in dfa.rows.T.tolist():
        sources.append(defaultdict(list))
        for state, target in enumerate(targets):
            sources[-1][target].append(state)

    block_of = [int(bool(accepted)) for accepted in dfa.accepts]
    blocks = [{state for state, it in enumerate(block_of) if it == block} for block in (0, 1)]
    waiting = [1]
    while waiting:
        splitter = list(blocks[waiting.pop()])
        for by_target in sources:
            touched = defaultdict(set)
            for target in splitter:
                for state in by_target.get(target, ()):
                    touched[block_of[state]].add(state)
            for block, inside in touched.items():
                if len(inside) == len(blocks[block]):
                    continue
                smaller = (
                    inside if 2 * len(inside) <= len(blocks[block]) else blocks[block] - inside
                )
                blocks[block] -= smaller
                for state in smaller:
                    block_of[state] = len(blocks)
                waiting.append(len(blocks))
                blocks.append(smaller)

    numbers: dict[int, int] = {}
    merged = np.array([numbers.setdefault(block, len(numbers)) for block in block_of])
    kept = np.unique(merged, return_index=True)[1]
    accepts = [dfa.accepts[state] for state in kept]
    return Dfa(merged[dfa.rows[kept]], dfa.column_of, accepts, int(merged[dfa.elsewhere]))


def combine(left: Dfa, right: Dfa, most_states: int) -> Dfa:
    """Runs both at once. They accept different patterns, so if they are minimal, so is this."""
    columns, column_of = np.unique(left.column_of * 256 + right.column_of, return_inverse=True)
    width = len(right.rows)
    left_rows, right_rows = left.rows[:, columns // 256] * width, right.rows[:, columns % 256]

    elsewhere = left.elsewhere * width + right.elsewhere
    number_of = {pair: number for number, pair in enumerate({0: None, elsewhere: None})}
    pairs = list(number_of)
    levels = []
    done = 0
    while done < len(pairs):
        level = np.array(pairs[done:])
        done = len(pairs)
        targets = left_rows[level // width] + right_rows[level % width]
        distinct = np.unique(targets)
        numbers = []
        for pair in distinct.tolist():
            if pair not in number_of:
                number_of[pair] = len(pairs)
                pairs.append(pair)
            numbers.append(number_of[pair])
        if len(pairs) > most_states:
            raise TooManyStatesError
        levels.append(np.array(numbers)[np.searchsorted(distinct, targets)])
    accepts = [left.accepts[pair // width] | right.accepts[pair % width] for pair in pairs]
    return Dfa(np.concatenate(levels), column_of, accepts, number_of[elsewhere])

"""The DFA of a set of classifiers, or the one that is to blame for its size."""

from collections.abc import Sequence

import numpy as np

from dfa_compiler.classifiers.classifier import Classifier, ClassifierError, PatternError
from dfa_compiler.classifiers.dfa import Dfa, TooManyStatesError, combine, determinise, minimise
from dfa_compiler.classifiers.positions import Positions
from dfa_compiler.classifiers.syntax import parse
from dfa_compiler.nic.layout import MOST_STATES

_ADVICE = "anchor it with ^, narrow or shorten its repeats"


def build_dfa(classifiers: Sequence[Classifier], most_states: int) -> Dfa:
    """Bit n of a state's `accepts` is the n-th classifier. There must be one."""
    parts = [(_build_one(it, 1 << n, most_states), it) for n, it in enumerate(classifiers)]
    parts.sort(key=lambda part: _memory(part[0]))
    dfa, rest = parts[0][0], parts[1:]
    # An overflow is slow and most likely near the end, so the steps shrink towards it.
    while rest:
        step = len(rest) - len(rest) // 8 - (len(rest) > 1)
        dfa, rest = _extend(dfa, rest[:step], most_states), rest[step:]
    return dfa


def _build_one(classifier: Classifier, bit: int, most_states: int) -> Dfa:
    try:
        positions = Positions(parse(classifier.pattern, classifier.flags))
        if positions.ends.may_be_empty_at_start:
            raise PatternError("it matches the empty string")
        dfa = minimise(determinise(positions, bit, MOST_STATES))
        if not any(dfa.accepts):
            raise PatternError("it can never match")
        if len(dfa.rows) > most_states:
            raise TooManyStatesError
    except PatternError as error:
        raise ClassifierError(classifier, str(error)) from None
    except TooManyStatesError:
        reason = f"it needs more than {most_states:,} states by itself; {_ADVICE}"
        raise ClassifierError(classifier, reason) from None
    return dfa


def _memory(dfa: Dfa) -> int:
    """How many transitions keep part of a match in mind, which multiplies the others' states."""
    remembers = dfa.rows != dfa.rows[dfa.elsewhere]
    return int((remembers * np.bincount(dfa.column_of)).sum())


def _combine_all(dfas: Sequence[Dfa], most_states: int) -> Dfa:
    if len(dfas) == 1:
        return dfas[0]
    half = len(dfas) // 2
    left, right = (_combine_all(it, most_states) for it in (dfas[:half], dfas[half:]))
    return combine(left, right, most_states)


def _extend(dfa: Dfa, parts: Sequence[tuple[Dfa, Classifier]], most_states: int) -> Dfa:
    """Adds the parts, and on an overflow halves them to find the first that does not fit."""
    if not parts:
        return dfa
    try:
        return combine(dfa, _combine_all([it for it, _ in parts], most_states), most_states)
    except TooManyStatesError:
        if len(parts) == 1:
            reason = (
                f"it takes its set from {len(dfa.rows):,} states to more than {most_states:,}; "
                f"{_ADVICE}, or move it to another rule set"
            )
            raise ClassifierError(parts[0][1], reason) from None
    half = len(parts) // 2
    return _extend(_extend(dfa, parts[:half], most_states), parts[half:], most_states)

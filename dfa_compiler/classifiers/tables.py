"""Builds the image that the NIC reads."""

import functools
import operator
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from dfa_compiler.classifiers.classifier import Classifier, ClassifierError
from dfa_compiler.classifiers.layout import LAYOUT, MEMBER_BITS, NO_STATE, Automaton, Match
from dfa_compiler.classifiers.positions import members
from dfa_compiler.classifiers.sets import build_dfa
from dfa_compiler.image import ByteOrder, Half, Image, Span
from dfa_compiler.model import CompileError
from dfa_compiler.nic.layout import MOST_STATES

RULE_SETS = 16
_WORD = 1 << 32


def compile_classifiers(
    sets: Mapping[int, Sequence[Classifier]],
    byte_order: ByteOrder = "<",
    most_states: int = MOST_STATES,
) -> bytes:
    """`sets` is keyed by rule set. Each has one DFA of at most `most_states`, at 512 bytes each."""
    if strays := [number for number in sets if number not in range(RULE_SETS)]:
        raise CompileError(f"there is no rule set {strays[0]}, only 0 to {RULE_SETS - 1}")
    image = Image(LAYOUT)
    built: dict[tuple[Classifier, ...], Automaton] = {(): Automaton(Span(), 0, Span(), 0, 0, 0)}
    for number in range(max(sets, default=-1) + 1):
        classifiers = tuple(sets.get(number, ()))
        if classifiers not in built:
            built[classifiers] = _add_automaton(image, classifiers, min(most_states, MOST_STATES))
        image.append(built[classifiers])
    return image.to_bytes(byte_order)


def _add_automaton(image: Image, classifiers: Sequence[Classifier], most_states: int) -> Automaton:
    for classifier in classifiers:
        if not (0 < classifier.id < _WORD and 0 <= classifier.classes < _WORD):
            raise ClassifierError(classifier, "its id and classes must fit 32 bits, and no id is 0")
    dfa = build_dfa(classifiers, most_states)
    is_accepting = np.array([bool(accepted) for accepted in dfa.accepts])
    order = np.argsort(is_accepting, kind="stable")
    number_of = np.argsort(order).astype(np.uint16)
    rows = number_of[dfa.rows[order]]
    transitions = rows[:, dfa.column_of]
    first_accepting = len(order) - int(is_accepting.sum())

    loops = (rows[:first_accepting] == np.arange(first_accepting)[:, None]).all(axis=1)
    return Automaton(
        image.add_array(Half, transitions),
        first_accepting,
        image.append_all(
            Match, (_match(classifiers, dfa.accepts[it]) for it in order[first_accepting:])
        ),
        int(number_of[dfa.elsewhere]),
        int(loops.argmax()) if loops.any() else NO_STATE,
        zlib.crc32(transitions.astype("<u2").tobytes()) or 1,
    )


def _match(classifiers: Sequence[Classifier], accepted: int) -> Match:
    matched = [classifiers[number] for number in sorted(members(accepted))]
    return Match(
        matched[0].id,
        accepted % (1 << MEMBER_BITS),
        functools.reduce(operator.or_, (it.classes for it in matched)),
        functools.reduce(operator.or_, (it.classes for it in matched if it.sticks), 0),
    )

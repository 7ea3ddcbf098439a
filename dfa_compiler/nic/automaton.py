"""Builds the Aho-Corasick DFA of some case-folded literals."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dfa_compiler.image import Half, Image, Span
from dfa_compiler.nic.layout import LITERAL_BYTES, Lexicon, Literal

_UPPER = slice(ord("A"), ord("Z") + 1)
_LOWER = slice(ord("a"), ord("z") + 1)


@dataclass(frozen=True)
class Automaton:
    """Shallow states come first, to fit the fast memories, and accepting ones last."""

    transitions: NDArray[np.uint16]
    """One row of 256 for each state."""
    matches: list[tuple[bytes, ...]]
    """For each accepting state, the literals that end there."""

    @property
    def first_accepting(self) -> int:
        return len(self.transitions) - len(self.matches)


def prefixes_of(literals: Iterable[bytes]) -> set[bytes]:
    """There is one state for each."""
    return {b""} | {text[:end] for text in literals for end in range(1, len(text) + 1)}


def build_automaton(literals: Iterable[bytes]) -> Automaton:
    wanted = set(literals)
    matches = {
        prefix: tuple(prefix[start:] for start in range(len(prefix)) if prefix[start:] in wanted)
        for prefix in prefixes_of(wanted)
    }
    prefixes = sorted(matches, key=lambda prefix: (bool(matches[prefix]), len(prefix), prefix))
    state_of = {prefix: state for state, prefix in enumerate(prefixes)}
    depths = np.array([len(prefix) for prefix in prefixes])
    parents = np.array([state_of[prefix[:-1]] for prefix in prefixes])
    last_bytes = np.array([prefix[-1] if prefix else 0 for prefix in prefixes])

    # A row is that of the state's longest proper suffix, with its own children on top.
    transitions = np.zeros((len(prefixes), 256), np.uint16)
    suffixes = np.zeros(len(prefixes), np.intp)
    for depth in range(1, depths.max() + 1):
        states = np.flatnonzero(depths == depth)
        suffixes[states] = transitions[parents[states], last_bytes[states]]
        transitions[parents[states], last_bytes[states]] = states
        transitions[states] = transitions[suffixes[states]]
    transitions[:, _UPPER] = transitions[:, _LOWER]
    return Automaton(transitions, [matches[prefix] for prefix in prefixes if matches[prefix]])


def add_automaton(image: Image, automaton: Automaton) -> Span[Half]:
    """Adds its transitions and its Lexicon, and returns the first."""
    transitions = image.add_array(Half, automaton.transitions)
    literals = []
    for text in sorted({text for texts in automaton.matches for text in texts}):
        first_bytes, last_bytes = struct.unpack("<II", text.rjust(LITERAL_BYTES, b"\0"))
        literals.append(Literal(first_bytes, last_bytes, len(text)))
    image.append(Lexicon(transitions, image.append_all(Literal, literals)))
    return transitions

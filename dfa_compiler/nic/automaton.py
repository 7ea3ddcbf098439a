"""Builds the Aho-Corasick DFA of some case-folded literals."""

import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dfa_compiler.image import Half, Image, Span
from dfa_compiler.nic.layout import LITERAL_BYTES, Lexicon, Literal

_UPPER_CASE = bytes(range(256)).upper()


@dataclass(frozen=True)
class Automaton:
    """Shallow states come first, to fit the fast memories, and accepting ones last."""

    transitions: memoryview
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
    children = defaultdict(list)
    for prefix in prefixes[1:]:
        children[state_of[prefix[:-1]]].append((prefix[-1], state_of[prefix]))

    # A row is that of the state's longest proper suffix, with its own children on top.
    rows = [array("H", bytes(512))] * len(prefixes)
    by_depth = [(0, 0)]
    for state, suffix in by_depth:
        row = rows[state] = rows[suffix][:]
        for byte, child in children[state]:
            by_depth.append((child, row[byte]))
            row[byte] = row[_UPPER_CASE[byte]] = child
    transitions = memoryview(b"".join(rows)).cast("H", (len(rows), 256))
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

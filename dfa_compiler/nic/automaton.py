"""Builds the Aho-Corasick DFA of some case-folded literals."""

import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from dfa_compiler.image import Half, Image, Span, read_columns
from dfa_compiler.nic.layout import LAYOUT, LITERAL_BYTES, Lexicon, Literal, Relevance
from dfa_compiler.profile import NO_PROFILE, Profile

_UPPER_CASE = bytes(range(256)).upper()


@dataclass(frozen=True)
class Automaton:
    """Busy or else shallow states come first, to fit the fast memories, and accepting ones last."""

    transitions: memoryview
    """One row of 256 for each state."""
    matches: list[tuple[bytes, ...]]
    """For each accepting state, the literals that end there."""
    ranked_states: int
    """The first ones, which are in order of their visits in a profile. The start always counts."""

    @property
    def first_accepting(self) -> int:
        return len(self.transitions) - len(self.matches)


def prefixes_of(literals: Iterable[bytes]) -> set[bytes]:
    """There is one state for each."""
    return {b""} | {text[:end] for text in literals for end in range(1, len(text) + 1)}


def _visits(prefixes: Set[bytes], profile: Profile) -> Counter[bytes]:
    """A state is visited wherever its prefix occurs, unless a longer one ends there too."""
    visits: Counter[bytes] = Counter()
    for prefix in prefixes - {b""} if profile.size else ():
        if count := profile.count(prefix):
            suffixes = (prefix[start:] for start in range(1, len(prefix) + 1))
            visits[prefix] += count
            visits[next(suffix for suffix in suffixes if suffix in prefixes)] -= count
    return visits


def build_automaton(literals: Iterable[bytes], profile: Profile = NO_PROFILE) -> Automaton:
    wanted = set(literals)
    matches = {
        prefix: tuple(prefix[start:] for start in range(len(prefix)) if prefix[start:] in wanted)
        for prefix in prefixes_of(wanted)
    }
    prefixes = sorted(matches, key=lambda prefix: (bool(matches[prefix]), len(prefix), prefix))
    visits = _visits(matches.keys(), profile)
    ranked = [prefix for prefix in visits if visits[prefix] > 0 and not matches[prefix]]
    ranked.sort(key=lambda prefix: (-visits[prefix], prefix))
    prefixes = list(dict.fromkeys([b"", *ranked, *prefixes]))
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
    accepting = [matches[prefix] for prefix in prefixes if matches[prefix]]
    return Automaton(transitions, accepting, 1 + len(ranked))


def add_automaton(
    image: Image, automaton: Automaton, relevance: Mapping[bytes, Span[Relevance]]
) -> Span[Half]:
    """Adds its transitions and its Lexicon, and returns the first."""
    transitions = image.add_array(Half, automaton.transitions)
    literals = []
    for text in sorted({text for texts in automaton.matches for text in texts}):
        first_bytes, last_bytes = struct.unpack("<II", text.rjust(LITERAL_BYTES, b"\0"))
        literals.append(Literal(first_bytes, last_bytes, len(text), relevance[text]))
    image.append(Lexicon(transitions, image.append_all(Literal, literals), automaton.ranked_states))
    return transitions


def literals_in(image: bytes | memoryview) -> set[bytes]:
    """Those of all its automata."""
    records = read_columns(LAYOUT, image, Literal, "first_bytes", "last_bytes", "length")
    return {struct.pack("<II", first, last)[-length:] for first, last, length in records}

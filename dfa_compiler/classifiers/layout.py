"""The classifiers' tables. microc/classify.c is their consumer."""

from dataclasses import dataclass

from dfa_compiler.image import Half, Layout, Span

MEMBER_BITS = 32
"""A packet's result has a bit for each of this many classifiers of its set."""

NO_STATE = 0xFFFFFFFF


@dataclass(frozen=True, slots=True)
class Match:
    """All the classifiers whose match ends at an accepting state."""

    id: int
    """Of the first in its set."""
    members: int
    classes: int
    sticky_classes: int


@dataclass(frozen=True, slots=True)
class Automaton:
    """The classifiers of the rule set that is its index."""

    transitions: Span[Half]
    """256 next states for each state, or none for an empty set. State 0 is the start."""
    first_accepting: int
    matches: Span[Match]
    """One for each accepting state."""
    elsewhere: int
    """The start for bytes that do not begin their stream, where `^` fails."""
    dead: int
    """The state from which nothing can match, or NO_STATE."""
    stamp: int
    """A digest of the transitions, never 0. A flow's state stays good while it is the same."""


LAYOUT = Layout("classifier", sections=(Automaton, Match, Half), constants={"NO_STATE": NO_STATE})

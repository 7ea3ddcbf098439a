"""The tables that the extern reads. microc/filter.c is their consumer."""

import enum
from dataclasses import dataclass

from dfa_compiler.image import I32, Half, Index, Layout, Span
from dfa_compiler.inspection import Fact, View
from dfa_compiler.protocols import Service

LITERAL_BYTES = 8
"""The automaton's state depends on no more than this many bytes, which is what allows lanes."""

MOST_STATES = 65535
FINGERPRINT_WORDS = 4
ANYWHERE = 0xFFFFFFFF
ANY_PORT = 0x10000
HAND_OVER = 1

SIGN_BITS = 7168
"""As many as fit a block of the stream store, beside the rest of a scan."""

EVERY_ADDRESS = 1
"""The address group that takes no table entry."""

MAY_CARRY = max(Fact) << 1
"""Shifted by a Service, a fact of the filter's own: the flow carries that, or is undecided."""


class Transport(enum.IntEnum):
    """The index of a Group."""

    TCP = 0
    UDP = 1
    OTHER = 2


class Source(enum.IntEnum):
    """Where a number comes from. The first four are bytes at an offset from somewhere."""

    START = 0
    """The start that an anchored rule counts from."""
    TRIGGER = 1
    """The end of the rule's trigger."""
    NETWORK_HEADER = 2
    TRANSPORT_HEADER = 3
    PROTOCOL = 4
    TCP_FLAGS = 5
    PAYLOAD_SIZE = 6
    CLIENT_SIZE = 7
    SERVER_SIZE = 8


@dataclass(frozen=True, slots=True)
class Check:
    """Holds when `(number & mask) - low <= extent` modulo 2^32. Bytes are read big-endian."""

    source: Source
    offset: I32
    width: int
    mask: int
    low: int
    extent: int


@dataclass(frozen=True, slots=True)
class PortRange:
    low: int
    extent: int


@dataclass(frozen=True, slots=True)
class Header:
    """What a packet must be. It needs one of the views and one of each set of groups."""

    needs: Fact
    views: View
    source_groups: int
    destination_groups: int
    source_ports: PortRange
    destination_ports: PortRange


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """Literals, each as one of 128 bits that they share."""

    word_0: int
    word_1: int
    word_2: int
    word_3: int


@dataclass(frozen=True, slots=True)
class Filter:
    """Conditions that every match of some rule meets, in the order in which they are tested."""

    header: Header
    source_ports: Span[PortRange]
    """The exact ports, where the header's one range is too wide. Empty otherwise."""
    destination_ports: Span[PortRange]
    earliest: int
    """How far from its start the trigger can end."""
    latest: int
    checks: Span[Check]
    reach: int
    """How many stream bytes after the trigger can still complete a match."""
    gates: int
    services: int
    """A bit for each Service that the flow may carry."""
    fingerprint: Fingerprint
    sid: int


@dataclass(frozen=True, slots=True)
class Candidate:
    filter: Index[Filter]


@dataclass(frozen=True, slots=True)
class Output:
    """What follows from an accepting state or a probed byte."""

    header: Header
    """Holds whenever the header of some candidate does."""
    candidates: Span[Candidate]
    fingerprint: Fingerprint


@dataclass(frozen=True, slots=True)
class Probe:
    """Triggers filters by the value of one byte, for rules whose literals would hit everywhere."""

    source: Source
    offset: int
    outputs: Span[Half]
    """For each of the 256 values, the index of an Output. Output 0 is empty."""


@dataclass(frozen=True, slots=True)
class Opening:
    """A side that begins like this is handed to the host's parsers."""

    port: int
    """Of either end, or ANY_PORT."""
    first_bytes: Span[Half]
    """A row of 256 for each state: 0, HAND_OVER, or that plus the row for the next byte. A 0 in
    the first row means that no rule needs the side, and in another that no parser accepts it."""


@dataclass(frozen=True, slots=True)
class Relevance:
    """Where a literal can matter to some rule."""

    needs: Fact
    latest: int
    """How far from a start it can end."""
    ports: Span[PortRange]
    """One of the two ends has one of these, if there are any."""


@dataclass(frozen=True, slots=True)
class Literal:
    """Its bytes are the last of eight, which are read as two little-endian words."""

    first_bytes: int
    last_bytes: int
    length: int
    relevance: Span[Relevance]
    """A target need not look for it where none of these holds."""


@dataclass(frozen=True, slots=True)
class Lexicon:
    """The literals of an automaton, for a target that has a faster way to find them."""

    transitions: Span[Half]
    literals: Span[Literal]
    ranked_states: int
    """How many of the first states a target should not reorder, since a profile ranks them."""


@dataclass(frozen=True, slots=True)
class Group:
    """All that applies to one Transport."""

    transitions: Span[Half]
    """256 next states for each state. State 0 is the start."""
    first_accepting: int
    outputs: Span[Output]
    """One for each accepting state."""
    header_probes: Span[Probe]
    payload_probes: Span[Probe]
    """Their source is START. Sorted by offset."""
    openings: Span[Opening]
    services: int
    """A bit for each Service that the rules inspect."""


@dataclass(frozen=True, slots=True)
class Companions:
    """The bits of a rule's other signs. They are equal if it has only one more."""

    one: int
    other: int


@dataclass(frozen=True, slots=True)
class Sign:
    """A literal that some rules need, and how far into a scan it can end."""

    latest: int
    bit: int
    """That remembers it, or 0 if it makes a hit by itself."""
    companions: Span[Companions]
    """One for each of those rules."""


@dataclass(frozen=True, slots=True)
class Sighting:
    signs: Span[Sign]


@dataclass(frozen=True, slots=True)
class Lookout:
    """What a scan in a parser's place looks for. There is one for HTTP and then one for FTP."""

    service: int
    holds: int
    """How many bytes are scanned and kept for the parser. 0 if it needs only those of a hit."""
    transitions: Span[Half]
    first_accepting: int
    sightings: Span[Sighting]
    """One for each accepting state."""


LAYOUT = Layout(
    "nic",
    sections=(
        Group,
        Opening,
        Probe,
        Output,
        Candidate,
        Filter,
        Check,
        PortRange,
        Lookout,
        Sighting,
        Sign,
        Companions,
        Lexicon,
        Literal,
        Relevance,
        Half,
    ),
    enums=(Transport,),
    constants={
        "LITERAL_BYTES": LITERAL_BYTES,
        "EVERY_ADDRESS": EVERY_ADDRESS,
        "MAY_CARRY": MAY_CARRY,
        "SERVICES": len(Service),
        "SIGN_BITS": SIGN_BITS,
        "ANY_PORT": ANY_PORT,
        "HAND_OVER": HAND_OVER,
    },
)

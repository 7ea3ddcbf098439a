"""The terms that the compiler, the NIC and the host share. docs/matching.md explains them."""

import enum

from dfa_compiler.image import Layout
from dfa_compiler.protocols import Buffer, Service, Stage, TlsState
from dfa_compiler.record import cached_operators

WINDOW_BYTES = 2560
"""How much history a stream rule sees before each new byte."""

BODY_LIMIT = 102400
"""How much of each body or file is inspected, after decoding."""

LONGEST_WAIT = 8192
"""The most that is kept of a side, such as a long greeting, until its peer shows the protocol."""

GATE_BITS = 32
"""The NIC knows flowbits only as this many gates, which they share."""


@cached_operators
class Fact(enum.IntFlag):
    """What the NIC knows of a packet. A rule needs all of its own facts to be present."""

    TO_SERVER = 1 << 0
    TO_CLIENT = 1 << 1
    ESTABLISHED = 1 << 2
    NOT_ESTABLISHED = 1 << 3
    FIRST_IN_DIRECTION = 1 << 4
    """Also true of a packet that has no flow."""
    IPV4 = 1 << 5
    IPV6 = 1 << 6
    HAS_PORTS = 1 << 7
    HAS_PAYLOAD = 1 << 8
    HAS_STREAM = 1 << 9
    """The flow is reassembled, so stream positions and sizes mean something."""
    FRAGMENT = 1 << 10
    """No transport header was read: the payload waits for the whole datagram."""
    ENFORCED = 1 << 11
    PEER_STREAM = 1 << 12
    """The window and the other facts belong to the direction opposite to the frame's."""
    PAYLOAD_IS_NEW = 1 << 13
    """The frame's payload ends with all the new bytes of the window, so they need no fetch."""
    STREAM_END = 1 << 14
    """The sender's FIN follows the window."""
    HANDSHAKE = 1 << 15
    """Only in a suspect: the stream is known from its SYN, so its start and roles are certain."""


@cached_operators
class View(enum.IntFlag):
    """The ways in which a suspect is to be looked at. A rule takes part in some of them."""

    PACKET = 1 << 0
    """Packet rules see the packet."""
    SEGMENT = 1 << 1
    """Anchored stream rules see the payload, counting from its start."""
    EARLY = 1 << 2
    """Stream rules without a negation see a payload that waits for a gap to be filled."""
    LONE = 1 << 3
    """Stream rules see a payload that no stream will show them."""
    STREAM = 1 << 4
    """Stream rules see the window."""
    PROTOCOL = 1 << 5
    """A parser follows the flow, and gets the window's new bytes or the lone payload."""


LAYOUT = Layout(
    "weir",
    enums=(Fact, View, Service, Stage, Buffer, TlsState),
    constants={
        "WINDOW_BYTES": WINDOW_BYTES,
        "BODY_LIMIT": BODY_LIMIT,
        "LONGEST_WAIT": LONGEST_WAIT,
        "GATE_BITS": GATE_BITS,
    },
)

"""A parsed rule, free of any dialect's syntax. The NIC's and the host's tables come from it."""

import dataclasses
import enum
import operator
import re

from dfa_compiler.inspection import Fact, View
from dfa_compiler.protocols import PARSED, Buffer, Service
from dfa_compiler.record import cached_operators, mutable_record, record

Ranges = tuple[tuple[int, int], ...]
"""Inclusive (low, high) pairs: sorted, and neither overlapping nor adjacent."""

ALL_PORTS: Ranges = ((0, 0xFFFF),)


@record
class Addresses:
    v4: Ranges
    v6: Ranges


ALL_ADDRESSES = Addresses(((0, 2**32 - 1),), ((0, 2**128 - 1),))


@record
class Endpoint:
    addresses: Addresses = ALL_ADDRESSES
    ports: Ranges = ALL_PORTS


class Action(enum.IntEnum):
    """In the order of evaluation."""

    PASS = 0
    DROP = 1
    ALERT = 2


class Protocol(enum.IntEnum):
    """ICMP is ICMP over IPv4 and ICMPv6 alike."""

    IP = 0
    TCP = 1
    UDP = 2
    ICMP = 3


class Scope(enum.IntEnum):
    """What a rule's payload tests look at."""

    PACKET = 0
    STREAM = 1
    """The stream, and by itself each packet that belongs to none."""
    ONLY_STREAM = 2


@record
class Variable:
    """The value that an earlier ByteExtract or ByteMath of the rule left in `slot`."""

    slot: int


VARIABLE_SLOTS = 16
Value = int | Variable


@mutable_record
class Content:
    """The pattern lies wholly within `span` bytes from `start`.

    `start` and `span` are offset and depth, or, when `relative`, distance and within.
    Both are None where the rule gives none. Only the parser changes a Content.
    """

    pattern: bytes
    nocase: bool = False
    negated: bool = False
    relative: bool = False
    start: Value | None = None
    span: Value | None = None
    ends_with: bool = False
    fast_pattern: bool = False


@cached_operators
class PcreOption(enum.IntFlag):
    CASELESS = 1
    DOTALL = 2
    MULTILINE = 4
    EXTENDED = 8
    ANCHORED = 16
    DOLLAR_ENDONLY = 32
    UNGREEDY = 64


NO_PCRE_OPTIONS = PcreOption(0)


@record
class Pcre:
    pattern: bytes
    options: PcreOption = NO_PCRE_OPTIONS
    negated: bool = False
    relative: bool = False


@record
class IsDataAt:
    position: Value
    negated: bool = False
    relative: bool = False


@record
class Number:
    """Where a byte_* keyword reads: `size` bytes, binary, or digits when `base` is set.

    A `base` of 0 lets the digits choose, as strtoull does.
    """

    size: Value
    offset: Value
    relative: bool = False
    little_endian: bool = False
    base: int | None = None


class Comparison(enum.IntEnum):
    EQUAL = 0
    LESS = 1
    GREATER = 2
    LESS_OR_EQUAL = 3
    GREATER_OR_EQUAL = 4
    AND = 5
    XOR = 6


@record
class ByteTest:
    number: Number
    comparison: Comparison
    operand: Value
    negated: bool = False
    bitmask: int | None = None


class JumpOrigin(enum.IntEnum):
    AFTER_NUMBER = 0
    BEGINNING = 1
    END = 2


@record
class ByteJump:
    number: Number
    multiplier: int = 1
    align: int = 1
    post_offset: int = 0
    origin: JumpOrigin = JumpOrigin.AFTER_NUMBER
    bitmask: int | None = None


@record
class ByteExtract:
    number: Number
    slot: int
    multiplier: int = 1
    align: int = 1


class Arithmetic(enum.IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    SHIFT_LEFT = 4
    SHIFT_RIGHT = 5


@record
class ByteMath:
    number: Number
    arithmetic: Arithmetic
    operand: Value
    slot: int
    bitmask: int | None = None


@record
class Size:
    """`low <= size <= high`, or its opposite: of the buffer, or of what follows the cursor."""

    low: int
    high: int
    negated: bool = False
    relative: bool = False


@record
class Base64Decode:
    """The tests after this one see the decoding of `size` bytes (0: all) from `offset`."""

    size: int = 0
    offset: int = 0
    relative: bool = False


PayloadTest = (
    Content | Pcre | IsDataAt | ByteTest | ByteJump | ByteExtract | ByteMath | Size | Base64Decode
)


class TransformKind(enum.IntEnum):
    DOT_PREFIX = 0
    URL_DECODE = 1
    TO_LOWERCASE = 2
    TO_UPPERCASE = 3
    STRIP_WHITESPACE = 4
    COMPRESS_WHITESPACE = 5
    TO_MD5 = 6
    TO_SHA1 = 7
    TO_SHA256 = 8
    XOR = 9
    PCRE_CAPTURE = 10
    HEADER_LOWERCASE = 11
    STRIP_PSEUDO_HEADERS = 12


@record
class Transform:
    kind: TransformKind
    argument: bytes = b""
    """The key of XOR, or the pattern of PCRE_CAPTURE."""


@record
class BufferTests:
    """Holds if the buffer is there and, once transformed, passes the tests.

    Variables carry over from the payload's tests, and from one BufferTests to the next.
    """

    buffer: Buffer
    transforms: tuple[Transform, ...] = ()
    tests: tuple[PayloadTest, ...] = ()


class Field(enum.IntEnum):
    """A number taken from a packet or its flow. A test of one that a packet lacks fails."""

    PAYLOAD_SIZE = 0
    IP_PROTOCOL = 1
    TTL = 2
    TOS = 3
    IP_ID = 4
    FRAGMENT_BITS = 5
    """As in the IPv4 header: 4 reserved, 2 don't fragment, 1 more fragments."""
    FRAGMENT_OFFSET = 6
    """In bytes."""
    IP_OPTIONS = 7
    """Bit N is set when the packet has an option whose number (the low five bits) is N."""
    SAME_ADDRESS = 8
    TCP_FLAGS = 9
    TCP_SEQUENCE = 10
    TCP_ACKNOWLEDGEMENT = 11
    TCP_WINDOW = 12
    TCP_MSS = 13
    ICMP_TYPE = 14
    ICMP_CODE = 15
    ICMP_ID = 16
    ICMP_SEQUENCE = 17
    ICMPV6_MTU = 18
    CLIENT_SIZE = 19
    SERVER_SIZE = 20
    EITHER_SIZE = 21
    """Holds when the test holds for CLIENT_SIZE or for SERVER_SIZE."""


@record
class FieldTest:
    """`low <= field & mask <= high`, or its opposite. Every header keyword comes down to this."""

    field: Field
    low: int
    high: int
    mask: int = 0xFFFFFFFF
    negated: bool = False


class FlowbitVerb(enum.IntEnum):
    IS_SET = 0
    IS_NOT_SET = 1
    SET = 2
    UNSET = 3
    TOGGLE = 4


@record
class Flowbit:
    """A test of several names holds when it holds for any. A change applies to each."""

    verb: FlowbitVerb
    names: tuple[str, ...]

    @property
    def is_test(self) -> bool:
        return self.verb in (FlowbitVerb.IS_SET, FlowbitVerb.IS_NOT_SET)


class ThresholdKind(enum.IntEnum):
    LIMIT = 0
    THRESHOLD = 1
    BOTH = 2
    DETECTION_FILTER = 3


class Track(enum.IntEnum):
    BY_SOURCE = 0
    BY_DESTINATION = 1
    BY_RULE = 2
    BY_BOTH = 3


@record
class Threshold:
    kind: ThresholdKind
    track: Track
    count: int
    seconds: int


@record
class Suppression:
    """Silences the rule for these addresses: source, destination, or with BY_BOTH either."""

    track: Track
    addresses: Addresses


@record
class Xbit:
    """A bit kept for a source, a destination, or with BY_BOTH a pair. `hostbits` share them."""

    verb: FlowbitVerb
    name: str
    track: Track
    seconds: int


class FlowintVerb(enum.IntEnum):
    IS_SET = 0
    IS_NOT_SET = 1
    EQUAL = 2
    NOT_EQUAL = 3
    LESS = 4
    LESS_OR_EQUAL = 5
    GREATER = 6
    GREATER_OR_EQUAL = 7
    SET = 8
    ADD = 9
    SUBTRACT = 10


@record
class Flowint:
    verb: FlowintVerb
    name: str
    operand: int | str = 0
    """A number, or the name of another flowint."""

    @property
    def is_test(self) -> bool:
        return self.verb < FlowintVerb.SET


class Target(enum.IntEnum):
    NONE = 0
    SOURCE = 1
    DESTINATION = 2


NO_FACTS = Fact(0)
buffer_of = operator.attrgetter("buffer")


@record
class Rule:
    sid: int
    action: Action = Action.ALERT
    protocol: Protocol = Protocol.IP
    source: Endpoint = Endpoint()
    destination: Endpoint = Endpoint()
    bidirectional: bool = False

    needs: Fact = NO_FACTS
    """All that must be true of the packet: `flow`, the IP version, and so on."""
    scope: Scope = Scope.PACKET
    """PACKET for every rule without payload tests, and for every rule that is not about TCP."""
    address_only: bool = False
    """The rule says nothing but addresses, ports and protocol, so its action covers the flow."""
    payload: tuple[PayloadTest, ...] = ()
    fields: tuple[FieldTest, ...] = ()
    flowbits: tuple[Flowbit, ...] = ()
    threshold: Threshold | None = None
    no_alert: bool = False

    services: frozenset[Service] = frozenset()
    """The flow must carry one of these, unless there are none."""
    buffers: tuple[BufferTests, ...] = ()
    """Where a parser is needed for them, `services` and the direction in `needs` are what they
    all allow."""
    xbits: tuple[Xbit, ...] = ()
    flowints: tuple[Flowint, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    bypass: bool = False
    alerts_on_pass: bool = False

    gid: int = 1
    rev: int = 0
    message: str = ""
    classtype: str = ""
    category: str = ""
    """The classtype's description."""
    priority: int = 3
    target: Target = Target.NONE
    metadata: tuple[tuple[str, str], ...] = ()

    needs_transaction: bool = dataclasses.field(init=False)
    """Most steps of the compiler ask, and would each have to fetch the buffers from memory."""

    def __post_init__(self) -> None:
        is_parsed = not PARSED.isdisjoint(map(buffer_of, self.buffers))
        object.__setattr__(self, "needs_transaction", is_parsed)

    @property
    def anchored(self) -> bool:
        """Whether a payload test counts from the start of what it looks at."""
        has_cursor = False
        for test in self.payload:
            if _counts_from_start(test, has_cursor):
                return True
            has_cursor = has_cursor or moves_cursor(test)
        return False

    @property
    def negates(self) -> bool:
        """Whether more bytes before a match could undo it."""
        return any(isinstance(test, Content | Pcre) and test.negated for test in self.payload)

    @property
    def views(self) -> View:
        return View.PROTOCOL if self.needs_transaction else self.payload_views

    @property
    def payload_views(self) -> View:
        if self.scope is Scope.PACKET:
            return View.PACKET
        views = View.STREAM
        if self.scope is Scope.STREAM:
            views |= View.LONE
        if self.anchored:
            views |= View.SEGMENT
        if not self.negates:
            views |= View.EARLY
        return views


def moves_cursor(test: PayloadTest) -> bool:
    """Whether the next relative test counts from where this one ended."""
    if isinstance(test, (Content, Pcre)):
        return not test.negated
    return isinstance(test, (ByteJump, ByteExtract, ByteMath))


_ESCAPE_OR_CLASS = re.compile(rb"\\[^AG]|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


def _counts_from_start(test: PayloadTest, has_cursor: bool) -> bool:
    match test:
        case Content():
            placed = test.start not in (None, 0) or test.span is not None
            return placed and not (test.relative and has_cursor)
        case Pcre():
            bare = _ESCAPE_OR_CLASS.sub(b"", test.pattern)
            placed = PcreOption.ANCHORED in test.options or bool(re.search(rb"\^|\\[AG]", bare))
            return placed and not (test.relative and has_cursor)
        case IsDataAt() | Size() | Base64Decode():
            return not (test.relative and has_cursor)
        case ByteJump(origin=JumpOrigin.BEGINNING):
            return True
        case _:
            return not (test.number.relative and has_cursor)


@record
class Refusal:
    """Why a rule was not loaded. `sid` is None when the rule shows none."""

    file: str
    line: int
    sid: int | None
    reason: str


@record
class SourceFile:
    """A rule file, classification.config or threshold.config, exactly as it was on disk."""

    name: str
    data: bytes


class CompileError(Exception):
    """Input that cannot be used at all. The message is one line that names the cause."""

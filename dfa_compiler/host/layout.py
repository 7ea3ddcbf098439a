"""The records of the host database. host_fullmatch/ reads them as `struct db_*`."""

import enum

from dfa_compiler import model
from dfa_compiler.image import I64, U64, Byte, Index, Layout, Span
from dfa_compiler.inspection import Fact, View
from dfa_compiler.protocols import Buffer, Service, Stage
from dfa_compiler.record import record

MOST_STEPS = 2048
"""The host recurses once for each payload test of a rule."""

NO_STEP = 0xFFFFFFFF

LONGEST_LITERAL = 32
"""More bytes would exclude little more."""

ANYWHERE = 0xFFFFFFFF

UNBOUNDED = 1 << 40
"""A distance beyond the end of any buffer."""


@record
class Range:
    low: int
    high: int


@record
class Wide:
    upper: U64
    lower: U64


@record
class WideRange:
    low: Wide
    high: Wide


@record
class Endpoint:
    ports: Span[Range]
    v4: Span[Range]
    v6: Span[WideRange]


@record
class Operand:
    constant: U64
    """Two's complement where it is negative."""
    is_variable: bool
    slot: int


@record
class Content:
    start: Operand
    span: Operand
    pattern: Span[Byte]
    """In lower case when `nocase`."""
    nocase: bool
    ends_with: bool


@record
class Regex:
    pattern: Span[Byte]
    options: model.PcreOption


@record
class IsDataAt:
    position: Operand


@record
class Number:
    size: Operand
    offset: Operand
    bitmask: U64
    shift: int
    """The bitmask's trailing zeros."""
    little_endian: bool
    is_text: bool
    base: int


@record
class ByteTest:
    number: Number
    operand: Operand
    comparison: model.Comparison
    padding: int = 0


@record
class ByteJump:
    number: Number
    multiplier: U64
    post_offset: I64
    align: int
    origin: model.JumpOrigin


@record
class ByteExtract:
    number: Number
    multiplier: U64
    align: int
    slot: int


@record
class ByteMath:
    number: Number
    operand: Operand
    arithmetic: model.Arithmetic
    slot: int


@record
class Size:
    low: U64
    high: U64


@record
class Base64Decode:
    size: int
    offset: int


class Keyword(enum.IntEnum):
    CONTENT = 0
    PCRE = 1
    IS_DATA_AT = 2
    BYTE_TEST = 3
    BYTE_JUMP = 4
    BYTE_EXTRACT = 5
    BYTE_MATH = 6
    SIZE = 7
    BASE64_DECODE = 8


@record
class Step:
    """One payload test."""

    keyword: Keyword
    record: int
    """An index into the keyword's own section."""
    relative: bool
    negated: bool
    cursor_is_read: bool
    """A later step counts from where this one ends."""
    carries_variables: bool
    """A later step reads a variable that an earlier one wrote."""


@record
class Program:
    steps: Span[Step]
    key_step: int
    """NO_STEP where an occurrence is known by the start that the rule counts from."""
    anchored: bool
    negates: bool


@record
class Transform:
    kind: model.TransformKind
    key: Span[Byte]
    """Only XOR has one."""
    regex: Span[Regex]
    """Only PCRE_CAPTURE has one."""


@record
class Source:
    """A buffer as rules see it."""

    buffer: Buffer
    transforms: Span[Transform]
    repeats: bool
    changes: bool
    """A later announcement may find other bytes in it."""


@record
class BufferTest:
    source: Index[Source]
    program: Program


@record
class FieldTest:
    field: model.Field
    low: int
    high: int
    mask: int
    negated: bool


@record
class Flowbit:
    """Ordered by name."""

    name: U64
    """A hash, by which every generation of the rules knows it."""
    gate: int
    padding: int = 0


@record
class FlowbitRef:
    flowbit: Index[Flowbit]


@record
class FlowbitUse:
    verb: model.FlowbitVerb
    flowbits: Span[FlowbitRef]


@record
class XbitUse:
    name: U64
    verb: model.FlowbitVerb
    track: model.Track
    seconds: int
    padding: int = 0


@record
class Flowint:
    name: U64


@record
class FlowintRef:
    flowint: Index[Flowint]


@record
class FlowintUse:
    verb: model.FlowintVerb
    flowint: Index[Flowint]
    constant: int
    other: Span[FlowintRef]
    """None, or the one that takes the constant's place."""


@record
class StateUses:
    """The tests, or the changes, of what rules remember."""

    flowbits: Span[FlowbitUse]
    xbits: Span[XbitUse]
    flowints: Span[FlowintUse]


@record
class Suppression:
    track: model.Track
    addresses: Endpoint


@record
class Threshold:
    kind: model.ThresholdKind
    track: model.Track
    count: int
    seconds: int


@record
class Metadata:
    key: Span[Byte]
    value: Span[Byte]


@record
class Signature:
    """What is read of a rule only once it has matched. Text is UTF-8."""

    gid: int
    sid: int
    rev: int
    priority: int
    action: model.Action
    no_alert: bool
    alerts_on_pass: bool
    bypass: bool
    address_only: bool
    target: model.Target
    threshold: Span[Threshold]
    """None or one."""
    suppressions: Span[Suppression]
    changes: StateUses
    message: Span[Byte]
    classtype: Span[Byte]
    category: Span[Byte]
    metadata: Span[Metadata]


@record
class Rule:
    """In the order of evaluation."""

    needs: Fact
    views: View
    """Those of its payload tests."""
    bidirectional: bool
    source: Endpoint
    destination: Endpoint
    fields: Span[FieldTest]
    state_tests: StateUses
    program: Program
    buffers: Span[BufferTest]
    stage: Stage
    """The first at which a transaction can be judged."""
    is_for_each_file: bool
    shares_variables: bool
    """Its payload tests leave variables for those of its buffers."""
    signature: Index[Signature]
    protocol: model.Protocol


@record
class SortedRule:
    """Ordered by gid, then sid."""

    rule: Index[Rule]


@record
class RuleRef:
    rule: Index[Rule]
    services: int
    """A bit for each service in which the rule can match."""
    low_port: int
    high_port: int
    """One of the two ports must be between these."""


@record
class Literal:
    text: Span[Byte]
    """In lower case when `nocase`."""
    rules: Span[RuleRef]
    nocase: bool
    first_start: int
    last_start: int
    """Counted from where the rules count, or ANYWHERE."""
    tail: int
    """How many bytes of the buffer follow it, or ANYWHERE."""
    least_size: int
    most_size: int
    """Of the buffer."""


@record
class Scanner:
    literals: Span[Literal]


@record
class Slice:
    """The rules to try for the values from `start` up to the next slice's."""

    start: int
    rules: Span[RuleRef]


@record
class Group:
    """Finds the candidates for one protocol and direction. A rule is in one of its parts.

    Its place in the section is twice the `Protocol`, plus one towards the client.
    """

    scanner: Index[Scanner]
    by_port: Span[Slice]
    everywhere: Span[RuleRef]


@record
class AddressIndex:
    """Finds the rules that are in no group. There is one."""

    by_v4: Span[Slice]
    by_v6: Span[Slice]
    """By the first 32 bits."""


@record
class Watch:
    source: Index[Source]
    scanner: Index[Scanner]


@record
class Agenda:
    """Finds the candidates when a direction of a transaction reaches a stage.

    The section is ordered by service, then direction, then stage.
    """

    watches: Span[Watch]
    without_literal: Span[RuleRef]


@record
class Demand:
    """What the rules need of the parsers. There is one."""

    services: int
    """A bit for each."""
    buffers: Span[Byte]
    """For each Buffer, a bit for each direction in which it is read."""


@record
class Unscanned:
    """A rule that may match during a response's body, and that the NIC has no clues for."""

    rule: Index[Rule]
    settled_buffers: int
    """A bit for each of its buffers that the head decides."""


LAYOUT = Layout(
    "db",
    sections=(
        Rule,
        Signature,
        SortedRule,
        Range,
        WideRange,
        Step,
        Content,
        Regex,
        IsDataAt,
        ByteTest,
        ByteJump,
        ByteExtract,
        ByteMath,
        Size,
        Base64Decode,
        Transform,
        Source,
        BufferTest,
        FieldTest,
        Flowbit,
        FlowbitRef,
        FlowbitUse,
        XbitUse,
        Flowint,
        FlowintRef,
        FlowintUse,
        Suppression,
        Threshold,
        Metadata,
        Group,
        AddressIndex,
        Agenda,
        Watch,
        Demand,
        Unscanned,
        Scanner,
        Literal,
        Slice,
        RuleRef,
        Byte,
    ),
    constants={
        "GROUPS": 2 * len(model.Protocol),
        "SERVICES": len(Service),
        "STAGES": len(Stage),
        "BUFFERS": len(Buffer),
        "LONGEST_LITERAL": LONGEST_LITERAL,
        "ANYWHERE": ANYWHERE,
        "MOST_STEPS": MOST_STEPS,
        "NO_STEP": NO_STEP,
        "UNBOUNDED": UNBOUNDED,
        "VARIABLE_SLOTS": model.VARIABLE_SLOTS,
    },
)

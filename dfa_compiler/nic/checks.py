"""Turns the simple tests of a rule into the NIC's one kind of Check."""

from collections.abc import Iterator

from dfa_compiler.image import I32
from dfa_compiler.model import ByteTest, Comparison, Content, Field, FieldTest, Rule, Scope
from dfa_compiler.nic.layout import Check, Source

WORD = 0xFFFFFFFF
CASE_BIT = 0x20

_FIELDS: dict[Field, tuple[Source, int, int]] = {
    Field.PAYLOAD_SIZE: (Source.PAYLOAD_SIZE, 0, 1),
    Field.IP_PROTOCOL: (Source.PROTOCOL, 0, 1),
    Field.TCP_FLAGS: (Source.TCP_FLAGS, 0, 1),
    Field.CLIENT_SIZE: (Source.CLIENT_SIZE, 0, 1),
    Field.SERVER_SIZE: (Source.SERVER_SIZE, 0, 1),
    Field.TOS: (Source.NETWORK_HEADER, 1, 1),
    Field.IP_ID: (Source.NETWORK_HEADER, 4, 2),
    Field.TCP_SEQUENCE: (Source.TRANSPORT_HEADER, 4, 4),
    Field.TCP_ACKNOWLEDGEMENT: (Source.TRANSPORT_HEADER, 8, 4),
    Field.TCP_WINDOW: (Source.TRANSPORT_HEADER, 14, 2),
    Field.ICMP_TYPE: (Source.TRANSPORT_HEADER, 0, 1),
    Field.ICMP_CODE: (Source.TRANSPORT_HEADER, 1, 1),
    Field.ICMP_ID: (Source.TRANSPORT_HEADER, 4, 2),
    Field.ICMP_SEQUENCE: (Source.TRANSPORT_HEADER, 6, 2),
}
_SIZES = (Field.CLIENT_SIZE, Field.SERVER_SIZE)


def holds(check: Check, number: int) -> bool:
    return ((number & check.mask) - check.low) & WORD <= check.extent


def _range_check(
    where: tuple[Source, int, int], mask: int, low: int, high: int, negated: bool
) -> Iterator[Check]:
    """Yields nothing for a range that is empty or everything, and leaves that to the host."""
    source, offset, width = where
    high = min(high, WORD)
    if low <= high and high - low < WORD:
        if negated:
            low, high = high + 1, low - 1
        yield Check(source, I32(offset), width, mask & WORD, low & WORD, (high - low) & WORD)


def _field_checks(test: FieldTest, scope: Scope) -> Iterator[Check]:
    if test.field not in _FIELDS:
        return
    if scope is Scope.PACKET:
        yield from _range_check(_FIELDS[test.field], test.mask, test.low, test.high, test.negated)
    elif test.field in _SIZES and not test.negated:
        # The check is made at the trigger, and the stream may grow before the rule matches.
        yield from _range_check(_FIELDS[test.field], test.mask, 0, test.high, False)


def header_checks(rule: Rule) -> list[Check]:
    return [check for test in rule.fields for check in _field_checks(test, rule.scope)]


def content_checks(content: Content, source: Source, offset: int) -> Iterator[Check]:
    for at in range(0, len(content.pattern), 4):
        part = content.pattern[at : at + 4]
        mask = int.from_bytes(
            0xFF ^ CASE_BIT if content.nocase and bytes([byte]).isalpha() else 0xFF for byte in part
        )
        yield Check(source, I32(offset + at), len(part), mask, int.from_bytes(part) & mask, 0)


def byte_test_checks(test: ByteTest, source: Source, offset: int) -> Iterator[Check]:
    size, operand = test.number.size, test.operand
    if not (isinstance(size, int) and 1 <= size <= 4 and isinstance(operand, int)):
        return
    if test.number.base is not None or test.bitmask is not None or operand >> 8 * size:
        return
    where = (source, offset, size)
    if test.number.little_endian and size > 1:
        if test.comparison not in (Comparison.EQUAL, Comparison.AND, Comparison.XOR):
            return
        operand = int.from_bytes(operand.to_bytes(size, "little"))
    mask, low, high, negated = {
        Comparison.EQUAL: (WORD, operand, operand, False),
        Comparison.XOR: (WORD, operand, operand, True),
        Comparison.AND: (operand, 0, 0, True),
        Comparison.LESS_OR_EQUAL: (WORD, 0, operand, False),
        Comparison.GREATER: (WORD, 0, operand, True),
        Comparison.GREATER_OR_EQUAL: (WORD, operand, WORD, False),
        Comparison.LESS: (WORD, operand, WORD, True),
    }[test.comparison]
    yield from _range_check(where, mask, low, high, negated != test.negated)

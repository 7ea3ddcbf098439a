"""The arithmetic of the byte_* keywords, as Suricata 7 does it."""

import operator
import re

from dfa_compiler.model import Arithmetic, Comparison

_DIGITS = {8: rb"[0-7]+", 10: rb"[0-9]+", 16: rb"(?:0[xX])?[0-9a-fA-F]+"}
_COMPARISONS = {
    Comparison.EQUAL: operator.eq,
    Comparison.LESS: operator.lt,
    Comparison.GREATER: operator.gt,
    Comparison.LESS_OR_EQUAL: operator.le,
    Comparison.GREATER_OR_EQUAL: operator.ge,
    Comparison.AND: operator.and_,
    Comparison.XOR: operator.xor,
}
_ARITHMETIC = {
    Arithmetic.ADD: operator.add,
    Arithmetic.SUBTRACT: operator.sub,
    Arithmetic.MULTIPLY: operator.mul,
    Arithmetic.DIVIDE: operator.floordiv,
    Arithmetic.SHIFT_LEFT: lambda value, bits: value << min(bits, 64),
    Arithmetic.SHIFT_RIGHT: operator.rshift,
}


def decode(number, raw):
    """Returns (value, bytes used), or None. Digits are read as strtoull reads them."""
    if number.base is None:
        return int.from_bytes(raw, "little" if number.little_endian else "big"), len(raw)
    sign = re.match(rb"\s*[-+]?", raw).group()
    rest = raw[len(sign) :]
    base = number.base
    if base == 0:
        base = 16 if re.match(rb"0[xX][0-9a-fA-F]", rest) else 8 if rest[:1] == b"0" else 10
    digits = re.match(_DIGITS[base], rest)
    if not digits or (value := int(digits.group(), base)) >= 2**64:
        return None
    return (-value % 2**64 if sign.endswith(b"-") else value), len(sign) + digits.end()


def masked(value, bitmask):
    lowest_bit = bitmask and bitmask & -bitmask
    return (value & bitmask) // lowest_bit if bitmask else value


def scaled(test, value):
    value *= test.multiplier
    return (value + -value % test.align) % 2**64


def compares(test, value, operand):
    return bool(_COMPARISONS[test.comparison](masked(value, test.bitmask), operand)) != test.negated


def calculate(test, value, operand):
    """None for a division by zero."""
    if test.arithmetic is Arithmetic.DIVIDE and operand == 0:
        return None
    return masked(_ARITHMETIC[test.arithmetic](value, operand) % 2**64, test.bitmask)


def signed(value):
    return (value + 2**63) % 2**64 - 2**63

"""Comparisons with a number, such as `<5`, `!80` or `3<>9`, as tests of a field."""

import functools
import re
from typing import NamedTuple

from dfa_compiler.model import Field, FieldTest
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import choice, integer, unquoted

_RANGE = re.compile(r"(\w+)\s*(<=>|<>|-)\s*(\w+)")
_OPERATOR = re.compile(r"!=|<=|>=|[!<>=]|")


class Bounds(NamedTuple):
    """`low <= value <= high`, or its opposite."""

    low: int
    high: int
    negated: bool = False


@functools.lru_cache(maxsize=1024)
def bounds(text: str, maximum: int, *, inclusive: bool = False) -> Bounds:
    """A range excludes both its ends, unless it is `inclusive` or Snort 3's `3<=>9`."""
    if ends := _RANGE.fullmatch(text):
        margin = 0 if inclusive or ends[2] == "<=>" else 1
        low, high = integer(ends[1], 0, maximum) + margin, integer(ends[3], 0, maximum) - margin
        if low > high:
            raise RuleError(f"no value lies strictly between the ends of {shown(text)}")
        return Bounds(low, high)
    operator, number = split_operator(text)
    return _operator_bounds(operator, integer(number, 0, maximum), maximum)


def comparison(field: Field, text: str, maximum: int) -> FieldTest:
    return _field_test(field, bounds(text, maximum))


def split_operator(text: str) -> tuple[str, str]:
    """The operator, which is `=` if none is written, and the rest."""
    operand = _OPERATOR.sub("", text, count=1)
    return text.removesuffix(operand) or "=", operand.lstrip()


def compare(field: Field, operator: str, number: int, maximum: int) -> FieldTest:
    return _field_test(field, _operator_bounds(operator, number, maximum))


def _field_test(field: Field, wanted: Bounds) -> FieldTest:
    return FieldTest(field, wanted.low, wanted.high, negated=wanted.negated)


def _operator_bounds(operator: str, number: int, maximum: int) -> Bounds:
    ranges = {
        "=": (number, number),
        "!": (number, number),
        "!=": (number, number),
        "<": (0, number - 1),
        "<=": (0, number),
        ">": (number + 1, maximum),
        ">=": (number, maximum),
    }
    low, high = choice(operator, ranges)
    if low > high:
        raise RuleError(f"no value is {operator}{number}")
    return Bounds(low, high, negated=operator.startswith("!"))


def compared_field(field: Field, maximum: int, *, repeats: bool = True) -> Keyword:
    """A keyword that does nothing but compare one field of a packet."""

    def apply(draft: Draft, text: str) -> None:
        draft.test_packet(comparison(field, unquoted(text), maximum))

    return Keyword(apply, repeats=repeats)

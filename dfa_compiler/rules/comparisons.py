"""Comparisons with a number, such as `<5`, `!80` or `3<>9`, as tests of a field."""

import re

from dfa_compiler.model import Field, FieldTest
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import choice, integer, unquoted

_RANGE = re.compile(r"(\w+)\s*(?:<>|-)\s*(\w+)")
_OPERATOR = re.compile(r"!=|<=|>=|[!<>=]|")


def comparison(field: Field, text: str, maximum: int) -> FieldTest:
    """A range excludes both its ends, as in Suricata."""
    if ends := _RANGE.fullmatch(text):
        low, high = integer(ends[1], 0, maximum) + 1, integer(ends[2], 0, maximum) - 1
        if low > high:
            raise RuleError(f"no value lies strictly between the ends of {shown(text)}")
        return FieldTest(field, low, high)
    operator, number = split_operator(text)
    return compare(field, operator, integer(number, 0, maximum), maximum)


def split_operator(text: str) -> tuple[str, str]:
    """The operator, which is `=` if none is written, and the rest."""
    operand = _OPERATOR.sub("", text, count=1)
    return text.removesuffix(operand) or "=", operand.lstrip()


def compare(field: Field, operator: str, number: int, maximum: int) -> FieldTest:
    bounds = {
        "=": (number, number),
        "!": (number, number),
        "!=": (number, number),
        "<": (0, number - 1),
        "<=": (0, number),
        ">": (number + 1, maximum),
        ">=": (number, maximum),
    }
    low, high = choice(operator, bounds)
    if low > high:
        raise RuleError(f"no value is {operator}{number}")
    return FieldTest(field, low, high, negated=operator.startswith("!"))


def compared_field(field: Field, maximum: int, *, repeats: bool = True) -> Keyword:
    """A keyword that does nothing but compare one field of a packet."""

    def apply(draft: Draft, text: str) -> None:
        draft.test_packet(comparison(field, unquoted(text), maximum))

    return Keyword(apply, repeats=repeats)

"""The keywords that test the TCP header."""

import re

from dfa_compiler.model import Field, FieldTest
from dfa_compiler.rules.comparisons import compared_field
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import U8, U16, U32, unquoted

_FLAG_BITS = {
    "0": 0x00,
    "F": 0x01,
    "S": 0x02,
    "R": 0x04,
    "P": 0x08,
    "A": 0x10,
    "U": 0x20,
    "E": 0x40,
    "2": 0x40,
    "C": 0x80,
    "1": 0x80,
}
_LETTERS = f"[{''.join(_FLAG_BITS)}]+"
_FLAGS = re.compile(rf"(?P<wanted>{_LETTERS})(?:,(?P<ignored>{_LETTERS}))?")
_MODIFIER = re.compile(r"[+*!]")


def _flags(draft: Draft, text: str) -> None:
    compact = "".join(unquoted(text).upper().split())
    modifier = "".join(_MODIFIER.findall(compact))
    form = _FLAGS.fullmatch(_MODIFIER.sub("", compact))
    if not form or len(modifier) > 1:
        raise RuleError(
            f"expected flags of FSRPAUEC120 and at most one of + * !, found {shown(text)}"
        )
    wanted = _bits(form["wanted"])
    heeded = U8 & ~_bits(form["ignored"] or "")
    if modifier == "*":
        test = FieldTest(Field.TCP_FLAGS, 0, 0, mask=wanted & heeded, negated=True)
    elif not wanted:
        # Suricata ignores nothing when the rule asks for no flags.
        test = FieldTest(Field.TCP_FLAGS, 0, 0, mask=U8, negated=modifier == "!")
    else:
        mask = wanted & heeded if modifier else heeded
        test = FieldTest(Field.TCP_FLAGS, wanted, wanted, mask, negated=modifier == "!")
    draft.test_packet(test)


def _bits(letters: str) -> int:
    return sum({_FLAG_BITS[letter] for letter in letters})


_WITH_SHORT_NAME = {
    "flags": Keyword(_flags),
    "seq": compared_field(Field.TCP_SEQUENCE, U32),
    "ack": compared_field(Field.TCP_ACKNOWLEDGEMENT, U32),
    "window": compared_field(Field.TCP_WINDOW, U16),
}

KEYWORDS = {
    **_WITH_SHORT_NAME,
    **{f"tcp.{name}": keyword for name, keyword in _WITH_SHORT_NAME.items()},
    "tcp.mss": compared_field(Field.TCP_MSS, U16),
}

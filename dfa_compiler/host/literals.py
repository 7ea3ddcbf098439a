"""Chooses the literal by which the host finds a rule."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dfa_compiler.host.layout import LONGEST_LITERAL
from dfa_compiler.model import Base64Decode, Content, PayloadTest, Rule

_TRUSTED_BITS = 24
"""A `fast_pattern` this rare is taken: its author knows which strings are common in traffic."""


def _byte_bits(byte: int) -> int:
    if byte == 0:
        return 2
    if byte in b"\x01\xff \r\n":
        return 4
    return 5 if chr(byte).isascii() and chr(byte).isalnum() else 7


_BITS = [_byte_bits(byte) for byte in range(256)]


def _rarity(text: bytes) -> int:
    """Roughly -log2 of the chance to meet `text` at one position. A repeated byte adds little."""
    distinct = set(text)
    return sum(map(_BITS.__getitem__, distinct)) + len(text) - len(distinct)


@dataclass(frozen=True, slots=True)
class Literal:
    text: bytes
    nocase: bool

    @property
    def rarity(self) -> int:
        return _rarity(self.text)

    @property
    def expression(self) -> bytes:
        """Escaped, because some releases of Hyperscan's literal API stop at a NUL."""
        escaped = "\\x" + self.text.hex(" ").replace(" ", "\\x")
        return (f"(?i){escaped}" if self.nocase else escaped).encode()


def required_literals(tests: Iterable[PayloadTest]) -> Iterator[tuple[Literal, bool]]:
    """Each literal that a match needs in the buffer, and whether it can be trusted to be rare."""
    for test in tests:
        if isinstance(test, Base64Decode):
            return
        if isinstance(test, Content) and not test.negated:
            literal = _literal(test)
            yield literal, test.fast_pattern and literal.rarity >= _TRUSTED_BITS


def best_literal(rule: Rule) -> Literal | None:
    choices = list(required_literals(rule.payload))
    return max(choices, key=lambda choice: (choice[1], choice[0].rarity))[0] if choices else None


def _literal(content: Content) -> Literal:
    text = content.pattern.lower() if content.nocase else content.pattern
    if len(text) > LONGEST_LITERAL:
        last = len(text) - LONGEST_LITERAL
        starts = [*range(0, last, LONGEST_LITERAL // 2), last]
        text = max((text[start : start + LONGEST_LITERAL] for start in starts), key=_rarity)
    return Literal(text, content.nocase and text != text.upper())

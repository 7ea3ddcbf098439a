"""Chooses the literal by which the host finds a rule."""

from dataclasses import dataclass

from dfa_compiler.model import Content, Rule

_LONGEST = 32
"""More bytes would cost compile time and exclude little more."""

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
    return sum(_BITS[byte] for byte in distinct) + len(text) - len(distinct)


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


def best_literal(rule: Rule) -> Literal | None:
    literals = []
    for test in rule.payload:
        if isinstance(test, Content) and not test.negated:
            literal = _literal(test)
            if test.fast_pattern and literal.rarity >= _TRUSTED_BITS:
                return literal
            literals.append(literal)
    return max(literals, key=lambda literal: literal.rarity, default=None)


def _literal(content: Content) -> Literal:
    text = content.pattern.lower() if content.nocase else content.pattern
    if len(text) > _LONGEST:
        last = len(text) - _LONGEST
        starts = [*range(0, last, _LONGEST // 2), last]
        text = max((text[start : start + _LONGEST] for start in starts), key=_rarity)
    return Literal(text, content.nocase and text != text.upper())

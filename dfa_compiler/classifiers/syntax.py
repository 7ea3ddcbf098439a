"""Parses the part of PCRE's syntax that a DFA can honour, and names whatever else it meets.

Python's own parser will not do: it reads `\\v`, `\\Z`, `[[:alpha:]]` and `{,3}` differently.
"""

import re
from dataclasses import dataclass

from dfa_compiler.classifiers import byte_sets
from dfa_compiler.classifiers.classifier import PatternError
from dfa_compiler.model import PcreOption
from dfa_compiler.rules.libpcre2 import compile_error


@dataclass(frozen=True)
class OneOf:
    values: int
    """A bit for each byte value."""


@dataclass(frozen=True)
class Start:
    pass


@dataclass(frozen=True)
class Chain:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    branches: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    part: "Node"
    least: int
    most: int | None


Node = OneOf | Start | Chain | Choice | Repeat

_FLAGS = "is"
_DEEPEST_GROUP = 50
_QUANTIFIERS: dict[bytes, tuple[int, int | None]] = {b"*": (0, None), b"+": (1, None), b"?": (0, 1)}
_CONTROLS = dict(zip(b"aefnrt", b"\a\x1b\f\n\r\t", strict=True))

_REFUSED = {
    rb"\$|\\[zZ]": "an end anchor",
    rb"\\[bB]|\[\[:[<>]:\]\]": "a word boundary",
    rb"\(\?[=!*]": "a lookahead",
    rb"\(\?<[=!*]": "a lookbehind",
    rb"\\[1-9gk]|\(\?P=": "a back reference",
    rb"\(\?>": "an atomic group",
    rb"\(\?\(": "a condition",
    rb"\(\?(?:[R&]|P>|[-+]?\d)": "recursion",
    rb"\(\?C": "a callout",
    rb"\(\*\w*": "a verb",
    # Only some versions of PCRE2 take these for quantifiers.
    rb"\{(?:\s*,\s*\d+\s*|(?=[\d,]*\s)\s*\d+\s*(?:,\s*\d*\s*)?)\}": "an ambiguous repeat",
}


def parse(pattern: str, flags: str) -> Node:
    text = pattern.encode(errors="surrogatepass")
    if fault := compile_error(text, PcreOption(0)):
        raise PatternError(fault)
    return _Parser(text, _known_flags(flags)).choice(0)


def _known_flags(letters: str) -> set[str]:
    for letter in letters:
        if letter not in _FLAGS:
            raise PatternError(f"the flag '{letter}' is not supported, only 'i' and 's'")
    return set(letters)


class _Parser:
    """PCRE2 has accepted the text, so brackets pair and quantifiers have something to repeat."""

    def __init__(self, text: bytes, flags: set[str]) -> None:
        self._text = text
        self._flags = flags
        self._at = 0
        self._is_quoting = False

    def _take(self, expected: bytes) -> re.Match[bytes] | None:
        if found := re.compile(expected, re.DOTALL).match(self._text, self._at):
            self._at = found.end()
        return found

    def _byte(self) -> int:
        self._at += 1
        return self._text[self._at - 1]

    def _syntax(self, expected: bytes) -> re.Match[bytes] | None:
        """Takes what has a meaning only outside \\Q...\\E."""
        while self._take(rb"\\E") or (not self._is_quoting and self._take(rb"\\Q")):
            self._is_quoting = self._text[self._at - 1] == ord("Q")
        return None if self._is_quoting else self._take(expected)

    def _refusal(self, what: str, found: re.Match[bytes]) -> PatternError:
        spelling = re.sub(rb"\s", b" ", found[0]).decode(errors="replace")
        return PatternError(f"{what} ({spelling} at offset {found.start()}) is not supported")

    def choice(self, depth: int) -> Node:
        if depth > _DEEPEST_GROUP:
            raise PatternError(f"groups are nested more than {_DEEPEST_GROUP} deep")
        branches: list[list[Node]] = [[]]
        while not self._syntax(rb"\)") and self._at < len(self._text):
            if plain := self._take(rb"\w+"):
                branches[-1] += [OneOf(self._cased(1 << byte)) for byte in plain[0]]
            elif self._syntax(rb"\|"):
                branches.append([])
            elif bounds := self._quantifier():
                branches[-1].append(Repeat(branches[-1].pop(), *bounds))
            elif setting := self._syntax(rb"\(\?(?![RC])([a-zA-Z^]*)-?([a-zA-Z]*)\)"):
                self._set_flags(setting)
            elif not self._syntax(rb"\(\?#[^)]*\)"):
                branches[-1].append(self._atom(depth))
        return Choice(tuple(Chain(tuple(parts)) for parts in branches))

    def _quantifier(self) -> tuple[int, int | None] | None:
        found = self._syntax(rb"[*+?]|\{(\d+)(,?)(\d*)\}")
        if not found:
            return None
        while self._syntax(rb"\(\?#[^)]*\)"):
            pass
        if possessive := self._syntax(rb"\+"):
            raise self._refusal("a possessive quantifier", possessive)
        # Laziness changes which match is found first, but not where matches can end.
        self._syntax(rb"\?")
        if not found[1]:
            return _QUANTIFIERS[found[0]]
        least = int(found[1])
        return least, int(found[3]) if found[3] else None if found[2] else least

    def _set_flags(self, setting: re.Match[bytes]) -> None:
        on, off = setting[1].decode(), setting[2].decode()
        kept = set() if on.startswith("^") else self._flags
        self._flags = (kept | _known_flags(on.removeprefix("^"))) - _known_flags(off)

    def _atom(self, depth: int) -> Node:
        for expected, what in _REFUSED.items():
            if found := self._syntax(expected):
                raise self._refusal(what, found)
        if self._syntax(rb"\("):
            return self._group(depth)
        if self._syntax(rb"\^|\\A"):
            return Start()
        if found := self._syntax(rb"\.|\\N"):
            takes_all = found[0] == b"." and "s" in self._flags
            return OneOf(byte_sets.ALL if takes_all else byte_sets.ALL & ~byte_sets.of(b"\n"))
        if self._syntax(rb"\["):
            return OneOf(self._bracket())
        return OneOf(self._named_set() or self._cased(1 << self._literal()))

    def _group(self, depth: int) -> Node:
        outer = self._flags
        if setting := self._take(rb"\?([a-zA-Z^]*)-?([a-zA-Z]*):"):
            self._set_flags(setting)
        else:
            self._take(rb"\?(?:\||P?<\w+>|'\w+')")
        inner = self.choice(depth + 1)
        self._flags = outer
        return inner

    def _cased(self, values: int) -> int:
        return byte_sets.in_both_cases(values) if "i" in self._flags else values

    def _named_set(self) -> int:
        found = self._syntax(rb"\\([dDhHsSvVwW])")
        if not found:
            return 0
        values = byte_sets.ESCAPES[found[1].lower()]
        return byte_sets.ALL & ~values if found[1].isupper() else values

    def _bracket(self) -> int:
        is_negated = self._syntax(rb"\^")
        values = self._bracket_item()
        while not self._syntax(rb"\]"):
            values |= self._bracket_item()
        return byte_sets.ALL & ~values if is_negated else values

    def _bracket_item(self) -> int:
        if found := self._syntax(rb"\[:(\^?)([a-z]+):\]"):
            values = self._cased(byte_sets.POSIX[found[2]])
            return byte_sets.ALL & ~values if found[1] else values
        if values := self._named_set():
            return values
        low = high = self._literal()
        if self._syntax(rb"-(?!(?:\\E|\\Q\\E)*\])"):
            high = self._literal()
        return self._cased(byte_sets.of(range(low, high + 1)))

    def _literal(self) -> int:
        if found := self._syntax(rb"\\x(?:\{([0-9a-fA-F]+)\}|([0-9a-fA-F]{0,2}))"):
            return int(found[1] or found[2] or b"0", 16)
        if found := self._syntax(rb"\\(?:o\{([0-7]+)\}|([0-7]{1,3}))"):
            return int(found[1] or found[2], 8)
        if found := self._syntax(rb"\\c(.)"):
            return found[1].upper()[0] ^ 0x40
        # Only in brackets does it get here.
        if self._syntax(rb"\\b"):
            return ord("\b")
        if found := self._syntax(rb"\\([a-zA-Z])"):
            if found[1][0] not in _CONTROLS:
                raise self._refusal("an escape", found)
            return _CONTROLS[found[1][0]]
        self._syntax(rb"\\")
        return self._byte()

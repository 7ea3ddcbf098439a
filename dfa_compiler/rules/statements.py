"""Finds the rules in a file. Snort 3's may run over several lines, and hold comments."""

import re
from collections.abc import Iterator

from dfa_compiler.record import record
from dfa_compiler.rules import unsupported
from dfa_compiler.rules.header import ACTIONS
from dfa_compiler.rules.text import logical_lines
from dfa_compiler.text_files import without_utf16

UNCLOSED_COMMENT = "/*"
"""Stands for a comment that took the rest of its file, so that this is reported."""

_FIRST_WORDS = "|".join([*ACTIONS, *unsupported.ACTIONS])
_RULE_START = re.compile(rf"(?:{_FIRST_WORDS})(?:$|\s+[\w(])", re.IGNORECASE)
# Quoted text, an expression and a reference's address may hold what looks like a comment.
_TEXT_OR_COMMENT = re.compile(
    r'(?P<text>"(?:[^"\\]|\\.)*+"?|(?:pcre|reference)\s*:(?:[^;\\]|\\.)*+)'
    r"|(?<![^\s;)])#.*"
    r"|(?<![^\s;])/\*(?:.*?\*/|(?P<open>.*))"
)
_BLOCK_MARK = re.compile(rb"(?:\xef\xbb\xbf)?#(begin|end)\b", re.IGNORECASE)


@record
class Statement:
    line: int
    text: str
    spans_lines: bool = False
    """Without backslashes."""


def statements(data: bytes) -> Iterator[Statement]:
    """A rule that is left open ends where the next one starts, so that it takes none with it."""
    first = 0
    parts: list[str] = []
    for number, line in _without_comments(logical_lines(data)):
        if not parts and line[-1] == ")":
            yield Statement(number, line)
            continue
        if parts and (_RULE_START.match(line) or line == UNCLOSED_COMMENT):
            yield Statement(first, " ".join(parts), len(parts) > 1)
            parts.clear()
        if not parts:
            first = number
        parts.append(line)
        if line.endswith(")") or (len(parts) == 1 and not _RULE_START.match(line)):
            yield Statement(first, " ".join(parts), len(parts) > 1)
            parts.clear()
    if parts:
        yield Statement(first, " ".join(parts), len(parts) > 1)


def _without_comments(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    opened_at = 0
    for number, line in lines:
        if opened_at:
            _, end, line = line.partition("*/")
            opened_at = 0 if end else opened_at
        if ("*" in line and "/*" in line) or ("#" in line and not line.endswith((";)", "; )"))):
            if any(found["open"] is not None for found in _TEXT_OR_COMMENT.finditer(line)):
                opened_at = number
            line = _TEXT_OR_COMMENT.sub(lambda found: found["text"] or " ", line)
        if line := line.strip():
            yield number, line
    if opened_at:
        yield opened_at, UNCLOSED_COMMENT


def block_comments(data: bytes) -> set[int]:
    """The numbers of the lines between `#begin` and `#end`, which only Snort 3 skips."""
    numbers: set[int] = set()
    begin = 0
    for number, line in enumerate(without_utf16(data).splitlines(), start=1):
        if mark := _BLOCK_MARK.match(line):
            if mark[1].lower() == b"begin":
                begin = begin or number
            elif begin:
                numbers.update(range(begin, number))
                begin = 0
    return numbers

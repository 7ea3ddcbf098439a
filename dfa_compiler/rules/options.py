"""Splits the part of a rule in parentheses into keywords and their values."""

import functools
import re

from dfa_compiler.rules.errors import RuleError, shown

Options = list[tuple[str, str]]

# A semicolon ends an option even inside quotes, unless it is escaped.
_SEPARATOR = re.compile(r";(?<!\\;)")
_CLOSING = re.compile(r";\s*\)")
_SID = re.compile(r'[(;](?<!\\;)\s*sid\s*:\s*"?([0-9]{1,10})(?![0-9])', re.IGNORECASE)
_SNORT3_TEXT = re.compile(
    r'(?:^|;)\s*(?:content|msg|regex|rem)\s*:\s*+!?\s*+"((?:[^"\\]|\\.)*)"(?=\s*[,;)])'
)


def escape_semicolons(body: str) -> str:
    """Snort 3 needs no backslash before one in quoted text."""

    def escape(option: re.Match[str]) -> str:
        before = body[option.start() : option.start(1)]
        return before + _SEPARATOR.sub(r"\\;", option[1]) + '"'

    return _SNORT3_TEXT.sub(escape, body)


def split_options(body: str) -> Options:
    """Lower-case names and their values, from the text after the opening parenthesis."""
    pieces = _SEPARATOR.split(body) if "\\" in body else body.split(";")
    closing = _CLOSING.search(body)
    is_usual = closing and closing.end() == len(body) and pieces[-1].strip() == ")"
    if is_usual and not pieces[0].lstrip().startswith(")"):
        del pieces[-1]
    else:
        pieces = _before_closing(pieces)
    return list(filter(None, map(_option, pieces)))


def _before_closing(pieces: list[str]) -> list[str]:
    for index, piece in enumerate(map(str.strip, pieces)):
        if piece.startswith(")"):
            rest = ";".join([piece[1:], *pieces[index + 1 :]]).strip()
            if rest and not rest.startswith("#"):
                raise RuleError(f"unexpected text after the closing ')': {shown(rest)}")
            return pieces[:index]
    # Snort lets the last option go without its semicolon.
    if not piece.endswith(")"):
        raise RuleError("the rule does not end in ';)'")
    return [*pieces[:-1], piece[:-1]]


@functools.lru_cache(maxsize=4096)
def _option(piece: str) -> tuple[str, str] | None:
    """Most options recur in many rules."""
    name, colon, value = piece.partition(":")
    name = name.strip()
    return (name.lower(), value.strip()) if name or colon else None


def find_sid(line: str) -> int | None:
    """The sid of a rule that may be too broken to parse."""
    found = _SID.search(line)
    return int(found[1]) if found else None

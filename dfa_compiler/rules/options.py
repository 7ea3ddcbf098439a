"""Splits the part of a rule in parentheses into keywords and their values."""

import re

from dfa_compiler.rules.errors import RuleError, shown

# In both dialects a semicolon ends an option even inside quotes, unless it is escaped.
_SEPARATOR = re.compile(r";(?<!\\;)")
_SID = re.compile(r'[(;](?<!\\;)\s*sid\s*:\s*"?([0-9]{1,10})(?![0-9])', re.IGNORECASE)


def split_options(body: str) -> list[tuple[str, str]]:
    """Lower-case names and their values, from the text after the opening parenthesis."""
    options = []
    pieces = _SEPARATOR.split(body)
    for index, piece in enumerate(pieces):
        piece = piece.strip()
        if piece.startswith(")"):
            rest = ";".join([piece[1:], *pieces[index + 1 :]]).strip()
            if rest and not rest.startswith("#"):
                raise RuleError(f"unexpected text after the closing ')': {shown(rest)}")
            break
        if index == len(pieces) - 1:
            # Snort lets the last option go without its semicolon.
            if not piece.endswith(")"):
                raise RuleError("the rule does not end in ';)'; to continue a line, end it in \\")
            piece = piece[:-1]
        if piece:
            name, _, value = piece.partition(":")
            options.append((name.strip().lower(), value.strip()))
    return options


def find_sid(line: str) -> int | None:
    """The sid of a rule that may be too broken to parse."""
    found = _SID.search(line)
    return int(found[1]) if found else None

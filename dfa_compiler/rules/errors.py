"""Why a rule is refused, in words that are safe to print."""

import difflib
from collections.abc import Iterable

from dfa_compiler.rules.text import readable

_SHOWN_CHARACTERS = 60


class RuleError(Exception):
    """The rule cannot be honoured whole. The message names the cause."""


def shown(text: str) -> str:
    """Text from a rule, quoted for a message: short, and with no control characters."""
    if not text:
        return "nothing"
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "..."
    return repr(readable(text))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message, if a known name is near."""
    nearest = difflib.get_close_matches(name[:_SHOWN_CHARACTERS], list(known), n=1, cutoff=0.7)
    return f"; did you mean {shown(nearest[0])}?" if nearest else ""


def unknown(kind: str, name: str, known: Iterable[str]) -> RuleError:
    """The error for a name that means nothing, with the nearest one that does."""
    return RuleError(f"unknown {kind} {shown(name)}{did_you_mean(name, known)}")

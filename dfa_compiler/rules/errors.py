"""Why a rule is refused, in words that are safe to print."""

import difflib
from collections.abc import Iterable

_SHOWN_CHARACTERS = 60


class RuleError(Exception):
    """The rule cannot be honoured whole. The message names the cause."""


def shown(text: str) -> str:
    """Text from a rule, quoted for a message: short, and with no control characters."""
    if not text:
        return "nothing"
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "..."
    return repr(text)


def unknown(kind: str, name: str, known: Iterable[str]) -> RuleError:
    """The error for a name that means nothing, with the nearest one that does."""
    nearest = difflib.get_close_matches(name[:_SHOWN_CHARACTERS], list(known), n=1, cutoff=0.7)
    hint = f"; did you mean {shown(nearest[0])}?" if nearest else ""
    return RuleError(f"unknown {kind} {shown(name)}{hint}")

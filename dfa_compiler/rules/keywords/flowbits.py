"""flowbits."""

import re

from dfa_compiler.model import Flowbit, FlowbitVerb
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.text import readable
from dfa_compiler.rules.values import arguments, choice, refuse_curly_quotes

VERBS = {
    "isset": FlowbitVerb.IS_SET,
    "isnotset": FlowbitVerb.IS_NOT_SET,
    "set": FlowbitVerb.SET,
    "unset": FlowbitVerb.UNSET,
    "toggle": FlowbitVerb.TOGGLE,
}
TESTS = (FlowbitVerb.IS_SET, FlowbitVerb.IS_NOT_SET)


def _flowbits(draft: Draft, text: str) -> None:
    verb, *rest = arguments(text)
    match verb.lower(), rest:
        case "noalert", []:
            draft.no_alert = True
        case "setx" | "reset", _:
            raise RuleError(f"{verb} is not supported")
        # Snort's set may name a group too, which matters only to the forms refused here.
        case (_, [names]) | ("set", [names, _]):
            draft.flowbits.extend(_uses(choice(verb, VERBS), names))
        case _, [_, _]:
            raise RuleError("groups are not supported")
        case _:
            raise RuleError(f"expected VERB,NAME or noalert, found {shown(text)}")


def _uses(verb: FlowbitVerb, text: str) -> list[Flowbit]:
    refuse_curly_quotes(text)
    if "|" in text and "&" in text:
        raise RuleError("'|' cannot be mixed with '&'")
    names = tuple(readable(name.strip()) for name in re.split(r"[|&]", text))
    if any(len(name.split()) != 1 for name in names):
        raise RuleError(f"a name must be one word, found {shown(text)}")
    if verb is FlowbitVerb.IS_SET and "&" in text:
        return [Flowbit(verb, (name,)) for name in names]
    return [Flowbit(verb, names)]


KEYWORDS = {"flowbits": Keyword(_flowbits)}

"""isdataat."""

from dataclasses import replace

from dfa_compiler.model import Content, IsDataAt
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.values import U16, arguments, named_arguments, negation

_NOTHING_FOLLOWS = IsDataAt(1, negated=True, relative=True)


def _isdataat(draft: Draft, text: str) -> None:
    negated, text = negation(text)
    position, *rest = arguments(text)
    flags = named_arguments(rest, flags=("relative", "rawbytes"))
    test = IsDataAt(draft.value(position, 0, U16), negated, relative="relative" in flags)
    previous = draft.payload[-1] if draft.payload else None
    if test == _NOTHING_FOLLOWS and isinstance(previous, Content):
        # Suricata reads this idiom as endswith, which is not quite what the numbers say.
        draft.payload[-1] = replace(previous, ends_with=True)
    else:
        draft.payload.append(test)


KEYWORDS = {"isdataat": Keyword(_isdataat)}

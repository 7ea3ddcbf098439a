"""isdataat."""

from dataclasses import replace

from dfa_compiler.model import Content, IsDataAt, Size
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.values import U16, arguments, named_arguments, negation

_NOTHING_FOLLOWS = IsDataAt(1, negated=True, relative=True)


def _isdataat(draft: Draft, text: str) -> None:
    negated, text = negation(text)
    position, *rest = arguments(text)
    flags = named_arguments(rest, flags=("relative", "rawbytes"))
    value, relative = draft.value(position, 0, U16), "relative" in flags
    if negated and relative and isinstance(value, int) and draft.dialect is not Dialect.SURICATA:
        value += 1  # Snort counts from 0, so its `!0,relative` is Suricata's `!1,relative`.
    test = IsDataAt(value, negated, relative)
    section = draft.sections.current(follows=test.relative)
    # Suricata reads this idiom as endswith, which is not quite what the numbers say.
    earlier = [index for index, other in enumerate(section.tests) if not isinstance(other, Size)]
    if test == _NOTHING_FOLLOWS and earlier:
        previous = section.tests[earlier[-1]]
        if isinstance(previous, Content):
            section.tests[earlier[-1]] = replace(previous, ends_with=True)
            return
    draft.sections.add(test, section)


KEYWORDS = {"isdataat": Keyword(_isdataat)}

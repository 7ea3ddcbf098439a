"""requires: a rule's own statement of the engines that it is written for."""

import operator
import re

from dfa_compiler.rules.draft import Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import arguments, first_word

_VERSION = (7, 0, 10)
_FEATURES = ("ja3",)
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BOUND = re.compile(r"([<>]=?)\s*([0-9]{1,3})(?:\.([0-9]{1,3}))?(?:\.([0-9]{1,3}))?(?:-\w+)?\s*")
_VERSION_ITEM = re.compile(r"version\b(.*)")


def check_requirements(text: str) -> None:
    for item in arguments(text):
        kind, value = first_word(item)
        if version := _VERSION_ITEM.fullmatch(item):
            if not any(map(_is_within, version[1].split("|"))):
                ours = ".".join(map(str, _VERSION))
                raise RuleError(f"requires {shown(item)}, and Weir follows Suricata {ours}")
        elif kind != "feature" or value not in _FEATURES:
            raise RuleError(f"requires {shown(item)}, which is not supported")


def _is_within(text: str) -> bool:
    if not text.strip() or _BOUND.sub("", text).strip():
        raise RuleError(f"requires: expected a version such as '>= 7.0.3', found {shown(text)}")
    return all(
        _OPERATORS[sign](_VERSION, tuple(int(part or 0) for part in parts))
        for sign, *parts in _BOUND.findall(text)
    )


# The parser checks it before all else: what a rule requires explains its unknown keywords.
KEYWORDS = {"requires": Keyword(lambda _draft, _text: None)}

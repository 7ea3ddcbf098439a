"""Parses one rule."""

import re
from collections.abc import Mapping

from dfa_compiler.model import Rule
from dfa_compiler.rules import limits
from dfa_compiler.rules.classification import Classification
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.finish import finish
from dfa_compiler.rules.header import HeaderParser
from dfa_compiler.rules.keywords import find_keyword
from dfa_compiler.rules.options import split_options

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class RuleParser:
    def __init__(self, variables: Mapping[str, str], classes: Mapping[str, Classification]) -> None:
        self._headers = HeaderParser(variables)
        self._classes = classes

    def parse(self, line: str) -> Rule:
        """Raises RuleError unless the whole rule can be honoured."""
        if len(line) > limits.RULE_CHARACTERS:
            raise RuleError(f"the rule is longer than {limits.RULE_CHARACTERS:,} characters")
        header, parenthesis, body = line.partition("(")
        parsed = self._headers.parse(header)
        draft = Draft(parsed, Dialect.SURICATA, parsed.transport.services)
        if not parenthesis:
            raise RuleError("the rule has no options in parentheses")
        if control := _CONTROL_CHARACTER.search(body):
            raise RuleError(f"the rule holds the control character {shown(control[0])}")
        # All names first: an unsupported buffer explains more than the errors that it causes.
        options = [(name, find_keyword(name), value) for name, value in split_options(body)]
        for name, keyword, value in options:
            _apply(draft, name, keyword, value)
        return finish(draft, self._classes)


def _apply(draft: Draft, name: str, keyword: Keyword, value: str) -> None:
    if value and not keyword.takes_value:
        raise RuleError(f"{name} takes no value, found {shown(value)}")
    if name in draft.keywords and not keyword.repeats:
        raise RuleError(f"{name} is given twice")
    draft.keywords.add(name)
    try:
        keyword.apply(draft, value)
    except RuleError as error:
        raise RuleError(f"{name}: {error}") from None

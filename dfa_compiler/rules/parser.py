"""Parses one rule: first into its options, and once its dialect is known into a Rule."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dfa_compiler.model import Rule
from dfa_compiler.rules import limits
from dfa_compiler.rules.classification import Classification
from dfa_compiler.rules.dialects import Dialect, possible_dialects
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.finish import finish
from dfa_compiler.rules.header import HeaderParser
from dfa_compiler.rules.keywords import find_keyword
from dfa_compiler.rules.keywords.requires import check_requirements
from dfa_compiler.rules.options import Options, escape_semicolons, split_options
from dfa_compiler.rules.order import Order, evaluation_order
from dfa_compiler.rules.statements import UNCLOSED_COMMENT, Statement

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True, slots=True)
class SplitRule:
    header: str
    body: str
    options: Options
    dialects: Dialect
    """Those that it may be written in."""


class RuleParser:
    """Each method raises RuleError unless the whole rule can be honoured."""

    def __init__(self, headers: HeaderParser, classes: Mapping[str, Classification]) -> None:
        self._headers = headers
        self._classes = classes

    def split(self, statement: Statement) -> SplitRule:
        if statement.text == UNCLOSED_COMMENT:
            raise RuleError("a comment that starts here with /* takes the rest of the file")
        if len(statement.text) > limits.RULE_CHARACTERS:
            raise RuleError(f"the rule is longer than {limits.RULE_CHARACTERS:,} characters")
        header, parenthesis, body = statement.text.partition("(")
        try:
            if not parenthesis:
                raise RuleError("the rule has no options in parentheses")
            if not body.isprintable() and (control := _CONTROL_CHARACTER.search(body)):
                raise RuleError(f"the rule holds the control character {shown(control[0])}")
            options = split_options(body)
        except RuleError:
            self._headers.parse(header)  # A fault in the header comes first, and explains more.
            raise
        dialects = possible_dialects(header, body, options, spans_lines=statement.spans_lines)
        return SplitRule(header, body, options, dialects)

    def parse(self, split: SplitRule, dialect: Dialect) -> tuple[Rule, Order]:
        options = split.options
        if dialect is Dialect.SNORT3:
            options = split_options(escape_semicolons(split.body))
        for name, value in options:
            if name == "requires":
                check_requirements(value)
        header = self._headers.parse(split.header)
        draft = Draft(header, dialect, header.transport.services)
        # All names first: an unsupported buffer explains more than the errors that it causes.
        keywords = [find_keyword(name, dialect) for name, _ in options]
        for keyword, (name, value) in zip(keywords, options, strict=True):
            _apply(draft, name, keyword, value)
        rule = finish(draft, self._classes)
        return rule, evaluation_order(draft, rule)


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

"""Parses one rule: first into its options, and once its dialect is known into a Rule."""

import re
from collections.abc import Mapping

from dfa_compiler.model import Rule
from dfa_compiler.record import record
from dfa_compiler.rules import limits
from dfa_compiler.rules.classification import Classification
from dfa_compiler.rules.dialects import Dialect, possible_dialects
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.finish import finish
from dfa_compiler.rules.header import HeaderParser
from dfa_compiler.rules.keywords import keywords_of, refuse_keyword
from dfa_compiler.rules.keywords.requires import check_requirements
from dfa_compiler.rules.options import Options, escape_semicolons, split_options
from dfa_compiler.rules.order import Order, evaluation_order
from dfa_compiler.rules.statements import UNCLOSED_COMMENT, Statement
from dfa_compiler.rules.text import original_bytes, readable
from dfa_compiler.text_files import NO_BREAK_SPACE, NUL_BYTES

_ALL_BUT_CONTROLS = bytes([ord("\t"), *range(0x20, 0x7F), *range(0x80, 0x100)])
_MESSAGE = re.compile(r'\bmsg\s*:\s*"(?:[^"\\]|\\.)*+"', re.IGNORECASE)
_QUOTE = re.compile(r'(?<!\\)"')


@record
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
        if "\0" in statement.text[:2]:
            raise RuleError(f"the line is not text: {NUL_BYTES}")
        if not statement.text.isascii():
            _refuse_no_break_spaces(statement.text)
        header, parenthesis, body = statement.text.partition("(")
        try:
            if not parenthesis:
                raise RuleError("the rule has no options in parentheses")
            if control := _control_character(body):
                raise RuleError(f"the rule holds the control character {shown(control)}")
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
        values = dict(options)
        if "requires" in values:
            for name, value in options:
                if name == "requires":
                    check_requirements(value)
        header = self._headers.parse(split.header)
        draft = Draft(header, dialect, header.transport.services)
        # All names first: an unsupported buffer explains more than the errors that it causes.
        keywords = keywords_of(dialect)
        if not values.keys() <= keywords.keys():
            refuse_keyword(next(name for name in values if name not in keywords))
        _apply(draft, options, keywords)
        rule = finish(draft, self._classes)
        return rule, evaluation_order(draft, rule)


def _refuse_no_break_spaces(text: str) -> None:
    """A pattern may hold one on purpose, but hardly if the spaces around it were changed too."""
    pieces = _QUOTE.split(_MESSAGE.sub("", readable(text)))
    if all(NO_BREAK_SPACE in "".join(pieces[side::2]) for side in (0, 1)):
        raise RuleError("no-break spaces must be replaced by plain ones")


def _control_character(text: str) -> str:
    """The first, if there is one. This is several times faster than a search."""
    return original_bytes(text).translate(None, _ALL_BUT_CONTROLS)[:1].decode()


def _apply(draft: Draft, options: Options, keywords: Mapping[str, Keyword]) -> None:
    seen = draft.keywords
    for name, value in options:
        keyword = keywords[name]
        if value and not keyword.takes_value:
            raise RuleError(f"{name} takes no value, found {shown(value)}")
        if not keyword.repeats and name in seen:
            raise RuleError(f"{name} is given twice")
        seen.add(name)
        try:
            keyword.apply(draft, value)
        except RuleError as error:
            raise RuleError(f"{name}: {error}") from None

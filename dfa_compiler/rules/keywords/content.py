"""content and its modifiers. A modifier applies to the last content, even across other keywords."""

import functools
import re
from collections.abc import Callable

from dfa_compiler.model import Content, Value
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules import limits
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.sections import Section
from dfa_compiler.rules.text import original_bytes
from dfa_compiler.rules.values import (
    U16,
    arguments,
    hexadecimal,
    integer,
    negation,
    quoted,
    unquoted,
)

_FARTHEST_RELATIVE = 2**20

_SPECIAL = re.compile(r'[|\\"]')
_ESCAPE_OR_QUOTE = re.compile(r'\\.?|"')

_CONFLICTS = [
    {first, second}
    for first, others in {
        "offset": ("distance", "within", "startswith"),
        "depth": ("distance", "within", "startswith"),
        "startswith": ("distance", "within"),
    }.items()
    for second in others
]


def _content(draft: Draft, text: str) -> None:
    add_content(draft, text, draft.sections.current())


def add_content(draft: Draft, text: str, section: Section) -> None:
    data, negated = _read_content(text)
    draft.sections.add(Content(data, False, negated), section)
    draft.content_modifiers.clear()


@functools.lru_cache(maxsize=4096)
def _read_content(text: str) -> tuple[bytes, bool]:
    negated, text = negation(text)
    return pattern(quoted(text)), negated


def pattern(text: str) -> bytes:
    if text.isascii() and 0 < len(text) <= limits.PATTERN_BYTES and not _SPECIAL.search(text):
        return text.encode()
    parts = text.split("|")
    if len(parts) % 2 == 0:
        raise RuleError("a '|' is not closed; write the character itself as |7C|")
    has_escapes = "\\" in text or '"' in text
    data = b"".join(
        [
            hexadecimal(part) if index % 2 else _text_bytes(part, has_escapes)
            for index, part in enumerate(parts)
            if part
        ]
    )
    if not 0 < len(data) <= limits.PATTERN_BYTES:
        raise RuleError(f"a pattern must have between 1 and {limits.PATTERN_BYTES:,} bytes")
    return data


def _text_bytes(text: str, has_escapes: bool) -> bytes:
    return original_bytes(_ESCAPE_OR_QUOTE.sub(_unescape, text) if has_escapes else text)


def _unescape(escape: re.Match[str]) -> str:
    if escape[0] == '"':
        raise RuleError("a quote inside the pattern needs a backslash, or a ';' is missing")
    if escape[0][1:] not in ('"', ";", ":", "\\"):
        raise RuleError('a backslash can escape only " ; : and itself; write other bytes as |0A|')
    return escape[0][1]


_Change = Callable[[Draft, Content, str], None]


def _modifier(name: str, change: _Change, *, takes_value: bool) -> Keyword:
    conflicts = {other for pair in _CONFLICTS if name in pair for other in pair - {name}}

    def apply(draft: Draft, text: str) -> None:
        _, _, content = draft.sections.last_content()
        earlier = draft.content_modifiers
        if takes_value and name in earlier:
            raise RuleError("given twice for one content")
        if not conflicts.isdisjoint(earlier):
            raise RuleError(f"cannot be mixed with {min(conflicts & earlier)} on one content")
        earlier.add(name)
        change(draft, content, text and unquoted(text))

    return Keyword(apply, takes_value)


def _nocase(_draft: Draft, content: Content, _text: str) -> None:
    content.nocase = True


def _startswith(_draft: Draft, content: Content, _text: str) -> None:
    content.span = len(content.pattern)


def _endswith(_draft: Draft, content: Content, _text: str) -> None:
    content.ends_with = True


def _offset(draft: Draft, content: Content, text: str) -> None:
    content.start = draft.value(text, 0, U16, octal=True)


def _depth(draft: Draft, content: Content, text: str) -> None:
    content.span = _span(draft, content, text, U16)


def _distance(draft: Draft, content: Content, text: str) -> None:
    content.start = draft.value(text, -_FARTHEST_RELATIVE, _FARTHEST_RELATIVE, octal=True)
    content.relative = True


def _within(draft: Draft, content: Content, text: str) -> None:
    content.span = _span(draft, content, text, _FARTHEST_RELATIVE)
    content.relative = True


def _span(draft: Draft, content: Content, text: str, maximum: int) -> Value:
    span = draft.value(text, 0, maximum, octal=True)
    if isinstance(span, int) and span < len(content.pattern):
        raise RuleError(f"{span} is less than the {len(content.pattern)} bytes of the pattern")
    return span


def _fast_pattern(draft: Draft, content: Content, text: str) -> None:
    """`offset,length` tunes another engine's prefilter, so it is merely checked."""
    is_first = not draft.has_fast_pattern
    if not is_first and _has_fast_pattern(draft.sections.last_content()[0]):
        raise RuleError("only one content can have it")
    match arguments(text.lower()) if text else []:
        case [] | [""]:
            pass
        case ["only"]:
            # Snort leaves such a content to its prefilter, which ignores case.
            content.nocase |= draft.dialect is Dialect.SNORT2
        case [offset, length]:
            if integer(offset, 0, U16) + integer(length, 0, U16) > len(content.pattern):
                raise RuleError(f"{shown(text)} reaches past the end of the pattern")
        case _:
            raise RuleError(f"expected 'only' or 'OFFSET,LENGTH', found {shown(text)}")
    # Bytes that must be absent cannot be what finds the rule.
    if is_first and not content.negated:
        content.fast_pattern = draft.has_fast_pattern = True


def _has_fast_pattern(section: Section) -> bool:
    return any(isinstance(test, Content) and test.fast_pattern for test in section.tests)


def _rawbytes(draft: Draft, _text: str) -> None:
    """In Snort 2 it takes one content out of file_data."""
    section, _, _ = draft.sections.last_content()
    if section.buffer not in (None, Buffer.FILE_DATA):
        raise RuleError(f"the content before it belongs to {section.keyword}")
    draft.sections.move_last_content(draft.sections.payload)


_WITH_VALUE: dict[str, _Change] = {
    "offset": _offset,
    "depth": _depth,
    "distance": _distance,
    "within": _within,
    "fast_pattern": _fast_pattern,
}
_WITHOUT_VALUE: dict[str, _Change] = {
    "nocase": _nocase,
    "startswith": _startswith,
    "endswith": _endswith,
}

KEYWORDS = {
    "content": Keyword(_content),
    "rawbytes": Keyword(_rawbytes, takes_value=False),
    **{name: _modifier(name, how, takes_value=True) for name, how in _WITH_VALUE.items()},
    **{name: _modifier(name, how, takes_value=False) for name, how in _WITHOUT_VALUE.items()},
}

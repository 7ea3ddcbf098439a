"""The table of keywords. To add one, list it in its family's KEYWORDS and in docs/rules.md."""

from typing import NoReturn

from dfa_compiler.rules import unsupported
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Keyword
from dfa_compiler.rules.errors import RuleError, shown, unknown
from dfa_compiler.rules.keywords import (
    buffers,
    byte_operations,
    content,
    description,
    flow,
    flowbits,
    icmp,
    ip,
    isdataat,
    outcome,
    pcre,
    protocol_values,
    requires,
    sizes,
    snort3,
    state,
    tcp,
    thresholds,
    transforms,
)
from dfa_compiler.rules.values import refuse_curly_quotes

KEYWORDS: dict[str, Keyword] = {
    **buffers.KEYWORDS,
    **byte_operations.KEYWORDS,
    **content.KEYWORDS,
    **description.KEYWORDS,
    **flow.KEYWORDS,
    **flowbits.KEYWORDS,
    **icmp.KEYWORDS,
    **ip.KEYWORDS,
    **isdataat.KEYWORDS,
    **outcome.KEYWORDS,
    **pcre.KEYWORDS,
    **protocol_values.KEYWORDS,
    **requires.KEYWORDS,
    **sizes.KEYWORDS,
    **state.KEYWORDS,
    **tcp.KEYWORDS,
    **thresholds.KEYWORDS,
    **transforms.KEYWORDS,
}


_SNORT3_KEYWORDS = KEYWORDS | snort3.KEYWORDS


def keywords_of(dialect: Dialect) -> dict[str, Keyword]:
    return _SNORT3_KEYWORDS if dialect is Dialect.SNORT3 else KEYWORDS


def refuse_keyword(name: str) -> NoReturn:
    if name in unsupported.KEYWORDS or unsupported.is_protocol_keyword(name):
        raise RuleError(f"keyword {shown(name)} is not supported")
    refuse_curly_quotes(name)
    if '"' in name:
        raise RuleError(
            f"{shown(name)} is no keyword: a ':' is missing, or a ';' in quotes needs a backslash"
        )
    raise unknown("keyword", name, [*KEYWORDS, *snort3.KEYWORDS, *unsupported.KEYWORDS])

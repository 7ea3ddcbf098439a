"""pcre."""

import re

from dfa_compiler.model import NO_PCRE_OPTIONS, Pcre, PcreOption
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules import libpcre2
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.sections import Section
from dfa_compiler.rules.text import original_bytes
from dfa_compiler.rules.values import negation, quoted

_OPTIONS = {
    "i": PcreOption.CASELESS,
    "s": PcreOption.DOTALL,
    "m": PcreOption.MULTILINE,
    "x": PcreOption.EXTENDED,
    "A": PcreOption.ANCHORED,
    "E": PcreOption.DOLLAR_ENDONLY,
    "G": PcreOption.UNGREEDY,
}
_RELATIVE = "R"
_WITHOUT_EFFECT = "BO"  # Raw bytes, which all are, and another engine's match limit.
_BUFFER_FLAGS = {
    "U": Buffer.HTTP_URI,
    "I": Buffer.HTTP_URI_RAW,
    "M": Buffer.HTTP_METHOD,
    "H": Buffer.HTTP_HEADER,
    "D": Buffer.HTTP_HEADER_RAW,
    "C": Buffer.HTTP_COOKIE,
    "K": Buffer.HTTP_COOKIE,
    "V": Buffer.HTTP_USER_AGENT,
    "W": Buffer.HTTP_HOST,
    "Z": Buffer.HTTP_HOST_RAW,
    "P": Buffer.HTTP_REQUEST_BODY,
    "Q": Buffer.HTTP_RESPONSE_BODY,
    "S": Buffer.HTTP_STAT_CODE,
    "Y": Buffer.HTTP_STAT_MSG,
}

# Snort also takes m and any delimiter, as Perl does.
_EXPRESSION = re.compile(r"(?:m|(?=/))(?P<delimiter>\W)(?P<pattern>.*)(?P=delimiter)(?P<flags>.*)")
# Only flowvar and pktvar could read what is captured, and they are refused.
_CAPTURE_NAME = re.compile(r" ?,\s*(?:flow|pkt):[^,]+")


def _pcre(draft: Draft, text: str) -> None:
    negated, text = negation(text)
    expression = _EXPRESSION.fullmatch(quoted(text).strip())
    if not expression:
        raise RuleError(f'expected "/PATTERN/FLAGS", found {shown(text)}')
    flags = _CAPTURE_NAME.sub("", expression["flags"])
    options = options_of(flags)
    section = _section(draft, flags)
    has_origin = section.tests or draft.sections.sticky or draft.dialect is not Dialect.SURICATA
    if _RELATIVE in flags and not has_origin:
        raise RuleError("the flag R needs a match before it")
    pattern = original_bytes(expression["pattern"])
    if error := libpcre2.compile_error(pattern, options):
        raise RuleError(error)
    draft.sections.add(Pcre(pattern, options, negated, relative=_RELATIVE in flags), section)


def _section(draft: Draft, flags: str) -> Section:
    named = {_BUFFER_FLAGS[flag]: flag for flag in flags if flag in _BUFFER_FLAGS}
    if not named:
        return draft.sections.current()
    if len(named) > 1:
        raise RuleError(f"the flags {' and '.join(named.values())} name different buffers")
    buffer, flag = named.popitem()
    return draft.named_section(buffer, f"the pcre flag {flag}")


def options_of(flags: str) -> PcreOption:
    options = NO_PCRE_OPTIONS
    for flag in flags:
        if flag in _OPTIONS:
            options |= _OPTIONS[flag]
        elif flag not in _RELATIVE + _WITHOUT_EFFECT and flag not in _BUFFER_FLAGS:
            raise RuleError(f"unknown flag {shown(flag)}")
    return options


KEYWORDS = {"pcre": Keyword(_pcre)}

"""pcre."""

import re

from dfa_compiler.model import NO_PCRE_OPTIONS, Pcre, PcreOption
from dfa_compiler.rules import libpcre2
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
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
_HTTP_BUFFERS = "CDHIKMPQSUVWYZ"

# Snort also takes m and any delimiter, as Perl does.
_EXPRESSION = re.compile(r"(?:m|(?=/))(?P<delimiter>\W)(?P<pattern>.*)(?P=delimiter)(?P<flags>.*)")
_CAPTURE_LIST = re.compile(r"(?:flow|pkt):")
_CAPTURE_GROUP = re.compile(r"\(\?P?<(?:flow|pkt)_")


def _pcre(draft: Draft, text: str) -> None:
    negated, text = negation(text)
    expression = _EXPRESSION.fullmatch(quoted(text).strip())
    if not expression:
        raise RuleError(f'expected "/PATTERN/FLAGS", found {shown(text)}')
    flags = expression["flags"]
    if _CAPTURE_LIST.search(flags) or _CAPTURE_GROUP.search(expression["pattern"]):
        raise RuleError("captures into flowvar and pktvar are not supported")
    options = _options(flags)
    if _RELATIVE in flags and not draft.payload:
        raise RuleError("the flag R needs a match before it")
    pattern = original_bytes(expression["pattern"])
    if error := libpcre2.compile_error(pattern, options):
        raise RuleError(error)
    draft.payload.append(Pcre(pattern, options, negated, relative=_RELATIVE in flags))


def _options(flags: str) -> PcreOption:
    options = NO_PCRE_OPTIONS
    for flag in flags:
        if flag in _OPTIONS:
            options |= _OPTIONS[flag]
        elif flag in _HTTP_BUFFERS:
            raise RuleError(f"the HTTP buffer flag '{flag}' is not supported")
        elif flag not in _RELATIVE + _WITHOUT_EFFECT:
            raise RuleError(f"unknown flag {shown(flag)}")
    return options


KEYWORDS = {"pcre": Keyword(_pcre)}

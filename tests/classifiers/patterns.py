"""Generates patterns over a few bytes, so that random subjects often match, and asks PCRE2."""

from types import SimpleNamespace

from hypothesis import strategies as st

from dfa_compiler.model import PcreOption
from tests.support.reference.pcre2 import spans

ALPHABET = b"aaabbAB1\n -\xe9"

_ATOMS = [*"aaabbbA1 .", r"\n", r"\d", r"\W", r"\s", r"\xe9", r"\N", "[ab]", "[^a]", r"[^\n1-9]"]
_ATOMS += ["[[:upper:]-]", r"\Qa-\E"]
_QUANTIFIERS = ["?", "*", "+", "??", "+?", "{2}", "{0}", "{0,2}", "{1,3}", "{2,4}?", "{2,}"]
_GROUPS = ["(", "(?:", "(?i:", "(?s:", "(?-i:", "(?|"]


def _larger(parts):
    groups = st.builds("{}{})".format, st.sampled_from(_GROUPS), parts)
    quantified = st.builds(
        str.__add__, groups | st.sampled_from(_ATOMS), st.sampled_from(_QUANTIFIERS)
    )
    several = st.lists(parts, min_size=2, max_size=3)
    return groups | quantified | several.map("".join) | several.map("|".join)


_leaves = st.sampled_from([*_ATOMS, "^", "^", "(?i)", "(?s)", ""])
patterns = st.builds(
    "(?:{}){}(?:{})".format,
    st.recursive(_leaves, _larger, max_leaves=6),
    st.sampled_from(_ATOMS),
    st.recursive(_leaves, _larger, max_leaves=4),
)


def ends_by_pcre2(pattern, flags, subject, is_at_start=True):
    """For each byte, whether some match ends with it."""
    options = PcreOption(0)
    for flag, option in (("i", PcreOption.CASELESS), ("s", PcreOption.DOTALL)):
        options |= option if flag in flags else PcreOption(0)
    pcre = SimpleNamespace(pattern=rb"(?:%s\E)\z" % pattern.encode(), options=options)
    return [any(spans(pcre, subject[: end + 1], is_at_start)) for end in range(len(subject))]

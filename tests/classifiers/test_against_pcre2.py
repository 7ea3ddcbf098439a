"""A classifier accepts at just the bytes where PCRE2 can end a match."""

import random

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from dfa_compiler.classifiers import ClassifierError
from dfa_compiler.classifiers.byte_sets import POSIX
from tests.classifiers.automata import compiled
from tests.classifiers.patterns import ALPHABET, ends_by_pcre2, patterns


@settings(
    max_examples=500,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.lists(patterns, min_size=1, max_size=3), st.sampled_from(["", "i", "s", "is"]), st.integers()
)
def test_generated_sets_are_right_and_minimal(texts, flags, seed):
    rng = random.Random(seed)
    subjects = [bytes(rng.choices(ALPHABET, k=14)) for _ in range(8)]
    try:
        automaton = compiled(texts, flags, most_states=2000)
    except ClassifierError as error:
        if "never" in error.reason:
            assert not any(
                any(ends_by_pcre2(error.classifier.pattern, flags, it)) for it in subjects
            )
        else:
            assert "states" in error.reason
        assume(False)

    assert automaton.distinct_states() == len(automaton.rows)
    for subject, is_at_start in zip(subjects, [True, True, True, False] * 2, strict=True):
        found = automaton.run(subject, 0 if is_at_start else automaton.elsewhere)
        for number, text in enumerate(texts):
            expected = ends_by_pcre2(text, flags, subject, is_at_start)
            assert [bool(members >> number & 1) for members in found] == expected, (text, subject)


SPELLINGS = r"""
    . \x41 \x{e9} \x4 \0 \011 \o{101} \cA \cz \. \\ \/ ] } { [\b] [\101] [\8] []] [^]] []-a] [a-]
    [-a] [a\-z] [W-c] [^W-c] [a-c-e] [\d-] [^\W_] [[] [$^] [\Q]-\E] [\Qa\E-\Qc\E] [\x00-\x1f]
    [^[:lower:]\d] [(*+?|)] \Q*\E \Q\ (?<name>k) (?P<n>k) (?#no)k (?^)k (?i-s).
"""
ONE_BYTE = [
    *SPELLINGS.split(),
    *(f"\\{letter}" for letter in "dDhHsSvVwWNaefnrt"),
    *(f"[[:{negation}{name.decode()}:]]" for name in POSIX for negation in ("", "^")),
]


@pytest.mark.parametrize("flags", ["", "is"])
def test_each_spelling_of_a_byte(flags):
    subject = bytes(range(256))
    for text in ONE_BYTE:
        found = [bool(members) for members in compiled([text], flags).run(subject)]
        assert found == ends_by_pcre2(text, flags, subject), text


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("a(?i)b|c", b"ab aB Ab C"),
        ("(a(?i)b)c", b"aBc aBC"),
        ("a{,}b{1|x{y}", b"a{,}b{1 x{y}"),
        (r"\Qa|b)\E+", b"a|b))"),
        (r"a\E+?b", b"aab"),
        ("a(?#note){2}", b"aaa"),
        ("é+", "éé".encode() + b"\xa9"),
        (r"\Aa|(^|-)b", b"ab-ba"),
        ("ab.{2,5}c", b"ab.ab.c.c..c.c"),
        ("(a{1,2}b){2,3}c", b"aabababaabc abc"),
    ],
)
def test_corners_of_the_syntax(text, subject):
    expected = ends_by_pcre2(text, "", subject)
    assert any(expected)
    assert [bool(members) for members in compiled([text]).run(subject)] == expected

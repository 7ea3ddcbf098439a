import pickle
import random
import string
from dataclasses import replace

import pytest

from dfa_compiler.classifiers import Classifier, ClassifierError, compile_classifiers
from dfa_compiler.classifiers.layout import NO_STATE, Match
from dfa_compiler.model import CompileError
from tests.classifiers.automata import Automaton, classifiers_of, compiled


def refusal(patterns, flags="", **options):
    with pytest.raises(ClassifierError) as caught:
        compiled(patterns, flags, **options)
    return caught.value


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("a$", "an end anchor ($ at offset 1)"),
        (r"a\z", "an end anchor"),
        (r"\ba", "a word boundary"),
        ("a(?=b)", "a lookahead"),
        ("(?<!b)a", "a lookbehind"),
        (r"(a)\1", "a back reference"),
        ("(?>a)", "an atomic group"),
        ("a++", "a possessive quantifier"),
        ("(a)(?(1)b)", "a condition"),
        ("a(?R)?", "recursion"),
        ("(a)(?-1)", "recursion"),
        ("a(?C)", "a callout"),
        ("(*UTF)a", "a verb ((*UTF"),
        ("a{,3}", "an ambiguous repeat"),
        ("a{1, 3}", "an ambiguous repeat"),
        (r"a\Kb", r"an escape (\K"),
        (r"[\pL]", r"an escape (\p"),
        (r"\R", r"an escape (\R"),
        ("(?m)^a", "the flag 'm'"),
        ("(?x:a b)", "the flag 'x'"),
        ("(a", "missing closing parenthesis"),
        ("a*", "the empty string"),
        ("", "the empty string"),
        ("a^b", "never match"),
        ("(a{100}){100}", "over 4096 long"),
        ("(" * 60 + "a" + ")" * 60, "nested"),
        ("a.{20}b", "more than 65,535 states by itself"),
    ],
)
def test_what_a_dfa_cannot_honour_is_refused_by_name(pattern, reason):
    error = refusal(["fine", pattern])
    assert reason in error.reason
    assert str(pickle.loads(pickle.dumps(error))).startswith(f"classifier 'c1' (/{pattern}/): ")


def test_other_flags_rule_sets_and_ids_are_refused():
    assert "the flag 'm'" in refusal(["a"], "im").reason
    with pytest.raises(CompileError, match="no rule set 16"):
        compile_classifiers({16: classifiers_of(["a"])})
    with pytest.raises(ClassifierError, match="no id is 0"):
        compile_classifiers({0: [Classifier("zero", 0, "a")]})


@pytest.mark.parametrize("place", [0, 30, 60])
def test_the_pattern_that_multiplies_the_states_is_blamed_wherever_it_stands(place):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(60)]
    words.insert(place, "q.{7}z")
    error = refusal(words, most_states=2000)
    assert error.classifier.pattern == "q.{7}z"
    assert "more than 2,000" in error.reason


def test_the_limit_is_on_the_minimal_dfa():
    patterns = ["foo.{0,100}bar", r"^\d+x"]
    states = len(compiled(patterns).rows)
    assert states < 1000
    assert len(compiled(patterns, most_states=states).rows) == states
    refusal(patterns, most_states=states - 1)


def test_a_state_joins_the_matches_that_end_there():
    fillers = classifiers_of(f"-{number}-" for number in range(31))
    classifiers = [
        Classifier("short", 70, "b", 0x10),
        *fillers,
        Classifier("long", 50, "ab", 0x20, sticks=True),
    ]
    automaton = Automaton(compile_classifiers({3: classifiers}), 3)
    state = automaton.rows[automaton.rows[0, ord("a")], ord("b")]
    assert automaton.matches[state - automaton.first_accepting] == Match(70, 1, 0x30, 0x20)


def test_only_an_anchored_set_has_a_dead_state():
    automaton = compiled(["^a", "^bc"])
    assert automaton.rows[0, ord("x")] == automaton.dead == automaton.elsewhere
    assert compiled(["^a", "bc"]).dead == NO_STATE


def test_the_stamp_changes_with_the_patterns_alone():
    one = Classifier("one", 1, "abc")
    sets = {0: [one], 1: [replace(one, id=2, classes=8)], 2: [replace(one, pattern="abd")]}
    first, reclassed, changed = (Automaton(compile_classifiers(sets), n).stamp for n in sets)
    assert first == reclassed != changed

import random

import pytest

from dfa_compiler.model import Content, Protocol, Rule, Scope
from dfa_compiler.nic.automaton import build_automaton, prefixes_of
from dfa_compiler.nic.layout import LITERAL_BYTES, MOST_STATES, Transport
from dfa_compiler.nic.tables import literals_of, plan_rules


def matches_in(automaton, text):
    state, found = 0, set()
    for end, byte in enumerate(text, 1):
        state = automaton.transitions[state, byte]
        if state >= automaton.first_accepting:
            found |= {(end, each) for each in automaton.matches[state - automaton.first_accepting]}
    return found


@pytest.mark.parametrize("seed", range(20))
def test_every_occurrence_is_reported_whatever_its_case(seed):
    generator = random.Random(seed)
    literals = {
        bytes(generator.choices(b"ab\x00\xc1", k=generator.randint(1, LITERAL_BYTES)))
        for _ in range(30)
    }
    text = bytes(generator.choices(b"abAB\x00\xc1\xe1", k=2000))
    expected = {
        (end, literal)
        for end in range(len(text) + 1)
        for literal in literals
        if text[:end].lower().endswith(literal)
    }
    assert expected
    assert matches_in(build_automaton(literals), text) == expected


def test_no_literals_give_one_quiet_state():
    automaton = build_automaton([])
    assert automaton.transitions.shape == (1, 256)
    assert automaton.first_accepting == 1


def test_literals_are_shortened_until_the_automaton_fits():
    generator = random.Random(1)
    patterns = [generator.randbytes(8) for _ in range(12000)]
    rules = [
        Rule(sid, protocol=Protocol.TCP, scope=Scope.STREAM, payload=(Content(pattern),))
        for sid, pattern in enumerate(patterns)
    ]
    plans = plan_rules(rules)
    assert len(prefixes_of(patterns)) > MOST_STATES
    assert len(prefixes_of(literals_of(rules, plans, Transport.TCP))) <= MOST_STATES
    assert all(plan.trigger in text.lower() for plan, text in zip(plans, patterns, strict=True))

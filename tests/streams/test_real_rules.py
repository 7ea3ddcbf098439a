"""Streams made from ET Open's own rules, with all of them loaded."""

import random

import pytest

from dfa_compiler.model import ByteJump, ByteTest, Content, Pcre, Protocol, Scope
from tests.streams.comparison import assert_weir_agrees
from tests.streams.delivery import unusual_connection
from tests.streams.messages import Message, message_near
from tests.streams.seeds import seeds
from tests.streams.traffic import Traffic
from tests.support.rule_sets import et_open_compiled, et_open_rules
from tests.support.witness_flows import flowbit_setters, messages_for

FLOWS_FOR_A_KIND = 130


def has_several_contents(rule):
    return sum(isinstance(test, Content) for test in rule.payload) >= 3


def ends_in_pcre(rule):
    return len(rule.payload) > 1 and isinstance(rule.payload[-1], Pcre)


def ends_in_byte_test(rule):
    return len(rule.payload) > 1 and isinstance(rule.payload[-1], ByteTest)


def jumps(rule):
    return any(isinstance(test, ByteJump) for test in rule.payload)


def has_several_tests_and_sees_ipv6(rule):
    return len(rule.payload) > 1 and rule.source.addresses.v6 and rule.destination.addresses.v6


KINDS = (
    has_several_contents,
    ends_in_pcre,
    ends_in_byte_test,
    jumps,
    has_several_tests_and_sees_ipv6,
)


@pytest.mark.parametrize("seed", seeds(1))
def test_real_rules_complete_in_later_segments(seed, shared, tmp_path, tmp_path_factory):
    rng, rules = random.Random(f"real {seed}"), et_open_rules(shared)
    traffic, setters = Traffic(rng), flowbit_setters(rules)
    stream_rules = [r for r in rules if r.protocol is Protocol.TCP and r.scope is not Scope.PACKET]
    sids = {}
    for kind in KINDS:
        chosen = rng.choices(list(filter(kind, stream_rules)), k=FLOWS_FOR_A_KIND)
        sids[kind] = {rule.sid for rule in chosen}
        for rule in chosen:
            connection, sender = unusual_connection(rule, rng)
            said = messages_for(rule, sender, setters, rng)
            if rng.random() < 0.3:
                said = [(sender, message_near(rule, rng)), (sender.peer, b"ok"), *said]
            if messages := [Message(side, data) for side, data in said if data]:
                traffic.add_messages(connection, messages)

    bundle, _ = et_open_compiled(shared, tmp_path_factory.getbasetemp())
    matches = assert_weir_agrees(rules, bundle, traffic.packets(), tmp_path)

    completed_later = {match.sid for match in matches if match.key_is_old}
    for kind, aimed_at in sids.items():
        assert len(aimed_at & {match.sid for match in matches}) >= 35, kind
        assert len(aimed_at & completed_later) >= 8, kind
    assert min(traffic.mishaps[each] for each in ("IPv6", "wraparound", "early", "rival")) >= 5

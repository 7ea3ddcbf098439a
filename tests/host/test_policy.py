"""The classes that a policy gives, and what alerts say of it."""

import ipaddress

import pytest

from dfa_compiler.host.catalog import RuleSummary, read_catalog
from dfa_compiler.host.policy import RuleClasses, Ruling, Ternary, encode_host_policy
from dfa_compiler.inspection import Fact
from dfa_compiler.model import Action
from tests.host.host import HostError, database
from tests.host.messages import CLASS_ALERT, CLASS_DROP, CLASS_PASS, Stream, lone
from tests.support.frames import Packet

RED, BLUE, GREEN = 1 << 3, 1 << 4, 1 << 31


def inline(suspect):
    return suspect.but(facts=suspect.facts | Fact.ENFORCED)


def outcomes(host):
    return {
        event["alert"]["signature_id"]: (event["alert"]["action"], event["verdict"]["action"])
        for event in host.take_events()
    }


def test_the_verdict_has_the_classes_of_all_matches_and_those_of_the_stream_stick(host):
    host.load(
        'content:"GET";',
        'alert http any any -> any any (http.uri; content:"/x";)',
        'content:"GET"; dsize:>1;',
        'content:"GET"; flowbits:set,a; flowbits:noalert;',
    )
    classes = (RED, BLUE, GREEN, CLASS_DROP | 1 << 5)
    host.set_policy(RuleClasses(sid, bits) for sid, bits in enumerate(classes, 1))
    stream = Stream()

    verdict = host.verdict(stream.followed(b"GET /x HTTP/1.1\r\n"), stream)

    assert verdict.classes == CLASS_ALERT | RED | BLUE | GREEN
    assert verdict.flow_classes == CLASS_ALERT | RED | BLUE


def test_a_hidden_alert_keeps_its_classes(host):
    host.load('content:"x"; threshold:type limit,track by_src,count 1,seconds 60;')
    host.set_policy([RuleClasses(1, CLASS_DROP | RED)])
    verdicts = [host.verdict(inline(lone(Packet(payload=b"x")))) for _ in range(3)]
    assert [verdict.classes for verdict in verdicts] == [CLASS_DROP | RED] * 3
    assert outcomes(host) == {1: ("blocked", "drop")}
    assert host.counter("alerts") == 1


def test_the_default_classes_replace_an_action_other_than_pass(host):
    host.load(
        'drop tcp any any -> any any (content:"a"; priority:1;)',
        'content:"b"; priority:3;',
        'pass tcp any any -> any any (content:"c";)',
    )
    host.set_policy(
        [RuleClasses(1, CLASS_ALERT), RuleClasses(2, CLASS_DROP), RuleClasses(3, CLASS_DROP)]
    )
    assert host.verdict(inline(lone(Packet(payload=b"a")))).classes == CLASS_ALERT
    assert outcomes(host) == {1: ("allowed", "alert")}
    assert host.verdict(inline(lone(Packet(payload=b"ab")))).match_id == 2
    assert outcomes(host) == {1: ("allowed", "drop"), 2: ("blocked", "drop")}
    assert host.verdict(inline(lone(Packet(payload=b"c")))).classes == CLASS_PASS


def test_alerts_follow_the_first_ruling_that_fits(host):
    host.load('content:"x";')
    spared = Ternary(int(ipaddress.ip_address("::ffff:192.0.2.0")), 2**128 - 256)
    host.set_policy(
        [RuleClasses(1, RED)],
        [
            Ruling(denies=True, match_id=Ternary(2, 2**32 - 1)),
            Ruling(denies=False, address=spared, ports=Ternary(80, 0xFFFF)),
            Ruling(denies=True, classes=Ternary(RED, RED)),
        ],
    )

    def outcome(destination, port, mode=inline):
        packet = Packet(payload=b"x", destination=destination, destination_port=port)
        host.verdict(mode(lone(packet)))
        return outcomes(host)[1]

    assert outcome("192.0.2.9", 80) == ("allowed", "alert")
    assert outcome("192.0.2.9", 81) == outcome("192.0.3.9", 80) == ("blocked", "drop")
    assert outcome("192.0.3.9", 80, mode=lambda on_a_tap: on_a_tap) == ("allowed", "alert")


def test_a_rule_that_is_off_in_the_rule_set_does_nothing(host):
    host.load(
        'content:"GET"; flowbits:set,a;',
        'alert http any any -> any any (http.uri; content:"/x";)',
        'content:"/x"; flowbits:isset,a;',
    )
    host.set_policy([RuleClasses(1, 0, off_in=1 << 15), RuleClasses(2, 0, off_in=1 << 15 | 1)])
    for rule_set, sids in [(0, [1, 3]), (1, [1, 2, 3]), (15, [])]:
        stream = Stream(flow=1 + rule_set)
        request = stream.followed(b"GET /x HTTP/1.1\r\n", rule_set=rule_set)
        assert sorted(host.sids(request, stream)) == sids


def test_a_damaged_policy_leaves_the_old_one(host):
    host.load('content:"x";')
    host.set_policy([RuleClasses(1, RED)])
    with pytest.raises(HostError, match="repeated"):
        host.set_policy([RuleClasses(1, BLUE)] * 2)
    with pytest.raises(HostError, match="cut short"):
        host.set_policy(image=encode_host_policy([RuleClasses(1, BLUE)], [])[:70])
    assert host.verdict(lone(Packet(payload=b"x"))).classes == CLASS_ALERT | RED


def test_the_catalog_is_read_back_from_the_database():
    image = database(
        'drop tcp any any -> any any (content:"x"; classtype:trojan-activity; metadata:a b, a é;)',
        'content:"y"; flowbits:set,a; flowbits:noalert; gid:3;',
    )
    assert sorted(read_catalog(memoryview(image)), key=lambda rule: rule.sid) == [
        RuleSummary(1, 1, Action.DROP, "trojan-activity", 1, False, (("a", "b"), ("a", "é"))),
        RuleSummary(3, 2, Action.ALERT, "", 3, True, ()),
    ]

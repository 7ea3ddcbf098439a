"""Actions, what rules remember, requirements, and the order that follows from them."""

import pytest

from dfa_compiler.model import Action, FlowbitVerb, Flowint, FlowintVerb, Track, Xbit
from dfa_compiler.protocols import Service

ANY = "tcp any any -> any any"


def test_xbits_and_hostbits(parse):
    rule = parse(
        "xbits:set,a,track ip_pair,expire 9; xbits:isset,b,track ip_dst; hostbits:unset,c;"
    )
    assert rule.xbits == (
        Xbit(FlowbitVerb.SET, "a", Track.BY_BOTH, 9),
        Xbit(FlowbitVerb.IS_SET, "b", Track.BY_DESTINATION, 30),
        Xbit(FlowbitVerb.UNSET, "c", Track.BY_SOURCE, 300),
    )
    assert rule.address_only
    assert parse("xbits:noalert;").no_alert


def test_flowint(parse):
    rule = parse("flowint: a, +, 1; flowint:a,>=,b; flowint:c,notset;")
    assert rule.flowints == (
        Flowint(FlowintVerb.ADD, "a", 1),
        Flowint(FlowintVerb.GREATER_OR_EQUAL, "a", "b"),
        Flowint(FlowintVerb.IS_NOT_SET, "c"),
    )
    assert not rule.address_only


def test_a_rule_that_waits_for_a_refused_rules_flowint_is_refused(load):
    options = [
        "stream-event:x; flowint:lost,+,1; flowint:kept,+,1;",
        "flowint:lost,>=,10;",
        "flowint:lost,notset;",
        "flowint:kept,+,1;",
        "flowint:kept,>=,10;",
    ]
    rules = (f"alert tcp any any -> any any ({o} sid:{n};)" for n, o in enumerate(options, 1))
    refused = load("\n".join(rules)).refused
    assert [each.sid for each in refused] == [1, 2]
    assert refused[1].reason == "only refused rules change the flowint 'lost'"


def test_negated_protocols_leave_all_others_that_are_decided(parse):
    rule = parse("app-layer-protocol:!http; app-layer-protocol:!tls;")
    assert set(Service) - rule.services == {Service.UNKNOWN, Service.HTTP, Service.TLS}


def test_a_rule_of_a_protocol_alone_matches_once_and_covers_the_flow(parse):
    rule = parse("app-layer-protocol:tls; flow:to_server;")
    test, change = rule.flowbits
    assert (test.verb, change.verb) == (FlowbitVerb.IS_NOT_SET, FlowbitVerb.SET)
    assert test.names == change.names
    assert rule.address_only
    other = parse("app-layer-protocol:tls; flow:established;")
    assert (other.flowbits, other.address_only) == ((), False)


@pytest.mark.parametrize(
    ("action", "options", "expected"),
    [
        ("rejectboth", "", (Action.DROP, False, False, False)),
        ("block", "tag:session,5,packets;", (Action.DROP, False, False, False)),
        ("sdrop", "", (Action.DROP, True, False, False)),
        ("pass", "", (Action.PASS, False, False, False)),
        ("pass", "alert;", (Action.PASS, False, True, False)),
        ("alert", "bypass; noalert;", (Action.ALERT, True, False, True)),
    ],
)
def test_outcomes(parse, action, options, expected):
    rule = parse(options, f"{action} {ANY}")
    assert (rule.action, rule.no_alert, rule.alerts_on_pass, rule.bypass) == expected


def test_order(load):
    in_order = [
        ("drop", ""),
        ("reject", "flowbits:set,a;"),
        ("alert", "flowbits:isset,a;"),
        ("alert", "flowint:n,=,1;"),
        ("alert", "flowint:n,isset; flowint:n,+,1;"),
        ("alert", "flowint:n,>,1;"),
        ("alert", "hostbits:set,a;"),
        ("alert", "xbits:isset,a,track ip_src;"),
        ("alert", "xbits:isset,a,track ip_pair;"),
        ("alert", "xbits:set,a,track ip_src;"),
    ]
    sids = list(range(len(in_order), 0, -1))
    lines = (f"{a} {ANY} ({o} sid:{sid};)" for (a, o), sid in zip(in_order, sids, strict=True))
    assert [rule.sid for rule in load("\n".join(lines)).rules] == sids


@pytest.mark.parametrize("value", ["version >= 7", "version>=7.0.3 <8 | >= 9, feature ja3"])
def test_requirements_that_are_met(parse, value):
    assert parse(f"requires:{value};") == parse()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("new_keyword; requires: version >= 8;", "requires 'version >= 8', and Weir follows"),
        ("requires: version > 6 < 7.0.10;", "Suricata 7.0.10"),
        ("requires: feature geoip;", "'feature geoip', which is not supported"),
        ("requires: version 7;", "expected a version"),
        ("xbits:set,a;", "track is missing"),
        ("hostbits:set,a,both;", "expected one of src, dst"),
        ("flowint:a,*,2;", "expected one of =="),
        ("app-layer-protocol:!quic;", "protocol 'quic' is not supported"),
        ("app-layer-protocol:tls; app-layer-protocol:http;", "conflicts"),
        ("l3_proto:ipv4; l3_proto:ipv6;", "the other version"),
        ("tag:all;", "expected one of session"),
    ],
)
def test_refusals(refusal, options, cause):
    assert cause in refusal(options)

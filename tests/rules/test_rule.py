"""What a rule is as a whole: its scope, its needs, its state and its description."""

import pytest

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Flowbit, FlowbitVerb, Scope, Target, Threshold, ThresholdKind, Track


@pytest.mark.parametrize(
    ("protocol", "options", "scope"),
    [
        ("tcp", 'content:"a";', Scope.STREAM),
        ("ip", 'pcre:"/a/";', Scope.STREAM),
        ("tcp", 'content:"a"; depth:1; stream_size:client,<,9;', Scope.STREAM),
        ("tcp", 'content:"a"; flow:only_stream;', Scope.ONLY_STREAM),
        ("tcp-stream", 'content:"a";', Scope.STREAM),
        ("tcp-stream", "", Scope.PACKET),
        ("tcp-pkt", 'content:"a";', Scope.PACKET),
        ("tcp", 'content:"a"; dsize:9;', Scope.PACKET),
        ("tcp", 'content:"a"; flags:A+;', Scope.PACKET),
        ("tcp", 'content:"a"; flow:no_stream;', Scope.PACKET),
        ("ip", 'content:"a"; ip_proto:6;', Scope.PACKET),
        ("udp", 'content:"a";', Scope.PACKET),
        ("tcp", "flow:established;", Scope.PACKET),
    ],
)
def test_scope(parse, protocol, options, scope):
    assert parse(options, f"alert {protocol} any any -> any any").scope is scope


FIRST = Fact.FIRST_IN_DIRECTION


@pytest.mark.parametrize(
    ("header", "options", "needs", "address_only"),
    [
        ("ip 1.1.1.1 any -> any any", "", FIRST, True),
        ("ip any any -> any 80", "", FIRST | Fact.HAS_PORTS, True),
        ("icmp any 8 -> any any", "", FIRST | Fact.HAS_PORTS, True),
        ("tcp any !80 -> any any", "flowbits:set,a; noalert;", FIRST | Fact.HAS_PORTS, True),
        ("ip any any -> any any", "ip_proto:47;", FIRST, True),
        ("ip $EXTERNAL_NET any -> any any", "", 0, True),
        ("ip any any -> any any", "flowbits:unset,a;", 0, False),
        ("ip any any -> any any", "ttl:1;", 0, False),
        ("tcp any any -> any any", "flow:stateless,no_frag;", 0, False),
        ("tcp any any -> any any", "flow:from_server;", Fact.TO_CLIENT, False),
        ("tcp any any -> any any", "flow:not_established;", Fact.NOT_ESTABLISHED, False),
        (
            "tcp any any -> any any",
            "flow:Established, to_server; stream_size:server,>,1;",
            Fact.ESTABLISHED | Fact.TO_SERVER | Fact.HAS_STREAM,
            False,
        ),
    ],
)
def test_needs(parse, header, options, needs, address_only):
    rule = parse(options, f"alert {header}")
    assert (rule.needs, rule.address_only) == (needs, address_only)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("set, A.b", [(FlowbitVerb.SET, "A.b")]),
        ("set,a,group", [(FlowbitVerb.SET, "a")]),
        ("toggle,a&b", [(FlowbitVerb.TOGGLE, "a", "b")]),
        ("isnotset,a | b", [(FlowbitVerb.IS_NOT_SET, "a", "b")]),
        ("isset,a|b", [(FlowbitVerb.IS_SET, "a", "b")]),
        ("isset,a&b", [(FlowbitVerb.IS_SET, "a"), (FlowbitVerb.IS_SET, "b")]),
    ],
)
def test_flowbits(parse, text, expected):
    uses = tuple(Flowbit(verb, tuple(names)) for verb, *names in expected)
    assert parse(f"flowbits:{text};").flowbits == uses


@pytest.mark.parametrize(
    ("options", "attribute", "value"),
    [
        ("", "no_alert", False),
        ("noalert;", "no_alert", True),
        ("flowbits:noalert;", "no_alert", True),
        (r'msg:"a\; \"b\" (c)";', "message", 'a; "b" (c)'),
        ("gid:3;", "gid", 3),
        ("rev: 12;", "rev", 12),
        ("target:dest_ip;", "target", Target.DESTINATION),
        ("metadata:a b c, bare; metadata:a d;", "metadata", (("a", "b c"), ("a", "d"))),
        ("classtype:Trojan-Activity;", "category", "A Network Trojan was detected"),
        ("classtype:misc-activity; classtype:bad-unknown;", "priority", 2),
        ("priority:4; classtype:trojan-activity;", "priority", 4),
        ("classtype:home-made;", "priority", 3),
        (
            "threshold:seconds 60, count 5, type both, track by_src;",
            "threshold",
            Threshold(ThresholdKind.BOTH, Track.BY_SOURCE, 5, 60),
        ),
        (
            "detection_filter:track by_dst,count 2,seconds 3;",
            "threshold",
            Threshold(ThresholdKind.DETECTION_FILTER, Track.BY_DESTINATION, 2, 3),
        ),
    ],
)
def test_attribute(parse, options, attribute, value):
    assert getattr(parse(options), attribute) == value


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('contnet:"a";', "unknown keyword 'contnet'; did you mean 'content'?"),
        ("filestore;", "keyword 'filestore' is not supported"),
        ('depth:1; sip.uri; content:"a";', "keyword 'sip.uri' is not supported"),
        ("flow:to_sever;", "did you mean 'to_server'?"),
        ("flow:to_server,to_client;", "to_client cannot be mixed with to_server"),
        ("flow:only_frag;", "only_frag is not supported"),
        ("flow:only_stream;", "never matches"),
        ('flow:only_stream; content:"a"; ttl:1;', "cannot be mixed"),
        ("flowbits:set;", "expected VERB,NAME"),
        ("flowbits:set,a b;", "one word"),
        ("flowbits:isset,a|b&c;", "cannot be mixed"),
        ("flowbits:isset,any,group;", "groups are not supported"),
        ("flowbits:reset;", "reset is not supported"),
        ("threshold:type limit,track by_src,count 1;", "seconds is missing"),
        (
            "".join(f"detection_filter:track by_src,count {n},seconds 1;" for n in (1, 2)),
            "more than one threshold",
        ),
        ("sid:8;", "sid is given twice"),
        ('msg:"a" content:"b";', "a ';' is missing"),
        ('reference:url,a.example content:"b";', "a ';' is missing"),
        ('metadata:a b pcre:"/c/";', "a ';' is missing"),
        ('msg:"a\x1b[2J";', r"control character '\x1b'"),
    ],
)
def test_refused(refusal, options, cause):
    assert cause in refusal(options)

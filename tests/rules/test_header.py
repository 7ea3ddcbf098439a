import ipaddress
import random

import pytest

from dfa_compiler.inspection import Fact
from dfa_compiler.model import ALL_ADDRESSES, Action, CompileError, Field, FieldTest, Protocol
from dfa_compiler.rules.ranges import difference, union


def spans(addresses):
    def show(kind, ranges):
        return [f"{kind(low)}-{kind(high)}" for low, high in ranges]

    return show(ipaddress.IPv4Address, addresses.v4) + show(ipaddress.IPv6Address, addresses.v6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.2.3.4", ["1.2.3.4-1.2.3.4"]),
        ("10.9.9.9/8", ["10.0.0.0-10.255.255.255"]),
        ("10.1.0.0/255.255.0.0", ["10.1.0.0-10.1.255.255"]),
        ("1.1.1.1-1.1.1.9", ["1.1.1.1-1.1.1.9"]),
        ("[1.1.1.2, 1.1.1.1 ,[ 1.1.1.3 ]]", ["1.1.1.1-1.1.1.3"]),
        ("[255.255.255.255,::]", ["255.255.255.255-255.255.255.255", "::-::"]),
        ("2001:db8::/112", ["2001:db8::-2001:db8::ffff"]),
        ("!128.0.0.0/1", ["0.0.0.0-127.255.255.255"]),
        ("![128.0.0.0/1,::/0]", ["0.0.0.0-127.255.255.255"]),
        ("!::/1", ["8000::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"]),
        ("[1.1.1.0/24,[!1.1.1.5]]", ["1.1.1.0-1.1.1.4", "1.1.1.6-1.1.1.255"]),
        ("[1.1.1.0/24,![1.1.1.0/25,!1.1.1.5]]", ["1.1.1.5-1.1.1.5", "1.1.1.128-1.1.1.255"]),
        ("[!$EXTERNAL_NET,!10.0.0.0/8,!172.16.0.0/12]", ["192.168.0.0-192.168.255.255"]),
    ],
)
def test_addresses(parse, text, expected):
    rule = parse(header=f"alert ip {text} any -> any any")
    assert spans(rule.source.addresses) == expected
    assert rule.destination.addresses == ALL_ADDRESSES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ANY", ((0, 65535),)),
        ("80", ((80, 80),)),
        ("1024:", ((1024, 65535),)),
        (":1023", ((0, 1023),)),
        ("!80", ((0, 79), (81, 65535))),
        ("[1:10, !5, 11]", ((1, 4), (6, 11))),
        ("![0:9,20:]", ((10, 19),)),
        ("!$SHELLCODE_PORTS", ((80, 80),)),
        ("$FILE_DATA_PORTS", ((80, 80), (110, 110), (143, 143))),
    ],
)
def test_ports(parse, text, expected):
    assert parse(header=f"alert tcp any any -> any {text}").destination.ports == expected


@pytest.mark.parametrize(
    ("name", "protocol", "needs"),
    [
        ("ip", Protocol.IP, 0),
        ("ip4", Protocol.IP, Fact.IPV4),
        ("ipv6", Protocol.IP, Fact.IPV6),
        ("TCP", Protocol.TCP, 0),
        ("udp", Protocol.UDP, 0),
        ("icmp", Protocol.ICMP, 0),
        ("icmpv4", Protocol.ICMP, Fact.IPV4),
        ("icmpv6", Protocol.ICMP, Fact.IPV6),
    ],
)
def test_protocols(parse, name, protocol, needs):
    rule = parse("dsize:1;", f"alert {name} any any -> any any")
    assert (rule.protocol, rule.needs) == (protocol, needs)


def test_sctp_is_known_by_its_number(parse):
    rule = parse(header="alert sctp any any -> any any")
    assert (rule.protocol, rule.fields) == (Protocol.IP, (FieldTest(Field.IP_PROTOCOL, 132, 132),))


def test_action_and_direction(parse):
    rule = parse(header="Drop\ttcp  any any <> any any")
    assert (rule.action, rule.bidirectional) == (Action.DROP, True)
    assert not parse().bidirectional


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("log tcp any any -> any any", "action 'log' is not supported"),
        ("alret tcp any any -> any any", "unknown action 'alret'; did you mean 'alert'?"),
        ("ipvar X 1.2.3.4", "Snort's configuration"),
        ("alert quic any any -> any any", "protocol 'quic' is not supported"),
        ("alert tcpp any any -> any any", "did you mean 'tcp'?"),
        ("alert", "names no protocol"),
        ("alert tcp any any any", "expected 'ADDRESS PORT -> ADDRESS PORT ('"),
        ("alert tcp any any <- any any", "must be -> or <>"),
        ("alert sctp any any -> any 9", "ports are not supported with sctp"),
        ("alert ip 1.2.3 any -> any any", "'1.2.3' is not an address"),
        ("alert ip 1.2.3.4/33 any -> any any", "between 0 and 32"),
        ("alert ip 1.2.3.4/255.0.255.0 any -> any any", "has gaps"),
        ("alert ip 1.1.1.9-1.1.1.1 any -> any any", "runs backwards"),
        ("alert ip !any any -> any any", "matches no address"),
        ("alert ip [1.1.1.1 any -> any any", "expected ',' or ']'"),
        ("alert ip 1.1.1.1] any -> any any", "unexpected ']'"),
        ("alert ip [1.1.1.1,] any -> any any", "empty item"),
        ("alert ip $HOMENET any -> any any", "variable '$HOMENET'; did you mean '$HOME_NET'?"),
        ("alert tcp any 65536 -> any any", "'65536' is not a port"),
        ("alert tcp any [80,!80] -> any any", "matches no port"),
        (f"alert tcp any {'[' * 5000}1{']' * 5000} -> any any", "nested more than 64 deep"),
    ],
    ids=lambda text: text[:40],
)
def test_refused_headers(refusal, header, cause):
    assert cause in refusal(header=header)


def test_variables_override_and_extend_the_stock_ones(parse):
    rule = parse(
        header="alert tcp $SQL_SERVERS $MINE -> any any", HOME_NET='"[1.1.1.1, ::1]"', MINE="7:8"
    )
    assert spans(rule.source.addresses) == ["1.1.1.1-1.1.1.1", "::1-::1"]
    assert rule.source.ports == ((7, 8),)


def test_variables_that_double_at_each_level_are_expanded_once(parse):
    variables = {f"V{n}": f"[$V{n + 1},$V{n + 1}]" for n in range(30)} | {"V30": "9"}
    assert parse(header="alert tcp any $V0 -> any any", **variables).source.ports == ((9, 9),)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"HOME_NET": "80"}, "variable HOME_NET: '80' is not an address"),
        ({"HTTP_PORTS": "1.2.3.4"}, "variable HTTP_PORTS: '1.2.3.4' is not a port"),
        ({"HOME_NET": ""}, "variable HOME_NET: the address list has an empty item"),
        ({"MINE": "x"}, "variable MINE: 'x' is not an address, and 'x' is not a port"),
        ({"MINE": "$NOWHERE"}, "variable MINE: unknown variable '$NOWHERE'"),
        ({"A": "$B", "B": "[$A]"}, "variables form a cycle: $B -> $A -> $B"),
        ({"HOME_NET": "any", "EXTERNAL_NET": "!$HOME_NET"}, "'!$HOME_NET' matches no address"),
        ({"": "1"}, "a variable needs a name"),
    ],
)
def test_bad_variables(load, variables, message):
    with pytest.raises(CompileError) as error:
        load("", **variables)
    assert message in str(error.value)


@pytest.mark.parametrize("home", ["any", "0.0.0.0/0"])
def test_the_outside_is_everywhere_when_the_home_is(parse, home):
    rule = parse(header="alert tcp $EXTERNAL_NET any -> any any", HOME_NET=home)
    assert rule.source == parse().source


def test_equal_addresses_are_one_object(load):
    first, second = load(
        "alert tcp $HOME_NET any -> any 1 (sid:1;)\nalert udp any any -> $DNS_SERVERS 2 (sid:2;)"
    ).rules
    assert first.source.addresses is second.destination.addresses


def test_range_arithmetic_agrees_with_sets():
    def members(ranges):
        return {value for low, high in ranges for value in range(low, high + 1)}

    generator = random.Random(1)
    for _ in range(500):
        a, b = (
            [(low, low + generator.randrange(9)) for low in generator.sample(range(50), 5)]
            for _ in range(2)
        )
        left = difference(union(a), union(b))
        assert members(left) == members(a) - members(b)
        assert left == union(left)

import pytest

from dfa_compiler.model import Field, FieldTest

ANY_IP = "alert ip any any -> any any"


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("dsize:5", FieldTest(Field.PAYLOAD_SIZE, 5, 5)),
        ("dsize:!5", FieldTest(Field.PAYLOAD_SIZE, 5, 5, negated=True)),
        ("dsize:< 5", FieldTest(Field.PAYLOAD_SIZE, 0, 4)),
        ("dsize:>5", FieldTest(Field.PAYLOAD_SIZE, 6, 65535)),
        ("dsize:5<>9", FieldTest(Field.PAYLOAD_SIZE, 6, 8)),
        ("ttl:<=5", FieldTest(Field.TTL, 0, 5)),
        ("ttl:3-6", FieldTest(Field.TTL, 4, 5)),
        ("ttl:-5", FieldTest(Field.TTL, 0, 5)),
        ("ttl:5-", FieldTest(Field.TTL, 5, 255)),
        ("tos:!x1C", FieldTest(Field.TOS, 28, 28, negated=True)),
        ('id:"666"', FieldTest(Field.IP_ID, 666, 666)),
        ("ipopts:lsrr", FieldTest(Field.IP_OPTIONS, 8, 8, mask=8)),
        ("ipopts:any", FieldTest(Field.IP_OPTIONS, 0, 0, negated=True)),
        ("sameip", FieldTest(Field.SAME_ADDRESS, 1, 1)),
        ("ip_proto:>50", FieldTest(Field.IP_PROTOCOL, 51, 255)),
        ("ip_proto:!GRE", FieldTest(Field.IP_PROTOCOL, 47, 47, negated=True)),
        ("fragoffset:>2", FieldTest(Field.FRAGMENT_OFFSET, 24, 65535 * 8)),
        ("seq:4294967295", FieldTest(Field.TCP_SEQUENCE, 2**32 - 1, 2**32 - 1)),
        ("tcp.ack:0", FieldTest(Field.TCP_ACKNOWLEDGEMENT, 0, 0)),
        ("window:!55808", FieldTest(Field.TCP_WINDOW, 55808, 55808, negated=True)),
        ("tcp.mss:<536", FieldTest(Field.TCP_MSS, 0, 535)),
        ("itype:8", FieldTest(Field.ICMP_TYPE, 8, 8)),
        ("icode:>=1", FieldTest(Field.ICMP_CODE, 1, 255)),
        ("icmp_id:1", FieldTest(Field.ICMP_ID, 1, 1)),
        ("icmp_seq:2", FieldTest(Field.ICMP_SEQUENCE, 2, 2)),
        ("icmpv6.mtu:<1280", FieldTest(Field.ICMPV6_MTU, 0, 1279)),
        ("stream_size:client,<,9", FieldTest(Field.CLIENT_SIZE, 0, 8)),
        ("stream_size:either, !=, 9", FieldTest(Field.EITHER_SIZE, 9, 9, negated=True)),
    ],
)
def test_field(parse, option, expected):
    assert parse(f"{option};", ANY_IP).fields == (expected,)


def test_stream_size_of_both_sides(parse):
    assert parse("stream_size:both,=,9;").fields == (
        FieldTest(Field.CLIENT_SIZE, 9, 9),
        FieldTest(Field.SERVER_SIZE, 9, 9),
    )


def accepted(rule, values):
    return {
        value
        for value in values
        if all((t.low <= value & t.mask <= t.high) != t.negated for t in rule.fields)
    }


FIN, SYN, ACK, ECE, CWR = 0x01, 0x02, 0x10, 0x40, 0x80


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("S", lambda flags: flags == SYN),
        ("sa", lambda flags: flags == SYN | ACK),
        ("S,12", lambda flags: flags & ~(ECE | CWR) == SYN),
        ("SC2", lambda flags: flags == SYN | ECE | CWR),
        ("+SA", lambda flags: flags & SYN and flags & ACK),
        ("A+", lambda flags: flags & ACK),
        ("*SF", lambda flags: flags & (SYN | FIN)),
        ("!SF", lambda flags: not (flags & SYN and flags & FIN)),
        ("0", lambda flags: flags == 0),
        ("0,12", lambda flags: flags == 0),
        ("!0", lambda flags: flags != 0),
    ],
)
def test_tcp_flags(parse, text, holds):
    assert accepted(parse(f"flags:{text};"), range(256)) == set(filter(holds, range(256)))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("M", {1}),
        ("RD", {6}),
        ("M+", {1, 3, 5, 7}),
        ("+M", {3, 5, 7}),
        ("*MD", {1, 2, 3, 5, 6, 7}),
        ("!D", {0, 1, 4, 5}),
    ],
)
def test_fragbits(parse, text, values):
    assert accepted(parse(f"fragbits:{text};"), range(8)) == values


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("dsize:<0;", "no value is <0"),
        ("dsize:5<>6;", "strictly between"),
        ("dsize:>1; dsize:<9;", "dsize is given twice"),
        ("ttl:256;", "not between 0 and 255"),
        ("itype:echo;", "expected a number, found 'echo'"),
        ("flags:SX;", "found 'SX'"),
        ("flags:+S*;", "at most one"),
        ("fragbits:X;", "found 'X'"),
        ("ipopts:lsrre;", "found 'lsrre'"),
        ("ip_proto:6;", "needs a rule whose protocol is ip"),
        ("stream_size:>5;", "expected SIDE,OPERATOR,NUMBER"),
    ],
)
def test_refused(refusal, options, cause):
    assert cause in refusal(options)

"""Small rules for every keyword, each with flows that fire it and flows that do not.

In a rule, A stands for the clients' addresses and B for the servers'. The last rule of a row is
the one on trial. `counted` gives a flow with the indexes of its packets that alert.
"""

from dataclasses import dataclass

from tests.parity.trials import (
    from_neighbour,
    icmp,
    ip,
    over_ipv6,
    pause,
    reply,
    segment,
    series,
    tcp,
    to_itself,
    to_neighbour,
    udp,
    with_ports,
)
from tests.support.frames import ACK, CWR, ECE, FIN, PSH, RST, SYN, URG


@dataclass(frozen=True)
class Row:
    rules: list[str]
    trials: list[tuple]
    """Each trial with what is expected: True, False, or the indexes of packets that alert."""


def row(*rules, fires=(), silent=(), counted=()):
    trials = [(trial, True) for trial in fires] + [(trial, False) for trial in silent]
    return Row(list(rules), [*trials, *counted])


def on(protocol, options, action="alert"):
    return f"{action} {protocol} A any -> B any ({options})"


def payload(options, fires, silent):
    """The same test on datagrams and on streams."""
    return [
        row(on(name, options), fires=map(make, fires), silent=map(make, silent))
        for name, make in (("udp", udp), ("tcp", tcp))
    ]


def field(protocol, options, make, name, fires, silent):
    fires, silent = ([make(**{name: value}) for value in values] for values in (fires, silent))
    return row(on(protocol, options), fires=fires, silent=silent)


def rate(options, trial, alerting):
    return row(on("udp", f'content:"x"; {options}'), counted=[(trial, alerting)])


def times(count):
    return udp(*[b"x"] * count)


def syn(**fields):
    return segment(flags=SYN, **fields)


def mss(size):
    return b"\2\4" + size.to_bytes(2)


CONTENTS = [
    payload('content:"abc";', [b"abc", b"..abc.."], [b"ab", b"aBc", b"a.bc"]),
    payload(r'content:"a|00 3b|\"\;b";', [b'a\0;";b'], [b'a\0;"b']),
    payload('content:"aBc"; nocase;', [b"ABC", b"abc"], [b"abd"]),
    payload('content:"[@"; nocase;', [b"[@"], [b"{`"]),
    payload('content:"abc"; depth:4;', [b"abc", b".abc."], [b"..abc"]),
    payload('content:"abc"; offset:2;', [b"..abc", b"abc.abc"], [b".abc"]),
    payload('content:"abc"; offset:2; depth:4;', [b"..abc", b"...abc"], [b".abc.", b"....abc"]),
    payload('content:"abc"; startswith;', [b"abc."], [b".abc"]),
    payload('content:"abc"; endswith;', [b".abc", b"abc.abc"], [b"abc."]),
    payload('content:"ab"; content:"cd";', [b"abcd", b"cd.ab"], [b"ab", b"cd"]),
    payload('content:"ab"; content:"cd"; distance:1;', [b"ab.cd", b"ab..cd"], [b"abcd", b"cd.ab"]),
    payload('content:"ab"; content:"cd"; within:3;', [b"ab.cd", b"ab...abcd"], [b"ab..cd"]),
    payload('content:"a"; content:"b"; distance:2; within:2;', [b"a...b"], [b"a.b.", b"a....b"]),
    payload('content:"cd"; content:"ab"; distance:-4; within:2;', [b"abcd"], [b"ab.cd"]),
    payload('content:"ab"; content:!"cd";', [b"ab", b"abc"], [b"abcd", b"cdab"]),
    payload('content:"ab"; content:!"c"; within:2;', [b"ab..c", b"ab", b"abcab"], [b"ab.c"]),
    payload('content:!"ab"; depth:2; content:"cd";', [b".abcd"], [b"abcd"]),
    payload('content:!"ab";', [b"a.b"], [b".ab."]),
    payload('content:"long one"; content:"z"; fast_pattern;', [b"z long one"], [b"z", b"long one"]),
    payload('content:"abcdef"; fast_pattern:1,3;', [b"abcdef"], [b".bcd.."]),
    payload('content:"abc"; fast_pattern:only;', [b"abc"], [b"abd"]),
    payload('content:"abc"; rawbytes;', [b"abc"], [b"abd"]),
    payload('content:"a"; isdataat:3;', [b"a..."], [b"a.."]),
    payload('content:"a"; isdataat:!3;', [b"a.."], [b"a..."]),
    payload('content:"a"; isdataat:2,relative;', [b"a.."], [b"..a."]),
    payload('content:"a"; isdataat:!1,relative;', [b".a", b"a.a"], [b"a."]),
]

REGEXES = [
    payload(r'pcre:"/a\d+b/";', [b".a12b."], [b"ab", b"A1b"]),
    payload('pcre:"/abc/i";', [b"AbC"], [b"abd"]),
    payload('pcre:"/a.b/";', [b"a-b"], [b"a\nb"]),
    payload('pcre:"/a.b/s";', [b"a\nb"], [b"ab"]),
    payload('pcre:"/^ab$/";', [b"ab", b"ab\n"], [b".\nab", b"ab\n."]),
    payload('pcre:"/^ab$/m";', [b".\nab\n."], [b".ab"]),
    payload('pcre:"/ab$/E";', [b"ab"], [b"ab\n"]),
    payload('pcre:"/a b/x";', [b"ab"], [b"a b"]),
    payload('pcre:"/ab/A";', [b"ab."], [b".ab"]),
    payload('pcre:"/xa+/G"; content:"ab"; within:2;', [b"xaab"], [b"xaaab"]),
    payload('content:"k"; pcre:"/^=1/R";', [b"k=1", b"k=2k=1"], [b"=1k", b"k =1"]),
    payload('content:"k"; pcre:!"/v[0-9]/";', [b"kv"], [b"v1k"]),
    payload('content:"k"; pcre:!"/^v/R";', [b"vk.v", b"kvk."], [b"kv"]),
    payload(r'pcre:"/k\d/"; content:"z"; within:1;', [b"k1.k2z"], [b"k1.z"]),
    payload(r'pcre:"/(\w)-\1/";', [b"a-a"], [b"a-b"]),
    payload('pcre:"/(?<!no)way(?=!)/";', [b"a way!"], [b"noway!", b"way."]),
    payload(r'pcre:"/\x00\xff/B";', [b"\0\xff"], [b"\0\xfe"]),
]

NUMBERS = [
    payload("byte_test:2,=,258,1;", [b".\1\2"], [b".\2\1", b".\1"]),
    payload("byte_test:2,=,258,1,little;", [b".\2\1"], [b".\1\2"]),
    payload("byte_test:1,!=,5,0;", [b"\4"], [b"\5"]),
    payload("byte_test:1,<,5,0;", [b"\4"], [b"\5"]),
    payload("byte_test:1,<=,5,0;", [b"\5"], [b"\6"]),
    payload("byte_test:1,>,5,0;", [b"\6", b"\xff"], [b"\5"]),
    payload("byte_test:1,>=,5,0;", [b"\5"], [b"\4"]),
    payload("byte_test:1,&,6,0;", [b"\2"], [b"\x09"]),
    payload("byte_test:1,!&,6,0;", [b"\x09"], [b"\2"]),
    payload("byte_test:1,^,6,0;", [b"\2"], [b"\6"]),
    payload("byte_test:8,>,0xffffffff,0;", [b"\0\0\0\1\0\0\0\0"], [bytes(4) + b"\xff" * 4]),
    payload("byte_test:1,=,3,0,bitmask 0x30;", [b"\xff"], [b"\x03"]),
    payload("byte_test:3,=,12,0,string,dec;", [b"012", b" 12", b"12x"], [b"x12", b"12"]),
    payload("byte_test:2,=,26,0,string,hex;", [b"1a", b"1A"], [b"26"]),
    payload("byte_test:2,=,15,0,string,oct;", [b"17"], [b"15"]),
    payload('content:"k"; byte_test:1,=,7,1,relative;', [b"k.\7", b"k..k.\7"], [b"k\7", b"k."]),
    payload('content:"k"; byte_test:1,=,7,-2,relative;', [b"\7k"], [b"k\7"]),
    payload('byte_jump:1,0; content:"z"; within:1;', [b"\2..z"], [b"\2.z.", b"\x09z"]),
    payload('content:"k"; byte_jump:1,0,relative;', [b"k\2.."], [b"k\2."]),
    payload('byte_jump:2,0,little; content:"z"; within:1;', [b"\1\0.z"], [b"\0\1.z"]),
    payload('byte_jump:1,0,multiplier 2; content:"z"; within:1;', [b"\1..z"], [b"\1.z."]),
    payload('byte_jump:1,0,align; content:"z"; within:1;', [b"\1....z"], [b"\1.z..."]),
    payload('byte_jump:1,0,post_offset -1; content:"z"; within:1;', [b"\2.z"], [b"\2..z"]),
    payload('byte_jump:1,1,from_beginning; content:"z"; within:1;', [b".\3.z"], [b".\3...z"]),
    payload('byte_jump:0,0,from_end,post_offset -2; content:"z"; within:1;', [b".z."], [b"..z"]),
    payload('byte_jump:2,0,string,dec; content:"z"; within:1;', [b"02..z"], [b"xx..z"]),
    payload('byte_extract:1,0,n; content:"z"; offset:n;', [b"\3..z"], [b"\3.z."]),
    payload('byte_extract:1,0,n; content:"z"; depth:n;', [b"\3.z"], [b"\3..z"]),
    payload('byte_extract:1,0,n; content:"z"; distance:n;', [b"\2..z"], [b"\2.z."]),
    payload('byte_extract:1,0,n; content:"z"; within:n;', [b"\2.z"], [b"\2..z"]),
    payload("byte_extract:1,0,n; isdataat:n,relative;", [b"\2.."], [b"\2."]),
    payload("byte_extract:1,0,n,multiplier 3; byte_test:1,=,n,1;", [b"\2\6"], [b"\2\2"]),
    payload("byte_extract:1,0,n,align 4; byte_test:1,=,n,1;", [b"\5\x08"], [b"\5\5"]),
    payload("byte_extract:1,0,n; byte_test:1,=,9,n;", [b"\2.\x09"], [b"\2\x09."]),
    payload("byte_extract:2,0,n,string,hex; byte_test:1,=,n,2;", [b"41A"], [b"41)"]),
    payload(
        'content:"k"; byte_math:bytes 2, offset 1, oper +, rvalue 1, result r, relative, '
        "endian little; byte_test:1,=,r,0,relative;",
        [b"k.\5\0\6"],
        [b"k.\0\5\6"],
    ),
    payload(
        "byte_math:bytes 2, offset 0, oper +, rvalue 1, result r, string dec, bitmask 0x0c; "
        "byte_test:1,=,r,2;",
        [b"11\3"],
        [b"11\x0c"],
    ),
    *(
        payload(
            f"byte_math:bytes 1, offset 0, oper {operator}, rvalue 2, result r; byte_test:1,=,r,1;",
            [bytes([12, result])],
            [bytes([12, 12])],
        )
        for operator, result in [("+", 14), ("-", 10), ("*", 24), ("/", 6), ("<<", 48), (">>", 3)]
    ),
]

HEADERS = [
    row(on("udp", "dsize:3;"), fires=[udp(b"abc")], silent=[udp(b"ab"), udp(b"abcd")]),
    row(on("udp", "dsize:0;"), fires=[udp(b"")], silent=[udp(b"a")]),
    row(on("udp", "dsize:!2;"), fires=[udp(b"a")], silent=[udp(b"ab")]),
    row(on("udp", "dsize:1<>3;"), fires=[udp(b"ab")], silent=[udp(b"a"), udp(b"abc")]),
    row(on("tcp", 'dsize:>2; content:"ab";'), fires=[tcp(b"abc")], silent=[tcp(b"a", b"bcd")]),
    field("ip", "ttl:5;", udp, "ttl", [5], [4, 6]),
    field("ip", "ttl:<5;", udp, "ttl", [4], [5]),
    field("ip", "ttl:3-6;", udp, "ttl", [4, 5], [3, 6]),
    row(on("ip", "ttl:>99;"), fires=[over_ipv6(udp(ttl=100))], silent=[over_ipv6(udp(ttl=99))]),
    field("ip", "tos:8;", udp, "tos", [8], [0]),
    field("ip", "tos:!8;", udp, "tos", [0], [8]),
    field("ip", "id:4660;", udp, "ip_id", [4660], [4661]),
    field("ip", "fragbits:D;", udp, "fragment_bits", [2], [0, 6]),
    field("ip", "fragbits:+R;", udp, "fragment_bits", [6], [2]),
    field("ip", "fragbits:!D;", udp, "fragment_bits", [0], [2]),
    field("ip", "fragbits:M;", udp, "fragment_bits", [1], [0]),
    field("ip", "fragoffset:>1;", udp, "fragment_offset", [16], [0, 8]),
    field("ip", "ipopts:rr;", udp, "ip_options", [b"\7\7\4\0\0\0\0"], [b"", b"\1" * 4]),
    field("ip", "ipopts:lsrr;", udp, "ip_options", [b"\x83\7\4\0\0\0\0"], [b"\x89\7\4\0\0\0\0"]),
    row(on("ip", "ip_proto:103;"), fires=[ip(103), over_ipv6(ip(103))], silent=[ip(104), udp()]),
    row(on("ip", "ip_proto:!17;"), fires=[ip(103), icmp()], silent=[udp()]),
    row(on("ip", "ip_proto:>200;"), fires=[ip(201)], silent=[ip(200)]),
    row("alert ip A any -> any any (sameip;)", fires=[to_itself(udp())], silent=[udp()]),
    field("tcp", "flags:S;", segment, "flags", [SYN], [SYN | ACK, SYN | ECE]),
    field("tcp", "flags:S,12;", segment, "flags", [SYN, SYN | ECE | CWR], [SYN | ACK]),
    field("tcp", "flags:SF+;", segment, "flags", [SYN | FIN, SYN | FIN | URG], [SYN]),
    field("tcp", "flags:*RF;", segment, "flags", [RST, FIN | ACK], [PSH | ACK]),
    field("tcp", "flags:!A;", segment, "flags", [SYN], [ACK, SYN | ACK]),
    field("tcp", "flags:0;", segment, "flags", [0], [ACK]),
    field("tcp", "seq:77;", syn, "sequence", [77], [78]),
    field("tcp", "ack:4000000000;", segment, "acknowledgement", [4_000_000_000], [0]),
    field("tcp", "window:512;", syn, "window", [512], [513]),
    field("tcp", "window:!512;", syn, "window", [513], [512]),
    field("tcp", "tcp.mss:<536;", syn, "tcp_options", [mss(100), b"\1" + mss(1)], [mss(536), b""]),
    field("tcp", "tcp.flags:R;", segment, "flags", [RST], [ACK]),
    field("tcp", "tcp.seq:5;", segment, "sequence", [5], [6]),
    field("tcp", "tcp.ack:5;", segment, "acknowledgement", [5], [6]),
    field("tcp", "tcp.window:5;", segment, "window", [5], [6]),
    field("ip", "ttl:9; prefilter;", udp, "ttl", [9], [8]),
    field("ip", "flow:no_frag; ttl:64;", udp, "ttl", [64], [63]),
    row(
        on("icmp", "icmpv6.mtu:<1280;"),
        fires=[over_ipv6(icmp(bytes(48), icmp_type=2, icmp_sequence=1279))],
        silent=[over_ipv6(icmp(bytes(48), icmp_type=2, icmp_sequence=1280)), icmp()],
    ),
    field("icmp", "itype:8;", icmp, "icmp_type", [8], [0]),
    field("icmp", "itype:>12;", icmp, "icmp_type", [13], [8]),
    field("icmp", "icode:1<>4;", icmp, "icmp_code", [2, 3], [1, 4]),
    field("icmp", "icmp_id:666;", icmp, "icmp_id", [666], [667]),
    field("icmp", "icmp_seq:7;", icmp, "icmp_sequence", [7], [0x700]),
    row(
        on("icmp", 'itype:128; icmp_id:3; content:"ping"; depth:4;'),
        fires=[over_ipv6(icmp(b"ping", icmp_type=128, icmp_id=3))],
        silent=[over_ipv6(icmp(b".ping", icmp_type=128, icmp_id=3))],
    ),
    row(on("icmp", 'content:"ping"; depth:4;'), fires=[icmp(b"ping")], silent=[udp(b"ping")]),
]

SELECTION = [
    row(
        on("ip", 'content:"ab";'),
        fires=[udp(b"ab"), tcp(b"a", b"b"), icmp(b"ab"), over_ipv6(udp(b"ab", vlans=(5, 6)))],
        silent=[udp(b"a", b"b"), udp(b"x", reply(b"ab"))],
    ),
    row(on("ipv6", 'content:"x";'), fires=[over_ipv6(udp())], silent=[udp()]),
    row(on("ipv4", 'content:"x";'), fires=[udp()], silent=[over_ipv6(udp())]),
    row(on("icmpv4", "icode:0;"), fires=[icmp()], silent=[over_ipv6(icmp(icmp_type=128))]),
    row(on("icmpv6", "icode:0;"), fires=[over_ipv6(icmp(icmp_type=128))], silent=[icmp()]),
    row(on("sctp", "ttl:64;"), fires=[ip(132, bytes(12))], silent=[ip(133, bytes(12))]),
    row(on("tcp-pkt", 'content:"ab";'), fires=[tcp(b"ab")], silent=[tcp(b"a", b"b")]),
    row(on("tcp-stream", 'content:"ab";'), fires=[tcp(b"a", b"b"), segment(b"ab")]),
    row(on("tcp", 'content:"ab";'), fires=[segment(b"ab")], silent=[udp(b"ab")]),
    row(
        'alert udp A 1024: -> B [7000:7010,!7005] (content:"x";)',
        fires=[with_ports(1024, 7000, udp()), with_ports(65535, 7010, udp())],
        silent=[with_ports(*ports, udp()) for ports in [(1023, 7000), (2000, 7005), (2000, 7011)]],
    ),
    row(
        'alert udp A any <> B 7000 (content:"ab";)',
        fires=[udp(b"ab"), udp(b"x", reply(b"ab"))],
        silent=[with_ports(7000, 7001, udp(b"ab", reply(b"ab")))],
    ),
    row(on("ip", ""), counted=[(udp(b"a", b"b", reply(b"c")), [0]), (tcp(b"a"), [0])]),
    row(
        "alert udp A any <> B any ()", counted=[(udp(b"a", b"b", reply(b"c"), reply(b"d")), [0, 2])]
    ),
    row("alert tcp A any -> B 7000 ()", fires=[tcp()], silent=[udp(), with_ports(9, 9, tcp())]),
    row("alert udp A any -> !A any ()", counted=[(times(2), [0, 1]), (to_itself(udp()), [])]),
]

_BOTH_WAYS = 'alert {} A any <> B any (flow:{}; content:"ab";)'.format
_SET = on("udp", 'content:"set"; flowbits:set,BIT; flowbits:noalert;')

STATE = [
    row(_BOTH_WAYS("tcp", "to_server"), fires=[tcp(b"ab")], silent=[tcp(reply(b"ab"))]),
    row(_BOTH_WAYS("tcp", "from_client"), fires=[tcp(b"ab")], silent=[tcp(reply(b"ab"))]),
    row(_BOTH_WAYS("tcp", "to_client"), fires=[tcp(reply(b"ab"))], silent=[tcp(b"ab")]),
    row(_BOTH_WAYS("udp", "from_server"), fires=[udp(b"x", reply(b"ab"))], silent=[udp(b"ab")]),
    row(_BOTH_WAYS("tcp", "established"), fires=[tcp(b"ab")], silent=[segment(b"ab")]),
    row(_BOTH_WAYS("udp", "established"), counted=[(udp(b"ab", reply(b"ab"), b"ab"), [1, 2])]),
    row(_BOTH_WAYS("udp", "not_established"), counted=[(udp(b"ab", reply(b"ab"), b"ab"), [0])]),
    row(_BOTH_WAYS("tcp", "stateless"), fires=[segment(b"ab"), tcp(b"ab")], silent=[tcp(b"a")]),
    row(_BOTH_WAYS("tcp", "no_stream"), fires=[tcp(b"ab")], silent=[tcp(b"a", b"b")]),
    row(_BOTH_WAYS("tcp", "only_stream"), fires=[tcp(b"a", b"b")], silent=[segment(b"ab")]),
    row(on("tcp", "flow:established; flags:FA;"), counted=[(tcp(), [3])]),
    row(
        on("tcp", "dsize:3; stream_size:client,=,4;"),
        fires=[tcp(b"abc")],
        silent=[tcp(b".", b"abc")],
    ),
    row(
        on("tcp", "dsize:1; stream_size:server,>,3;"),
        fires=[tcp(reply(b"abc"), b"x")],
        silent=[tcp(reply(b"ab"), b"x"), segment(b"x")],
    ),
    row(
        on("tcp", "dsize:1; stream_size:both,>,2;"),
        fires=[tcp(reply(b"ab"), b"x", b"x")],
        silent=[tcp(reply(b"ab"), b"x")],
    ),
    row(
        on("tcp", "dsize:1; stream_size:either,>,2;"),
        fires=[tcp(reply(b"ab"), b"x"), tcp(b"x", b"x")],
        silent=[tcp(b"x")],
    ),
    row(_SET, silent=[udp(b"set")]),
    row(on("udp", 'content:"x"; noalert;'), silent=[udp()]),
    row(
        _SET,
        on("udp", 'content:"x"; flowbits:isset,BIT;'),
        fires=[udp(b"set", b"x"), udp(b"x set")],
        silent=[udp(b"x", b"set"), series(udp(b"set"), from_neighbour(udp()))],
    ),
    row(_SET, on("udp", "flowbits:isnotset,BIT;"), counted=[(udp(b"x", b"set", b"x"), [0])]),
    row(_SET, on("udp", "flowbits:isset,BIT_other|BIT;"), counted=[(udp(b"x", b"set"), [1])]),
    row(
        _SET,
        on("udp", 'content:"off"; flowbits:unset,BIT; flowbits:noalert;'),
        on("udp", 'content:"x"; flowbits:isset,BIT;'),
        counted=[(udp(b"set", b"x", b"off", b"x"), [1])],
    ),
    row(
        on("udp", 'content:"flip"; flowbits:toggle,BIT; flowbits:noalert;'),
        on("udp", 'content:"x"; flowbits:isset,BIT;'),
        counted=[(udp(b"flip", b"x", b"flip", b"x", b"flip", b"x"), [1, 5])],
    ),
    row(
        on("udp", 'content:"ok";', "pass"),
        on("udp", 'content:"x";'),
        counted=[(udp(b"x", b"x ok", b"x"), [0, 2])],
    ),
    row(
        on("tcp", 'content:"ok";', "pass"),
        on("tcp", 'content:"x";'),
        fires=[tcp(b"x")],
        silent=[tcp(b"ok", reply(b"."), b"x")],
    ),
    row("pass udp A any -> B 7000 ()", on("udp", 'content:"x";'), silent=[times(2)]),
    row(on("udp", 'content:"x";', "drop"), counted=[(times(2), [0, 1])]),
]

_LIMIT = "threshold:type limit, track {}, count 1, seconds 60;".format
_NEIGHBOURS = series(udp(), from_neighbour(udp()), to_neighbour(udp()), udp())

RATES = [
    rate("threshold:type limit, track by_src, count 2, seconds 60;", times(5), [0, 1]),
    rate("threshold:type threshold, track by_src, count 2, seconds 60;", times(5), [1, 3]),
    rate("threshold:type both, track by_src, count 2, seconds 60;", times(5), [1]),
    rate("detection_filter:track by_src, count 2, seconds 60;", times(5), [2, 3, 4]),
    rate(_LIMIT("by_src"), _NEIGHBOURS, [0, 1]),
    rate(_LIMIT("by_dst"), _NEIGHBOURS, [0, 2]),
    rate(_LIMIT("by_both"), _NEIGHBOURS, [0, 1, 2]),
    rate(_LIMIT("by_rule"), _NEIGHBOURS, [0]),
    rate(_LIMIT("by_src"), series(udp(), pause(58), udp(), pause(4), times(2)), [0, 2]),
    rate(
        "threshold:type both, track by_dst, count 2, seconds 5;",
        series(udp(), pause(7), times(3), pause(7), times(2)),
        [2, 5],
    ),
    rate(
        "detection_filter:track by_dst, count 1, seconds 5;",
        series(times(2), pause(7), times(2)),
        [1, 3],
    ),
]

ROWS = [each for pair in CONTENTS + REGEXES + NUMBERS for each in pair]
ROWS += HEADERS + SELECTION + STATE + RATES

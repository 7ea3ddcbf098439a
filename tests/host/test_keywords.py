"""Each keyword at its edges, on one packet."""

import pytest

from tests.host.messages import Stream, lone
from tests.support.frames import ICMP, ICMPV6, SYN, UDP, Packet

V6 = {"source": "2001:db8::1", "destination": "2001:db8::2"}


@pytest.mark.parametrize(
    ("options", "match", "miss"),
    [
        ('content:"a[C"; nocase;', b"." * 20 + b"A[c" + b"." * 20, b"." * 20 + b"A{c" + b"." * 20),
        ('content:"ab"; offset:2; depth:3;', b"...ab", b"ab..ab"),
        ('content:"ab"; endswith;', b"abab", b"abab."),
        ('content:"a"; content:"b"; distance:1; within:2;', b"a.a..b", b"ab..b"),
        ('content:"bc"; content:"a"; distance:-3; within:1;', b"abc", b"a.bc"),
        ('content:"a"; content:!"b"; within:1;', b"abac", b"abab"),
        ('content:"a"; pcre:"/^b/R";', b"acab", b"bacb"),
        (r'content:"a"; pcre:"/\bb/R";', b"aab", b"aacb"),
        ('pcre:"/a./"; content:"c"; within:1;', b"aabc", b"abbc"),
        ('content:"a"; pcre:!"/b$/i";', b"aB.", b"aB"),
        ("isdataat:3;", b"....", b"..."),
        ('content:"a"; isdataat:3,relative;', b"a...", b"a.."),
        ('content:"a"; isdataat:!1,relative;', b"aa", b"aa."),
        ("byte_test:2,>,255,1,little;", b".\0\1", b".\1\0"),
        ("byte_test:1,!=,0,2;", b"...", b".."),
        ("byte_test:1,=,3,0,bitmask 0x30;", b"\xff", b"\x2f"),
        ("byte_test:3,=,26,0,string,hex;", b"1a.", b".1a"),
        ('content:"a"; byte_test:1,=,98,0,relative; content:"b"; within:1;', b"ab", b"acb"),
        ('byte_jump:1,0,align; content:"x"; within:1;', b"\1....x", b"\1.x..."),
        ('byte_jump:3,0,string,dec,post_offset -1; content:"x"; within:1;', b"2.x.", b"2..x"),
        ('byte_jump:1,1,from_beginning,multiplier 2; content:"x"; within:1;', b".\2..x", b".\3..x"),
        ('byte_jump:0,0,from_end,post_offset -2; content:"x"; within:1;', b"..x.", b"...x"),
        (
            'content:"a"; byte_extract:1,0,n,relative; content:"b"; distance:0;'
            " byte_test:1,=,n,0,relative;",
            b"a1a2b2",
            b"a1a2b3",
        ),
        (
            'byte_math:bytes 1,offset 0,oper *,rvalue 2,result n; content:"x"; offset:n; depth:1;',
            b"\2...x",
            b"\2..x.",
        ),
        (
            "byte_extract:1,0,d; byte_math:bytes 1,offset 1,oper /,rvalue d,result n;",
            b"\1\1",
            b"\0\1",
        ),
    ],
)
def test_payload_keywords(host, options, match, miss):
    host.load(options)
    assert host.sids(lone(Packet(payload=miss))) == []
    assert host.sids(lone(Packet(payload=match))) == [1]
    assert host.sids(Stream(flow=2).segment(miss)) == []
    assert host.sids(Stream(flow=3).segment(match)) == [1]


@pytest.mark.parametrize(
    ("options", "match", "miss"),
    [
        ("dsize:2;", {"payload": b".."}, {"payload": b"..."}),
        ("ttl:<5;", {"ttl": 4, **V6}, {"ttl": 5}),
        ("tos:8;", {"tos": 8}, {"tos": 8, **V6}),
        ("id:7;", {"ip_id": 7}, {}),
        ("ip_proto:47;", {"protocol": 47}, {}),
        ("fragbits:D;", {"fragment_bits": 2}, {"fragment_bits": 3}),
        ("fragoffset:>0;", {"fragment_offset": 16}, {}),
        ("ipopts:lsrr;", {"ip_options": b"\1\x83\3\4"}, {"ip_options": b"\1\x83\4\4"}),
        ("sameip;", {"destination": "10.0.0.1"}, {}),
        ("flags:S;", {"flags": SYN}, {"flags": SYN, "protocol": UDP}),
        ("seq:5; ack:6; window:7;", {"sequence": 5, "acknowledgement": 6, "window": 7}, {}),
        ("tcp.mss:<9;", {"tcp_options": b"\2\4\0\x08"}, {}),
        ("itype:3; icode:4;", {"protocol": ICMP, "icmp_type": 3, "icmp_code": 4}, {}),
        (
            "icmp_id:5; icmp_seq:6;",
            {"protocol": ICMP, "icmp_id": 5, "icmp_sequence": 6},
            {"protocol": ICMP, "icmp_id": 5, "icmp_sequence": 6, "icmp_type": 3},
        ),
        ("icmpv6.mtu:<9;", {"protocol": ICMPV6, "icmp_type": 2, **V6}, {"protocol": ICMPV6, **V6}),
    ],
)
def test_header_keywords(host, options, match, miss):
    host.load(f"alert ip any any -> any any ({options})")
    assert host.sids(lone(Packet(**miss))) == []
    assert host.sids(lone(Packet(**match))) == [1]


def test_stream_size_needs_a_stream(host):
    host.load("stream_size:either,<,9;")
    assert host.sids(lone(Packet())) == []
    assert host.sids(Stream().segment(b".").but(client_size=9, server_size=9)) == []
    assert host.sids(Stream().segment(b".").but(client_size=9, server_size=8)) == [1]


def test_addresses_and_ports(host):
    host.load(
        "alert ip [1.2.3.4,1.2.4.0/24,255.255.255.255] any -> any any ()",
        "alert ip any any -> [2001:db8::2,2001:db8::4] any ()",
        "alert udp 1.2.4.9 any <> any 53:54 ()",
        "alert udp any 7 -> any !7 ()",
    )
    for fields, sids in [
        ({"source": "1.2.3.4"}, [1]),
        ({"source": "1.2.3.5"}, []),
        ({"source": "255.255.255.255"}, [1]),
        ({"destination": "1.2.3.4"}, []),
        (V6, [2]),
        (V6 | {"destination": "2001:db8::3"}, []),
        ({"source": "1.2.4.9", "destination_port": 54}, [1, 3]),
        ({"destination": "1.2.4.9", "source_port": 53}, [3]),
        ({"destination": "1.2.4.9", "destination_port": 53}, []),
        ({"source_port": 7}, [4]),
        ({"source_port": 7, "destination_port": 7}, []),
    ]:
        assert host.sids(lone(Packet(protocol=UDP, **fields))) == sids, fields


def test_address_lists_are_not_walked(host):
    host.load(*(f"alert ip 9.9.{n}.0/25 any -> $HOME_NET any ()" for n in range(200)))
    assert host.sids(lone(Packet(source="9.9.77.1", destination="10.0.0.1"))) == [78]
    assert host.counter("candidates") == 1

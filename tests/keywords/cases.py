"""What protocol rules, and the keywords that came with them, must find."""

import base64
import hashlib
import struct

from tests.keywords.table import Case, Check
from tests.support.connection import CLIENT, SERVER
from tests.support.frames import ICMP, UDP, Packet

OK = (SERVER, b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def get(uri=b"/", headers=b""):
    return CLIENT, b"GET " + uri + b" HTTP/1.1\r\nHost: a.test\r\n" + headers + b"\r\n"


def post(body, headers=b""):
    head = b"POST /form HTTP/1.1\r\nHost: a.test\r\nContent-Length: %d\r\n" % len(body)
    return CLIENT, head + headers + b"\r\n" + body


def download(body):
    return SERVER, b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + body


def upload(*files):
    start = b'--edge\r\nContent-Disposition: form-data; name="f"; filename="%s"\r\n\r\n'
    body = b"".join(start % name + data + b"\r\n" for name, data in files) + b"--edge--\r\n"
    return post(body, b"Content-Type: multipart/form-data; boundary=edge\r\n")


def query(*names):
    questions = b"".join(
        b"".join(bytes([len(label)]) + label for label in name.split(b".")) + b"\0\0\1\0\1"
        for name in names
    )
    return struct.pack(">6H", 7, 0x0100, len(names), 0, 0, 0) + questions


def datagrams(*payloads):
    def packets(connection):
        fields = {"protocol": UDP, "destination_port": 53}
        return [connection.packet(CLIENT, payload=payload, **fields) for payload in payloads]

    return packets


def ping(connection):
    client, server = connection.addresses
    return [Packet(source=client, destination=server, protocol=ICMP, icmp_id=0x4142, payload=b"CD")]


def digest(name, text):
    return f'http.uri; to_{name}; content:"|{hashlib.new(name, text).digest().hex(" ")}|";'


def agent(text):
    return get(headers=b"User-Agent: " + text + b"\r\n")


def dns(alerts, options):
    return Check(alerts, options, "alert dns")


def response(alerts, options, **more):
    return Check(alerts, "flow:to_client; " + options, sender=SERVER, **more)


_ENCODED = base64.b64encode(b"user=admin&key=12")
_LONG_BODY = b"first" + b"." * 32760 + b"across-a-batch" + b"." * 40000 + b"last"

BUFFERS = [
    Case(
        "several buffers",
        [get(b"/one", b"User-Agent: probe\r\n"), OK, get(b"/two", b"User-Agent: other\r\n"), OK],
        [
            Check(1, 'http.uri; content:"/one"; http.user_agent; content:"probe";'),
            Check(1, 'http.uri; content:"/one"; http.user_agent; content:"probe"; fast_pattern;'),
            Check(0, 'http.uri; content:"/two"; http.user_agent; content:"probe";'),
            Check(2, 'http.method; content:"GET";'),
            Check(2, 'http.uri; pcre:"/^.(one|two)$/";'),
            Check(1, 'http.uri; content:!"one";'),
            Check(1, 'http.uri; content:"/ONE"; nocase;'),
            Check(0, 'http.uri; content:"/ONE";'),
        ],
    ),
    Case(
        "absent and empty",
        [agent(b""), OK],
        [
            Check(0, 'http.referer; content:!"x";'),
            Check(0, 'http.cookie; pcre:!"/x/";'),
            Check(0, 'http.request_body; content:!"x";'),
            response(0, 'file.data; content:!"x";'),
            Check(1, 'http.user_agent; content:!"x";'),
            Check(1, "http.user_agent; bsize:0;"),
        ],
    ),
    Case(
        "sizes",
        [get(b"/12345"), OK],
        [
            Check(1, "http.uri; bsize:6;"),
            Check(0, "http.uri; bsize:>6;"),
            Check(1, "http.uri; bsize:5<>7;"),
            Check(1, "urilen:<7;"),
            Check(0, "urilen:5;"),
        ],
    ),
    Case(
        "repeating buffers",
        datagrams(query(b"one.test", b"two.example"), query(b"one.test", b"one.test")),
        [
            dns(2, 'dns.query; content:"one";'),
            dns(1, 'dns.query; content:"two";'),
            dns(0, 'dns.query; content:"one"; content:"example";'),
            dns(1, 'dns.query; content:"one"; dns.query; content:"example";'),
            dns(1, 'dns.query; content:!"one";'),
            dns(1, 'dns.query; dotprefix; content:".two.example"; endswith;'),
            dns(1, 'content:"|00 02 00 00|"; offset:4; depth:4; dns.query; content:"two";'),
            dns(0, 'content:"|00 03|"; offset:4; depth:2; dns.query; content:"two";'),
        ],
    ),
    Case(
        "variables",
        [get(b"/3", b"User-Agent: abcd\r\n"), OK],
        [
            Check(
                n,
                f'http.uri; byte_extract:1,1,at,string,dec; http.user_agent; content:"{c}"; '
                "offset:at;",
            )
            for n, c in [(1, "d"), (0, "c")]
        ],
    ),
    Case(
        "raw tests",
        [post(b"." * 3000 + b"late", b"X-Early: 1\r\n"), OK],
        [
            Check(1, 'content:"X-Early"; http.uri; content:"/form";'),
            Check(1, 'content:"late"; http.uri; content:"/form";'),
            Check(0, 'content:"never"; http.uri; content:"/form";'),
            Check(1, 'content:"X-Early";'),
            Check(0, 'content:"X-Early";', "alert tls"),
        ],
    ),
    Case(
        "headers of a segment",
        lambda connection: connection.handshake(),
        [
            Check(1, 'tcp.hdr; content:"|03 03 07|"; offset:20;', "alert tcp"),
            Check(1, "tcp.hdr; bsize:20;", "alert tcp"),
            Check(2, 'ipv4.hdr; content:"|40 06|"; offset:8; depth:2;', "alert ip"),
            Check(0, 'ipv6.hdr; content:!"x";', "alert ip"),
        ],
    ),
    Case(
        "headers of a datagram",
        datagrams(b"abcd"),
        [
            Check(1, 'udp.hdr; content:"|00 35 00 0c|"; offset:2; depth:4;', "alert udp"),
            Check(0, 'udp.hdr; content:"abcd";', "alert udp"),
            Check(1, 'content:"abcd"; udp.hdr; bsize:8;', "alert udp"),
        ],
    ),
    Case(
        "headers of a ping",
        ping,
        [
            Check(1, 'icmpv4.hdr; content:"AB";', "alert icmp"),
            Check(0, 'icmpv4.hdr; content:"CD";', "alert icmp"),
        ],
    ),
]

TRANSFORMS = [
    Case(
        "text",
        [agent(b"Mixed \t Case%41+%4"), OK],
        [
            Check(1, 'http.user_agent; to_lowercase; content:"mixed";'),
            Check(1, 'http.user_agent; to_uppercase; content:"CASE";'),
            Check(1, 'http.user_agent; strip_whitespace; content:"MixedCase";'),
            Check(1, 'http.user_agent; compress_whitespace; content:"Mixed Case";'),
            Check(1, 'http.user_agent; url_decode; content:"CaseA %4"; endswith;'),
            Check(1, 'http.user_agent; url_decode; strip_whitespace; content:"CaseA%4";'),
            Check(0, 'http.user_agent; strip_whitespace; url_decode; content:"CaseA%4";'),
            Check(1, 'http.user_agent; dotprefix; content:".Mixed"; startswith;'),
            Check(1, 'http.user_agent; xor:"2000"; content:"miXe"; startswith;'),
            Check(1, r'http.user_agent; pcrexform:"\s(C[a-z]+)"; content:"Case"; bsize:4;'),
            Check(1, 'http.user_agent; pcrexform:"(nothing)"; content:"Mixed";'),
            Check(1, 'http.header; header_lowercase; content:"user-agent|3a| Mixed";'),
            Check(1, 'http.header; strip_pseudo_headers; content:"|0d 0a|User-Agent";'),
        ],
    ),
    Case(
        "digests",
        [get(b"/x"), OK],
        [
            *(Check(1, digest(name, b"/x")) for name in ("md5", "sha1", "sha256")),
            Check(0, digest("md5", b"/y")),
        ],
    ),
    Case(
        "base64",
        [get(b"/?d=" + _ENCODED + b"&e=1"), OK],
        [
            Check(n, f'{where} content:"d="; base64_decode:{how}; base64_data; {tests}')
            for where in ("http.uri;", "")
            for n, how, tests in [
                (1, "relative", 'content:"admin"; content:"key"; distance:1; within:3;'),
                (1, "relative", 'content:"user="; startswith; content:"12"; endswith;'),
                (0, "relative", 'content:"admin"; startswith;'),
                (0, "bytes 8, relative", 'content:"admin";'),
                (1, "bytes 8, offset 4, relative", 'content:"r=admi"; startswith;'),
            ]
        ],
    ),
    Case(
        "base64 after a decoy",
        [get(b"/?d=QUFB&d=" + _ENCODED), OK],
        [
            Check(
                1,
                'http.uri; content:"d="; base64_decode:relative; base64_data; content:"admin";',
                suricata_agrees=False,
            )
        ],
    ),
]

BODIES = [
    Case(
        "long body",
        [get(), download(_LONG_BODY)],
        [
            response(1, 'file.data; content:"first";'),
            response(1, 'file.data; content:"across-a-batch";'),
            response(1, 'file.data; content:"last"; endswith;'),
            response(1, 'http.stat_code; content:"200"; file.data; content:"last";'),
            response(1, 'file.data; to_uppercase; content:"ACROSS-A-BATCH";'),
            response(
                1, 'file.data; content:"first"; content:"last"; distance:0;', suricata_agrees=False
            ),
            response(0, 'file.data; content:"first"; content:!"last";', suricata_agrees=False),
        ],
    ),
    Case(
        "what more bytes undo",
        [post(b"name=value%41&rest"), OK],
        [
            Check(0, 'http.request_body; content:"name"; content:!"rest";'),
            Check(1, 'http.request_body; content:"name"; content:!"other";'),
            Check(0, 'http.request_body; pcre:"/^n[a-z=]+$/";'),
            Check(0, r'http.request_body; pcre:"/^name=v[a-z]{0,3}\b/";'),
            Check(0, 'http.request_body; content:"name"; isdataat:!8,relative;'),
            Check(0, "http.request_body; bsize:<10;"),
            Check(1, "http.request_body; bsize:18;"),
            Check(1, 'http.request_body; url_decode; content:"valueA";'),
            Check(0, 'http.request_body; url_decode; content:"%";'),
        ],
    ),
    Case(
        "files",
        [upload((b"a.txt", b"common one"), (b"b.exe", b"common two")), OK],
        [
            Check(2, 'file.data; content:"common";'),
            Check(1, 'file.name; content:".exe"; file.data; content:"two";'),
            Check(0, 'file.data; content:"one"; content:"two";'),
            Check(2, 'http.uri; content:"/form"; fast_pattern; file.data; content:"common";'),
            Check(1, 'file.data; content:"one"; endswith;'),
            Check(1, 'http.request_body; content:"common";'),
            Check(0, 'http.request_body; content:"one"; content:!"two";'),
        ],
    ),
]

STATE = [
    Case(
        "flowbits within a transaction",
        [post(b"secret", b"User-Agent: probe\r\n"), OK],
        [
            Check(1, 'http.uri; content:"/form"; flowbits:isset,agent;'),
            Check(1, 'http.uri; content:"/form"; flowbits:isset,body;'),
            Check(0, 'http.uri; content:"/form"; flowbits:isnotset,agent;'),
            Check(1, 'http.uri; content:"/form"; flowbits:isnotset,other;'),
            response(1, 'http.stat_code; content:"200"; flowbits:isset,body;'),
            Check(0, 'http.user_agent; content:"probe"; flowbits:set,agent; noalert;'),
            Check(0, 'http.request_body; content:"secret"; flowbits:set,body; noalert;'),
        ],
    ),
    Case(
        "flowint",
        [get(b"/up"), OK, get(b"/up"), OK, get(b"/down"), OK, get(b"/end"), OK],
        [
            Check(2, 'http.uri; content:"/up"; flowint:count,+,2;'),
            Check(1, 'http.uri; content:"/down"; flowint:count,-,1; flowint:copy,=,count;'),
            *(
                Check(n, f'http.uri; content:"/end"; flowint:{test};')
                for n, test in [
                    (1, "count,==,3"),
                    (0, "count,!=,3"),
                    (1, "count,<,4"),
                    (0, "count,>,3"),
                    (1, "count,>=,3"),
                    (0, "count,<=,2"),
                    (1, "copy,==,count"),
                    (1, "count,isset"),
                    (0, "count,notset"),
                    (1, "unused,notset"),
                    (0, "unused,<,1"),
                ]
            ),
        ],
    ),
    Case(
        "xbits",
        [get(b"/set"), OK, get(b"/flip"), OK, get(b"/end"), OK],
        [
            Check(1, 'http.uri; content:"/set"; xbits:set,kept,track ip_src;'),
            Check(1, 'http.uri; content:"/set"; xbits:set,pair,track ip_pair;'),
            Check(1, 'http.uri; content:"/set"; hostbits:set,cleared; hostbits:set,flipped;'),
            Check(1, 'http.uri; content:"/flip"; hostbits:unset,cleared; hostbits:toggle,flipped;'),
            Check(1, 'http.uri; content:"/flip"; hostbits:toggle,raised;'),
            Check(1, 'http.uri; content:"/end"; hostbits:isset,kept;'),
            Check(0, 'http.uri; content:"/end"; xbits:isset,kept,track ip_dst;'),
            Check(0, 'http.uri; content:"/end"; hostbits:isset,cleared;'),
            Check(1, 'http.uri; content:"/end"; hostbits:isnotset,flipped;'),
            Check(1, 'http.uri; content:"/end"; hostbits:isset,raised;'),
            response(3, 'http.stat_code; content:"200"; xbits:isset,kept,track ip_dst;'),
            response(3, 'http.stat_code; content:"200"; xbits:isset,pair,track ip_pair;'),
        ],
    ),
    Case(
        "a pass covers the flow",
        [get(b"/before"), OK, get(b"/trusted"), OK, get(b"/after"), OK],
        [
            Check(1, 'http.uri; content:"/before";'),
            Check(0, 'http.uri; content:"/trusted";'),
            Check(0, 'http.uri; content:"/after";'),
            Check(1, 'http.uri; content:"/trusted"; alert;', "pass http"),
        ],
    ),
    Case(
        "bypass",
        [get(b"/trusted"), OK, get(b"/after"), OK],
        [
            Check(1, 'http.uri; content:"/trusted"; bypass;'),
            Check(1, 'http.uri; content:"/trust";'),
            Check(0, 'http.uri; content:"/after";'),
        ],
    ),
]

CASES = [*BUFFERS, *TRANSFORMS, *BODIES, *STATE]

ONE_PACKET = [
    Case(
        "a pass on a header silences the packet",
        [get(b"/attack", b"User-Agent: scanner\r\n"), OK],
        [
            Check(0, 'http.uri; content:"/attack";'),
            Check(0, 'content:"/attack";', "alert tcp"),
            Check(0, 'http.user_agent; content:"scanner";', "pass http"),
        ],
    ),
    Case(
        "a pass on a query silences the datagram",
        datagrams(query(b"good.test")),
        [
            Check(0, 'content:"good";', "alert udp"),
            Check(0, 'dns.query; content:"good";', "pass dns"),
        ],
    ),
]
"""These depend on what shares a packet."""

"""Which buffer each test goes to, and what the buffers say of the rule."""

import re

import pytest

from dfa_compiler.inspection import Fact, View
from dfa_compiler.model import (
    Base64Decode,
    BufferTests,
    ByteTest,
    Comparison,
    Content,
    IsDataAt,
    Number,
    Pcre,
    Protocol,
    Scope,
    Size,
    Transform,
    TransformKind,
)
from dfa_compiler.protocols import Buffer, Service, TlsState
from dfa_compiler.rules.keywords import KEYWORDS

A, B, C = Content(b"a"), Content(b"b"), Content(b"c")
NEXT_B = Content(b"b", relative=True, start=0)
URI, HEADER = Buffer.HTTP_URI, Buffer.HTTP_HEADER
LOWER = (Transform(TransformKind.TO_LOWERCASE),)


def of(buffer, *tests, transforms=()):
    return BufferTests(buffer, transforms, tests)


@pytest.mark.parametrize(
    ("options", "payload", "buffers"),
    [
        ('content:"c"; http.uri; content:"a"; pkt_data; content:"b";', [C, B], [of(URI, A)]),
        ('content:"a"; http_uri; content:"c"; nocase;', [Content(b"c", True)], [of(URI, A)]),
        ('uricontent:"a"; content:"b"; http_uri; distance:0;', [], [of(URI, A, NEXT_B)]),
        ('content:"a"; http_uri; content:"b"; distance:0;', [NEXT_B], [of(URI, A)]),
        (
            'content:"a"; http_uri; isdataat:3,relative; isdataat:4; pcre:"/b/UR";',
            [IsDataAt(4)],
            [of(URI, A, IsDataAt(3, relative=True), Pcre(b"b", relative=True))],
        ),
        (
            'http.uri; content:"a"; http.header; content:"c"; http.uri; content:"b"; distance:0;',
            [],
            [of(URI, A, NEXT_B), of(HEADER, C)],
        ),
        (
            'dns.query; content:"a"; dns_query; content:"b";',
            [],
            [of(Buffer.DNS_QUERY, A), of(Buffer.DNS_QUERY, B)],
        ),
        (
            'http.uri; content:"a"; to_lowercase; content:"b"; http.uri; content:"c";',
            [],
            [of(URI, A, C), of(URI, B, transforms=LOWER)],
        ),
        (
            'http.uri; xor:"0d0a"; to_lowercase; bsize:1<>5;',
            [],
            [of(URI, Size(2, 4), transforms=(Transform(TransformKind.XOR, b"\r\n"), *LOWER))],
        ),
        (
            'http.uri; content:"a"; bsize:!3; isdataat:!1,relative;',
            [],
            [of(URI, Content(b"a", ends_with=True), Size(3, 3, negated=True))],
        ),
        (
            'http.header; content:"a"; urilen:<9,raw; content:"b";',
            [B],
            [of(HEADER, A), of(Buffer.HTTP_URI_RAW, Size(0, 8))],
        ),
        (
            'content:"a"; http_header; base64_decode:bytes 8,relative; base64_data; content:"b";',
            [],
            [of(HEADER, A, Base64Decode(8, relative=True), B)],
        ),
        (
            'file_data; content:"a"; content:"b"; http_header; content:"c"; rawbytes; pcre:"/d/Q";',
            [C],
            [of(Buffer.FILE_DATA, A, Pcre(b"d")), of(HEADER, B)],
        ),
        ('ja3.hash; content:"A";', [], [of(Buffer.JA3_HASH, A)]),
        ('tls.cert_serial; content:"a";', [], [of(Buffer.TLS_CERT_SERIAL, Content(b"A"))]),
        ('tls.subject:!"a";', [], [of(Buffer.TLS_CERT_SUBJECT, Content(b"a", negated=True))]),
        ('fileext:"a";', [], [of(Buffer.FILE_NAME, Content(b".a", True, ends_with=True))]),
        (
            'filename:"a"; endswith;',
            [],
            [of(Buffer.FILE_NAME, Content(b"a", True, ends_with=True))],
        ),
        (
            "dns.opcode:!4;",
            [],
            [of(Buffer.DNS_OPCODE, ByteTest(Number(1, 0), Comparison.EQUAL, 4, negated=True))],
        ),
        (
            "ssl_state:client_hello|client_keyx;",
            [],
            [of(Buffer.TLS_STATE, ByteTest(Number(1, 0), Comparison.AND, 5))],
        ),
    ],
)
def test_where_tests_go(parse, options, payload, buffers):
    rule = parse(options)
    assert (list(rule.payload), list(rule.buffers)) == (payload, buffers)


def test_each_buffer_has_a_keyword(load):
    forms = ['{}; content:"a";', "{};", "{}:1.2;", "{}:1;", "{}:unknown;"]
    options = [form.format(name) for name in KEYWORDS for form in forms]
    text = "\n".join(
        f"alert ip any any -> any any ({o} sid:{n};)" for n, o in enumerate(options, 1)
    )
    assert {tests.buffer for rule in load(text).rules for tests in rule.buffers} == set(Buffer)


@pytest.mark.parametrize(
    ("option", "matching", "other"),
    [
        ("tls.version:1.2;", [b"\3\3"], [b"\3\1", b"\3\4"]),
        ("tls.version:1.3;", [b"\3\4", b"\x7f\n"], [b"\3\3"]),
        ("ssl_version:sslv2,tls1.0;", [b"\0\2", b"\3\1"], [b"\3\0"]),
        ("ssl_version:!tls1.2;", [b"\3\1", b"\3\4"], [b"\3\3", b"\0\0"]),
        ("ssl_state:!client_hello;", [bytes([TlsState.SERVER_HELLO])], [b"\1", b"\3"]),
        ("ssh.protoversion:2_compat;", [b"2.0", b"1.99"], [b"1.5"]),
    ],
)
def test_sets_of_values(parse, option, matching, other):
    (test,) = parse(option).buffers[0].tests
    assert [v for v in matching + other if re.search(test.pattern, v, re.DOTALL)] == matching


@pytest.mark.parametrize(
    ("name", "options", "protocol", "services", "needs", "view"),
    [
        ("http", "", Protocol.TCP, "HTTP", 0, View.PACKET),
        ("ssl", 'content:"a";', Protocol.TCP, "TLS", 0, View.STREAM),
        ("dcerpc", "", Protocol.IP, "DCERPC SMB", 0, View.PACKET),
        ("dns", 'dns.query; content:"a";', Protocol.IP, "DNS", Fact.TO_SERVER, View.PROTOCOL),
        ("udp", "dns.opcode:4;", Protocol.UDP, "DNS", 0, View.PROTOCOL),
        ("ip", 'http.server; content:"a";', Protocol.TCP, "HTTP", Fact.TO_CLIENT, View.PROTOCOL),
        ("tcp", 'file.data; content:"a";', Protocol.TCP, "HTTP SMTP", 0, View.PROTOCOL),
        (
            "tcp",
            'flow:to_client; filename:"a";',
            Protocol.TCP,
            "HTTP",
            Fact.TO_CLIENT,
            View.PROTOCOL,
        ),
        ("tcp", 'content:"a"; tcp.hdr; content:"b";', Protocol.TCP, "", 0, View.PACKET),
    ],
)
def test_what_buffers_imply(parse, name, options, protocol, services, needs, view):
    rule = parse(options, f"alert {name} any any -> any any")
    assert (rule.protocol, rule.needs, rule.address_only) == (protocol, needs, False)
    assert rule.services == {Service[each] for each in services.split()}
    assert view in rule.views
    assert (rule.scope is Scope.STREAM) == (view is View.STREAM)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("tls", 'http.uri; content:"a";', "http.uri is not supported with tls"),
        ("smb", 'file.data; content:"a";', "file.data is not supported with smb"),
        ("udp", 'http.uri; content:"a";', "http is not carried by udp"),
        ("http", 'flow:to_client; http.uri; content:"a";', "conflicting directions"),
        ("http", 'urilen:3; http.stat_code; content:"a";', "conflicting directions"),
        ("smtp", 'flow:to_client; file.data; content:"a";', "conflicting directions"),
        ("http", 'dsize:5; http.uri; content:"a";', "tests of one packet"),
        ("http", 'tcp.hdr; content:"a"; http.uri; content:"a";', "tests of one packet"),
        ("http", 'http.uri; http.host; content:"a";', "http.uri has no test after it"),
        ("http", 'http.uri; content:"a"; http_header;', "already belongs to http.uri"),
        ("http", 'http.uri; content:"a"; pcre:"/a/H";', "http.uri is still selected"),
        ("http", 'pcre:"/a/UH";', "name different buffers"),
        ("http", 'content:"a"; http_uri; pcre:"/a/R"; endswith;', "needs a match before it"),
        ("http", 'http.host; content:"A";', "lower case"),
        ("http", 'http.uri; bsize:1; content:"ab";', "needs 2 bytes"),
        ("tcp", "bsize:1;", "needs a sticky buffer"),
        ("tcp", "dotprefix;", "needs a sticky buffer"),
        (
            "http",
            'http.uri; url_decode; http.host; content:"a";',
            "transform before it has no test",
        ),
        ("http", 'http.uri; url_decode; content:"a"; to_md5;', "must come before the tests"),
        ("http", 'http.uri; pcrexform:"("; content:"a";', "missing closing parenthesis"),
        ("tcp", 'base64_data; content:"a";', "needs a base64_decode"),
        ("tcp", "base64_decode;", "needs base64_data"),
        ("tcp", 'base64_decode; content:"a";', "undecoded bytes"),
        ("http", "http.uri; byte_extract:1,0,n; pkt_data; isdataat:n;", "evaluated later"),
        ("dns", 'dns.query; content:"a";' * 65, "at most 64 buffers"),
        ("dns", "dns.query;" + "to_md5;" * 17, "at most 16 transforms"),
        ("tls", "tls.version:2;", "expected one of 1.0"),
    ],
)
def test_refusals(refusal, name, options, cause):
    assert cause in refusal(options, f"alert {name} any any -> any any")

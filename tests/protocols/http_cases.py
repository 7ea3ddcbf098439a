"""HTTP dialogues, and exactly what their buffers hold."""

import gzip
import random
import zlib
from dataclasses import dataclass

from tests.support.connection import CLIENT, SERVER

BODY_LIMIT = 102_400
GET = b"GET / HTTP/1.1\r\n\r\n"
NEXT = b"GET /next HTTP/1.1\r\n\r\n"
TEXT = b"<html>Some text that is long enough to be worth compressing, worth compressing.</html>"
NOISE = random.Random(1).randbytes(3 * BODY_LIMIT)


@dataclass(frozen=True)
class Lost:
    """Bytes that the capture lacks."""

    payload: bytes


@dataclass(frozen=True)
class Check:
    sender: int
    options: str
    fires: bool = True


@dataclass(frozen=True)
class Case:
    name: str
    messages: list
    checks: list
    beyond_suricata: bool = False


def _exactly(keyword, value):
    return f'{keyword}; content:"|{value.hex(" ")}|"; startswith; endswith;'


def request_has(keyword, value):
    return Check(CLIENT, _exactly(keyword, value))


def response_has(keyword, value):
    return Check(SERVER, _exactly(keyword, value))


def never(check):
    return Check(check.sender, check.options, fires=False)


def talk(*payloads):
    """The client and the server take turns."""
    return [((CLIENT, SERVER)[turn % 2], payload) for turn, payload in enumerate(payloads)]


def counted(start, body, headers=b""):
    return b"%s\r\n%sContent-Length: %d\r\n\r\n%s" % (start, headers, len(body), body)


def ok(body=b"", headers=b""):
    return counted(b"HTTP/1.1 200 OK", body, headers)


def post(body, headers=b""):
    return counted(b"POST /up/../load?x HTTP/1.1", body, headers)


def chunks(body, size):
    pieces = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"


def _gzip(content):
    return gzip.compress(content, mtime=0)


def _raw_deflate(content):
    return zlib.compress(content, wbits=-15)


def _request(name, request, *pairs, **more):
    return Case(name, talk(request, ok()), [request_has(*pair) for pair in pairs], **more)


def _response(name, response, *pairs, **more):
    return Case(name, talk(GET, response), [response_has(*pair) for pair in pairs], **more)


def _uri(raw, normalised):
    request = b"GET %s HTTP/1.1\r\n\r\n" % raw
    return _request(f"uri {raw!r}", request, ("http.uri", normalised), ("http.uri.raw", raw))


def _encoded(name, coding, body, **more):
    response = ok(body, b"Content-Encoding: %s\r\n" % coding)
    return _response(name, response, ("file.data", TEXT), **more)


def _then_next(name, *payloads, **more):
    """The exchange that follows must be found, and be paired."""
    return Case(
        name,
        talk(*payloads, NEXT, counted(b"HTTP/1.1 201 Next", b"next")),
        [
            request_has("http.uri", b"/next"),
            response_has("http.stat_msg", b"Next"),
            response_has("file.data", b"next"),
            response_has("file.name", b"/next"),
        ],
        **more,
    )


_HEADERS = (
    b"Host: WWW.Example.com\r\nUser-Agent:  curl/8 \r\nAccept: */*\r\nCookie: a=1\r\n"
    b"Accept-Encoding: br\r\nAccept-Language: en\r\nReferer: /r\r\nConnection: close\r\n"
)
_TIDY = _HEADERS.replace(b" curl/8 ", b"curl/8")
_CHUNKED_OK = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
_CHUNKED_POST = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
_FORM_TYPE = b'Content-Type: multipart/form-data; boundary="edge"\r\n'
_FORM = (
    b'--edge\r\nContent-Disposition: form-data; name="field"\r\n\r\nvalue\r\n'
    b'--edge\r\nContent-Disposition: form-data; name="a"; filename="one;.php"\r\n\r\nfirst\r\n-\r\n'
    b"--edge\r\ncontent-disposition: form-data; filename=two\r\nA: b\r\n\r\nsecond\r\n--edge--\r\n"
)
_EXPECTING = b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 40\r\n\r\n"

_HEADS = [
    _request(
        "request buffers",
        b"GET /a?b HTTP/1.1\r\n" + _HEADERS + b"\r\n",
        ("http.method", b"GET"),
        ("http.protocol", b"HTTP/1.1"),
        ("http.request_line", b"GET /a?b HTTP/1.1"),
        ("http.start", b"GET /a?b HTTP/1.1\r\n" + _TIDY + b"\r\n"),
        ("http.header", _TIDY.replace(b"Cookie: a=1\r\n", b"")),
        ("http.header.raw", _HEADERS + b"\r\n"),
        ("http.request_header", b"User-Agent: curl/8"),
        ("http.host", b"www.example.com"),
        ("http.host.raw", b"WWW.Example.com"),
    ),
    _request(
        "single request headers",
        b"GET / HTTP/1.1\r\n" + _HEADERS + b"\r\n",
        ("http.user_agent", b"curl/8"),
        ("http.accept", b"*/*"),
        ("http.accept_enc", b"br"),
        ("http.accept_lang", b"en"),
        ("http.referer", b"/r"),
        ("http.cookie", b"a=1"),
        ("http.connection", b"close"),
    ),
    _response(
        "response buffers",
        counted(
            b"HTTP/1.0 302 Moved  away",
            b"x",
            b"Server: s\r\nSet-Cookie: a\r\nLocation: /l\r\nSet-Cookie: b\r\nContent-Type: t;c\r\n",
        ),
        ("http.response_line", b"HTTP/1.0 302 Moved  away"),
        ("http.protocol", b"HTTP/1.0"),
        ("http.stat_code", b"302"),
        ("http.stat_msg", b"Moved  away"),
        ("http.server", b"s"),
        ("http.location", b"/l"),
        ("http.cookie", b"a, b"),
        ("http.content_type", b"t;c"),
        ("http.content_len", b"1"),
        ("http.response_header", b"Set-Cookie: a, b"),
        (
            "http.header",
            b"Server: s\r\nLocation: /l\r\nContent-Type: t;c\r\nContent-Length: 1\r\n",
        ),
    ),
    _request(
        "bare LF, folds and repeats",
        b"GET / HTTP/1.1\nA : 1\n\t2\nno colon\nb:\na: 3\n\n",
        ("http.header", b"A: 1\t2, 3\r\n: no colon\r\nb: \r\n"),
        ("http.header_names", b"\r\nA\r\n\r\nb\r\n\r\n"),
    ),
    _response(
        "lone CR and indented header",
        b"HTTP/1.1 200 OK\rA: 1\rB: 2\r\n C: 3\r\nContent-Length: 0\r\n\r\n",
        ("http.header_names", b"\r\nA\r\nB\r\nC\r\nContent-Length\r\n\r\n"),
    ),
    _request("blank lines first", b"\r\n\n\r\n" + NEXT, ("http.uri", b"/next")),
    _request("many blank lines", b"\r\n" * 400 + NEXT, ("http.uri", b"/next")),
    _request("unknown method", b"FETCH /x HTTP/1.1\r\n\r\n", ("http.method", b"FETCH")),
    _request("method of digits", b"1-2 /x HTTP/1.1\r\n\r\n", ("http.method", b"1-2")),
    _request("tabs", b"get\t/x\tHTTP/1.1\r\n\r\n", ("http.uri", b"/x"), ("http.method", b"get")),
    _request("space in target", b"GET /a b HTTP/1.1\r\n\r\n", ("http.protocol", b"b HTTP/1.1")),
    _request(
        "no protocol", b"GET /x\r\nUser-Agent: old one\r\n\r\n", ("http.user_agent", b"old one")
    ),
    _request("host and port", b"GET / HTTP/1.1\r\nHost: a.b:81\r\n\r\n", ("http.host", b"a.b")),
    _request("IPv6 host", b"GET / HTTP/1.1\r\nHost: [::1]:81\r\n\r\n", ("http.host", b"[::1]")),
    _request(
        "host in capitals with a port",
        b"GET / HTTP/1.1\r\nHost: A.B:81\r\n\r\n",
        ("http.host", b"a.b"),
        beyond_suricata=True,
    ),
    _request(
        "host in the target",
        b"GET http://u:p@%41.B.:81/x HTTP/1.1\r\nHost: other\r\n\r\n",
        ("http.host", b"a.b"),
        ("http.host.raw", b"a.b"),
        ("http.uri", b"/x"),
    ),
    _uri(b"/A%2fb\\c//d/./e/../f", b"/A/b/c/d/f"),
    _uri(b"/%252e%zz%4?%41+%u0041//../#%41", b"/%2e%zz%4?A+%u0041//../#A"),
    _uri(b"/a/%c0%ae%c0%ae/%uff41%u0141%e4%b8%ad%ff", b"/aL??"),
    _uri(b"/../../a/b/..", b"/a"),
    Case(
        "HTTP/0.9",
        talk(b"GET /old\r\n", TEXT),
        [request_has("http.uri", b"/old"), response_has("file.data", TEXT)],
    ),
    Case(
        "unfinished head",
        talk(b"GET /x HTTP/1.1\r\nUser-Agent: cut\r\nA"),
        [request_has("http.user_agent", b"cut")],
    ),
    Case(
        "response without a request",
        [(SERVER, ok(TEXT))],
        [response_has("http.stat_code", b"200"), response_has("file.data", TEXT)],
    ),
]

_BODIES = [
    _request(
        "posted body",
        post(TEXT),
        ("http.request_body", TEXT),
        ("file.data", TEXT),
        ("file.name", b"/load"),
    ),
    _request("gzip request", post(_gzip(TEXT), b"Content-Encoding: gzip\r\n"), ("file.data", TEXT)),
    _request(
        "body without a length", b"POST / HTTP/1.0\r\n\r\na=1&b\r\n", ("file.data", b"a=1&b\r\n")
    ),
    _request(
        "a coding that is not chunked",
        post(b"ff\r\n", b"Transfer-Encoding: unchunked\r\n") + NEXT,
        ("http.uri", b"/next"),
        beyond_suricata=True,
    ),
    Case(
        "raw bytes that leave the window before the body ends",
        [
            *talk(GET, b"HTTP/1.1 200 OK\r\nContent-Length: 8009\r\n\r\nevil body"),
            *[(SERVER, b"x" * 1000)] * 8,
        ],
        [Check(SERVER, 'content:"|0d 0a|ev"; file.data; content:"evil body"; fast_pattern;')],
    ),
    Case(
        "a word beyond the length, overtaken by the answer",
        talk(b"POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\nword", ok(b"fine")),
        [request_has("http.request_body", b"word")],
    ),
    _request(
        "chunk extensions and trailers",
        _CHUNKED_POST + b"2;a=b\r\nab\r\n 01\nc\n0\r\nUser-Agent: late\r\n\r\n",
        ("http.request_body", b"abc"),
        ("http.header", b"Transfer-Encoding: chunked\r\nUser-Agent: late\r\n"),
    ),
    Case(
        "uploads",
        talk(post(_FORM, _FORM_TYPE), ok()),
        [
            request_has("http.request_body", _FORM),
            request_has("file.name", b"one;.php"),
            request_has("file.data", b"first\r\n-"),
            request_has("file.name", b"two"),
            request_has("file.data", b"second"),
            never(request_has("file.data", b"value")),
        ],
    ),
    _response(
        "download",
        ok(TEXT, b'Content-Disposition: attachment; filename="a b.exe"\r\n'),
        ("file.name", b"a b.exe"),
        ("http.response_body", TEXT),
    ),
    _response("body until the close", b"HTTP/1.0 200 OK\r\n\r\n" + TEXT, ("file.data", TEXT)),
    _response("not chunked after all", _CHUNKED_OK + b"\r\n" + TEXT, ("file.data", TEXT)),
    _response(
        "chunks overrule a length",
        _CHUNKED_OK
        + b"Content-Length: 2\r\nContent-Encoding: gzip\r\n\r\n"
        + chunks(_gzip(TEXT), 7),
        ("file.data", TEXT),
    ),
    _response(
        "odd lengths",
        b"HTTP/1.1 200 OK\r\nContent-Length: +04 x\r\nContent-Length: 1\r\n\r\nbody" + ok(),
        ("file.data", b"body"),
        ("http.content_len", b"+04 x"),
    ),
    _response("more than the length", ok(b"some") + b" more\n", ("file.data", b"some more\n")),
    _encoded("gzip", b"gzip", _gzip(TEXT)),
    _encoded("wrong checksum", b"x-gzip", _gzip(TEXT)[:-8] + bytes(8)),
    _encoded("raw deflate", b"deflate", _raw_deflate(TEXT)),
    _encoded("wrapped deflate", b"deflate", zlib.compress(TEXT)),
    _encoded("deflate called gzip", b"GZIP", _raw_deflate(TEXT)),
    _encoded("two layers", b"deflate, gzip", _gzip(_raw_deflate(TEXT))),
    _encoded("not compressed", b"gzip", TEXT),
    _encoded("compressed only once", b"gzip, gzip", _gzip(TEXT)),
    _encoded("two members", b"gzip", _gzip(TEXT[:9]) + _gzip(TEXT[9:]), beyond_suricata=True),
    *(
        Case(
            f"the limit of a {name} body",
            talk(GET, ok(encode(bytes(BODY_LIMIT - 6) + b"insideoutside" + bytes(9000)), header)),
            [
                Check(SERVER, 'file.data; content:"inside";'),
                never(Check(SERVER, 'file.data; content:"outside";')),
            ],
        )
        for name, encode, header in [
            ("plain", bytes, b""),
            ("gzip", _gzip, b"Content-Encoding: gzip\r\n"),
        ]
    ),
]

_SEQUENCES = [
    Case(
        "pipeline",
        talk(
            b"HEAD /1 HTTP/1.1\r\n\r\n" + post(NEXT) + b"GET /3 HTTP/1.1\r\n\r\n",
            ok(b"none")[:-4] + ok(b"two") + ok(b"three"),
        ),
        [
            request_has("http.uri", b"/3"),
            never(request_has("http.uri", b"/next")),
            Check(SERVER, 'file.name; content:"/3"; file.data; content:"three";'),
        ],
    ),
    _then_next("204", GET, b"HTTP/1.1 204 None\r\n\r\n"),
    _then_next(
        "304", GET, b"HTTP/1.1 304 Same\r\nContent-Length: 30\r\n\r\n", beyond_suricata=True
    ),
    _then_next("100", _EXPECTING, b"HTTP/1.1 100 Continue\r\n\r\n", b"x" * 40, ok()),
    _then_next("103", GET, b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\n" + ok(), beyond_suricata=True),
    _then_next("body refused", _EXPECTING, counted(b"HTTP/1.1 417 No", b"")),
    _then_next("early response", post(TEXT)[:-9], ok(), TEXT[-9:], b""),
    _then_next("long bodies", post(NOISE), ok(NOISE)),
    _then_next("long chunks", GET, _CHUNKED_OK + b"\r\n" + chunks(NOISE, 70_000)),
    _then_next(
        "bomb", GET, ok(_gzip(_gzip(bytes(20_000_000))), b"Content-Encoding: gzip,gzip\r\n")
    ),
    _then_next(
        "CONNECT refused", b"CONNECT a:1 HTTP/1.1\r\n\r\n", counted(b"HTTP/1.1 407 Who", b"")
    ),
    _then_next("CONNECT", b"CONNECT a:80 HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 Go\r\n\r\n"),
    Case(
        "HTTP/2",
        talk(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
        [never(request_has("http.method", b"PRI"))],
    ),
    Case(
        "WebSocket",
        talk(GET, b"HTTP/1.1 101 Yes\r\nUpgrade: websocket\r\n\r\n", NEXT),
        [response_has("http.stat_code", b"101"), never(request_has("http.uri", b"/next"))],
    ),
]

_LIMITS = [
    _request(
        name,
        b"POST / HTTP/1.1\r\nContent-Length: 4\r\n" + padding + b"User-Agent: last\r\n\r\nbody",
        ("http.user_agent", b"last"),
        ("http.request_body", b"body"),
        beyond_suricata=True,
    )
    for name, padding in [
        ("a huge header", b"A: " + b"a" * 150_000 + b"\r\n"),
        ("a flood of headers", b"".join(b"H%d: v\r\n" % number for number in range(15_000))),
    ]
] + [_then_next("a long pipeline", GET * 600, ok() * 600, beyond_suricata=True)]

CASES = _HEADS + _BODIES + _SEQUENCES + _LIMITS

LOSSES = [
    Case(
        "body of a lost head",
        [*talk(GET, ok(), GET, Lost(ok(TEXT)[: -len(TEXT)])), (SERVER, TEXT)],
        [response_has("file.data", TEXT)],
    ),
    Case(
        "loss in a body",
        [
            *talk(GET, ok(b"one two three")[:-9]),
            (SERVER, Lost(b"two ")),
            (SERVER, b"three"),
            *talk(NEXT, ok(b"next")),
        ],
        [response_has("file.data", b"one three"), response_has("file.data", b"next")],
    ),
    Case(
        "loss of a head",
        [
            *talk(GET, ok(), Lost(post(TEXT)[:-9]), Lost(ok(TEXT)[:-9])),
            *talk(TEXT[-9:] + NEXT, TEXT[-9:] + ok(b"next")),
        ],
        [request_has("http.request_line", NEXT.strip()), response_has("file.data", b"next")],
    ),
]

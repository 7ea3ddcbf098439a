"""Weir and Suricata normalise random, odd messages alike.

The rules spell out bits of a buffer's digest, so equal alerts mean equal buffers. The server's
port chooses the buffer, since Suricata raises only so many alerts for a packet.
"""

import random

from tests.protocols.http_cases import GET, ok, talk
from tests.protocols.http_flows import connection_number, converse
from tests.support.engines import flows_and_sids, run_suricata, run_weir
from tests.support.pcap import write_packets

DIGEST_BITS = 12
FIRST_PORT = 7000

URI_PIECES = [
    *rb"/ / / // \ . .. /. /.. ../ ./ a B ? # + & : @ [ ] % %2 %2e %2F %5c %25 %00 %20 %3f".split(),
    *b"%zz %u %u00 %u002e %U2215 %uFF0F %u4e2d %c0%af %c0 %ae %e0%80%ae %ef%bc%8f".split(),
    *b"%ed%a0%80 %f0%80%80%af %f4%90 \xc4\x81 \xff \xe2\x88 \0".split(),
]
URI_STARTS = [
    b"/",
    b"/",
    b"/",
    b"",
    b"http://",
    b"http://Ho%53t.",
    b"x://u:p@h:80",
    b"http://[::A]",
]
NAMES = [b"A", b"a", b"B ", b"", b"Cookie", b"Set-Cookie", b"User-Agent", b"user-agent\t", b"x\0y"]
VALUES = [b"", b" ", b"\t", b"v", b"W", b"a b", b":", b",", b"\xe9"]
HOST_PIECES = [b"a", b"b.", b".", b":", b"80", b" ", b"[", b"]", b"%41", b"@"]


def some(chooser, pieces, most):
    return b"".join(chooser.choices(pieces, k=chooser.randint(0, most)))


def odd_target(chooser):
    uri = chooser.choice(URI_STARTS) + some(chooser, URI_PIECES, 9)
    return talk(b"GET %s HTTP/1.1\r\nHost: h\r\n\r\n" % uri, ok())


def wide_characters(chooser):
    """Most of the code points that have a best fit lie in these blocks."""
    block = chooser.choice([1, 1, 2, 3, 4, 5, 6, 0x20, 0x21, 0x22, 0x23, 0x25, 0x27, 0x30, 0xFF])
    uri = b"".join(b"%%u%02x%02x" % (block, low) for low in chooser.sample(range(256), 128))
    return talk(b"GET /%s HTTP/1.1\r\n\r\n" % uri, ok())


def odd_line(chooser):
    words = some(chooser, [b" ", b" ", b"\t", b"\v", b"/a", b"b", b"HTTP/1.1"], 6)
    return talk(b"GET /%s\r\nHost: some.where.example\r\n\r\n" % words, ok())


def odd_host(chooser):
    return talk(b"GET / HTTP/1.1\r\nHost: %s\r\n\r\n" % some(chooser, HOST_PIECES, 5), ok())


def odd_headers(chooser):
    lines = []
    for _ in range(chooser.randint(1, 6)):
        start = chooser.choice([chooser.choice(NAMES) + b":"] * 4 + [b" c", b"\td", b"bare"])
        lines.append(start + some(chooser, VALUES, 3) + chooser.choice([b"\r\n", b"\r\n", b"\n"]))
    return b"".join(lines)


def odd_request(chooser):
    return talk(b"GET / HTTP/1.1\r\n%s\r\n" % odd_headers(chooser), ok())


def odd_response(chooser):
    return talk(GET, ok(b"", odd_headers(chooser)))


TRIALS = [
    ("to_server", "http.uri", odd_target, 800),
    ("to_server", "http.uri", wide_characters, 60),
    ("to_server", "http.uri.raw", odd_line, 100),
    ("to_server", "http.protocol", odd_line, 100),
    ("to_server", "http.host", odd_target, 200),
    ("to_server", "http.host", odd_host, 150),
    ("to_server", "http.host.raw", odd_target, 100),
    ("to_server", "http.header", odd_request, 200),
    ("to_server", "http.header.raw", odd_request, 50),
    ("to_server", "http.header_names", odd_request, 100),
    ("to_server", "http.start", odd_request, 100),
    ("to_server", "http.user_agent", odd_request, 100),
    ("to_client", "http.header", odd_response, 200),
    ("to_client", "http.cookie", odd_response, 100),
]


def test_buffers_equal_suricatas(shared, tmp_path):
    chooser = random.Random(1)
    rules, packets, inputs = [], [], {}
    for port, (flow, keyword, make, count) in enumerate(TRIALS, FIRST_PORT):
        ends = f"any any -> any {port}" if flow == "to_server" else f"any {port} -> any any"
        for bit in range(DIGEST_BITS):
            test = f"{keyword}; to_md5; byte_test:1,&,1,{bit};"
            rules.append(f"alert http {ends} (flow:{flow}; {test} sid:{port * 100 + bit};)\n")
        for number in range(count):
            connection, messages = connection_number(number, port), make(chooser)
            inputs[connection.flow] = keyword, messages[flow == "to_client"][1]
            packets += converse(connection, messages)
    (tmp_path / "bits.rules").write_text("".join(rules))
    files = tmp_path / "bits.rules", write_packets(tmp_path / "odd.pcap", packets)

    expected = flows_and_sids(run_suricata(shared, *files, tmp_path / "suricata"))
    found = flows_and_sids(run_weir(*files, tmp_path / "weir"))
    assert len({flow for flow, _ in expected}) > len(inputs) * 0.8
    assert sorted({inputs[flow] for flow, _ in expected ^ found}) == []

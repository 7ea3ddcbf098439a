"""Openings that could mislead detection. With --ips the attack after each must be dropped."""

import pytest

from tests.protocols.exchanges import client, counted, server
from tests.support.connection import CLIENT, Connection
from tests.support.engines import compile_rules, run_weir
from tests.support.frames import RST, UDP
from tests.support.pcap import read_pcap, write_packets

RULES = """
drop http any any -> any any (flow:established,to_server; http.uri; content:"/evil"; sid:1;)
drop http any any -> any any (flow:established,to_client; file.data; content:"evil"; sid:2;)
drop dns any any -> any any (dns.query; content:"evil.example"; sid:3;)
"""
SEGMENT = 1400
LONG_BODY = b"x y\1" * 3000
ATTACK = client(b"GET /evil HTTP/1.1\r\n\r\n")


def response(body):
    return server(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body), body)


def query(identifier, size=128, flags=b"\1\0"):
    """Padded to that size by an EDNS option."""
    start = identifier + flags + b"\0\1\0\0\0\0\0\1\4evil\7example\0\0\1\0\1\0\0\x29\x10\0\0\0\0\0"
    return start + counted(2, b"\0\x0c", counted(2, bytes(size - len(start) - 6)))


def stream(*messages, port=80, segment=SEGMENT):
    pieces = [
        (sender, data[start : start + segment])
        for sender, data in messages
        for start in range(0, len(data), segment)
    ]
    return Connection(ports=(40000, port)).dialogue(*pieces)[:-1]


def midstream(*messages):
    return stream(*messages)[3:]


def datagrams(*payloads, port=40000):
    connection = Connection(ports=(port, 53), headers={"protocol": UDP})
    return [connection.packet(CLIENT, payload=payload) for payload in payloads]


CASES = {
    "a request after a long download": midstream(server(LONG_BODY), ATTACK),
    "a file after a long download": midstream(
        server(LONG_BODY), client(b"GET / HTTP/1.1\r\n\r\n"), response(b"evil")
    ),
    "a request after a long upload": midstream(client(LONG_BODY), response(b"ok"), ATTACK),
    "CONNECT answered with a long page": stream(
        client(b"CONNECT a:80 HTTP/1.1\r\n\r\n"), response(LONG_BODY), ATTACK
    ),
    "a query id that spells DCERPC": datagrams(query(b"\4\0")),
    "a query length that spells DCERPC": stream(client(counted(2, query(b"\0\3", 0x500))), port=53),
    "a query length that spells TLS, in small pieces": stream(
        client(counted(2, query(b"\1\3", 0x1603))), port=53, segment=3
    ),
    "a response first, from port 53": datagrams(
        query(b"id", flags=b"\x81\x80"), query(b"id"), port=53
    ),
    "a request after the end of an upload": midstream(client(b"x y z"), response(b"ok"), ATTACK),
    "a request after the end of a binary upload": midstream(
        client(b"\1\2" * 500), response(b"ok"), ATTACK
    ),
    "a request after the last lines of an upload": midstream(
        client(b"a=1\r\nb=2\r\n" * 300), response(b"ok"), ATTACK
    ),
    "a request straight after an upload": midstream(client(b"a=1&b=2"), ATTACK),
    "a file after the end of a download": midstream(
        server(b"<p>end"), client(b"GET / HTTP/1.1\r\n\r\n"), response(b"evil")
    ),
    **{
        f"{word!r} and the server's answer": stream(client(word), response(b"no"), ATTACK)
        for word in (b"SSH-2.0-x\r\n\r\n", b"USER x\r\n\r\n", b"QUIT\r\n\r\n", b"HTTP/1.1\r\n\r\n")
    },
    **{
        f"{word!r} as the method": stream(client(word), client(b" /evil HTTP/1.1\r\n"))
        for word in (b"SSH-", b"USER ", b"QUIT", b"HTTP/", b"G(T", b"A" * 40)
    },
    **{
        f"{line!r} before the request": stream(client(line), ATTACK)
        for line in (b"QUIT\r\n", b"PROXY TCP4 10.0.0.1 10.0.0.2 1 2\r\n", b"HTTP/1.1 200\r\n\r\n")
    },
    **{
        f"the byte {byte:#x} before the method": stream(
            client(bytes([byte]) + b"GET /evil HTTP/1.1\r\n")
        )
        for byte in (0x1C, 0x28, 0x85, 0xA0)
    },
    "a binary line before the request": stream(client(b"\xff\x01\r\n"), ATTACK),
    "SSH- with more than is kept": stream(
        client(b"SSH-\r\n", b"a: b\r\n" * 3000, b"\r\n"), response(b"no"), ATTACK
    ),
    "SSH- and an answer in pieces": stream(client(b"SSH-\r\n\r\n"), response(b"evil"), segment=2),
    "an odd method without a version": stream(client(b"XYZ /evil\r\n")),
    "HTTP on port 53": stream(ATTACK, port=53),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detection")
    (folder / "test.rules").write_text(RULES)
    compile_rules(folder / "test.rules", folder / "test.bundle")
    return folder / "test.bundle"


@pytest.mark.parametrize("name", CASES)
def test_only_the_packet_that_completes_the_attack_is_dropped(name, bundle, tmp_path):
    packets, output = CASES[name], tmp_path / "out.pcap"
    capture = write_packets(tmp_path / "in.pcap", packets)

    alerts = run_weir(bundle, capture, tmp_path, "--ips", "-w", output)

    assert [alert.time for alert in alerts] == [len(packets) - 1]
    assert [time for time, _ in read_pcap(output)] == list(range(len(packets) - 1))


def sids(tmp_path, rules, packets, *options):
    path = tmp_path / "test.rules"
    path.write_text(rules)
    capture = write_packets(tmp_path / "in.pcap", packets)
    return [(alert.sid, alert.time) for alert in run_weir(path, capture, tmp_path, *options)]


SSH_RULES = RULES + 'drop ssh any any -> any any (ssh.software; content:"evil"; sid:4;)\n'


@pytest.mark.parametrize("options", [(), ("--ips",)])
def test_the_server_settles_what_the_client_left_in_doubt(options, tmp_path):
    as_http = stream(client(b"SSH- /evil\r\n\r\n"), response(b"ok"))
    as_ssh = stream(
        client(b"GET/ / HTTP/1.1\r\nSSH-2.0-evil\r\n"), server(b"SSH-2.0-OpenSSH_9\r\n")
    )
    plain_ssh = stream(client(b"SSH-2.0-evil\r\n"))

    assert sids(tmp_path, SSH_RULES, as_http, *options) == [(1, 3 if options else 5)]
    assert sids(tmp_path, SSH_RULES, as_ssh, *options) == [(4, 5)]
    assert sids(tmp_path, SSH_RULES, plain_ssh, *options) == [(4, 3)]


def test_a_reset_ends_a_message_once(tmp_path):
    connection, line = Connection(ports=(40000, 80)), b"GET /evil"
    reset = connection.packet(CLIENT, len(line), flags=RST)
    packets = [*connection.dialogue(client(line)), reset, reset]

    assert sids(tmp_path, RULES, packets) == [(1, 5)]


def test_a_forged_reset_hides_nothing(tmp_path):
    connection = Connection(ports=(40000, 80))
    packets = connection.dialogue(client(b"GET /ev"), client(b"il HTTP/1.1\r\n"))[:-1]
    packets.insert(-1, connection.packet(CLIENT, len(b"GET /ev"), flags=RST))

    assert sids(tmp_path, RULES, packets, "--ips") == [(1, 6)]


def test_a_denied_alert_rule_stops_the_same_packet_as_a_drop_rule(tmp_path):
    rule = 'alert http any any -> any any (http.request_body; content:"evil"; sid:1;)'
    policy, output = tmp_path / "policy.yaml", tmp_path / "out.pcap"
    policy.write_text("policy:\n  - match: {sid: 1}\n    action: deny\n")
    head = b"POST / HTTP/1.1\r\nContent-Length: 99\r\n\r\n"
    packets = stream(client(head, b"ev"), client(b"il"))

    assert sids(tmp_path, rule, packets, "--ips", "--policy", policy, "-w", output) == [(1, 5)]
    assert [time for time, _ in read_pcap(output)] == list(range(5))

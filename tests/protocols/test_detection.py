"""Openings that could mislead detection. With --ips the attack after each must be dropped."""

import pytest

from tests.protocols.exchanges import client, counted, server
from tests.support.connection import CLIENT, Connection
from tests.support.engines import run_weir
from tests.support.frames import UDP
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
    "HTTP on port 53": stream(ATTACK, port=53),
}


@pytest.mark.parametrize("name", CASES)
def test_only_the_packet_that_completes_the_attack_is_dropped(name, tmp_path):
    packets, rules, output = CASES[name], tmp_path / "test.rules", tmp_path / "out.pcap"
    rules.write_text(RULES)
    capture = write_packets(tmp_path / "in.pcap", packets)

    alerts = run_weir(rules, capture, tmp_path, "--ips", "-w", output)

    assert [alert.time for alert in alerts] == [len(packets) - 1]
    assert [time for time, _ in read_pcap(output)] == list(range(len(packets) - 1))

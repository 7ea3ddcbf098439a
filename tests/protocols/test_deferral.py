"""On a tap the NIC keeps an opening that no parser accepts until the peer speaks.

`--no-prefilter` sends the host every packet as it comes, so it must give the same alerts.
"""

import json
import random

import pytest

from tests.protocols.exchanges import client, server
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import compile_rules, run_weir
from tests.support.pcap import write_packets

PROTOCOLS = ("failed", "http", "tls", "ssh", "smtp", "ftp", "smb", "dcerpc", "dns")
FIELD_RULES = """
alert http any any -> any any (http.uri; content:"/evil"; sid:1;)
alert http any any -> any any (file.data; content:"evil"; sid:2;)
alert ssh any any -> any any (ssh.software; content:"evil"; sid:3;)
alert tcp any any -> any any (content:"quartz-vixen"; sid:4;)
"""
NAMING_RULES = "".join(
    f'alert tcp any any -> any any (app-layer-protocol:{name}; content:"mark"; sid:{sid};)\n'
    for sid, name in enumerate(PROTOCOLS, 10)
)
JUNK = b"\xff\x01junk"
REQUEST = b"GET /evil HTTP/1.1\r\n\r\n"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nevil"
OPENINGS = [
    *(REQUEST, RESPONSE, b"\r\n\r\n" + REQUEST, b" GET /", b"X /evil HTTP/1.0\r\n\r\n"),
    *(b"OPTIONS /evil", b"PROPPATCH /evil", b"\0\0" + RESPONSE, b"\0\1\2\3\xfdSMB"),
    *(b"SSH-2.0-evil\r\n", b"EHLO a\r\n", b"USER a\r\n", b"220 (ftp)\r\n"),
    *(b"\x16\3\1\0\x40\1", b"\x15\3\3\0\2\2\x28", b"\x80\x2e\1\3\1", b"\xc0\x2e\1\3\1"),
    *(b"\0\0\0\x40\xffSMB", b"\x81\0\0\0\0\0\0\x40\xfeSMB", b"\5\0\x0b\3\x10\0\0\0" + bytes(8)),
    b"\0\x11id\1\0\0\1\0\0\0\0\0\0\0\0\1\0\1",
    b"\1\x11id\1\0\0\1\0\0\0\0\0\0\0\0\1\0\1",
    JUNK,
]


@pytest.fixture(scope="module", params=["", NAMING_RULES], ids=["fields", "every protocol"])
def bundle(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deferral")
    (folder / "test.rules").write_text(FIELD_RULES + request.param)
    compile_rules(folder / "test.rules", folder / "test.bundle")
    return folder / "test.bundle"


def run(bundle, folder, packets, *options):
    """Returns the alerts, and how many frames the host got."""
    run_weir(bundle, write_packets(folder / "in.pcap", packets), folder, *options)
    events = map(json.loads, (folder / "eve.json").read_text().splitlines())
    alerts = [(it["timestamp"], it["alert"]["signature_id"], it.get("app_proto")) for it in events]
    return alerts, json.loads((folder / "stats.json").read_text())["host_packets"]


def greeting(size):
    """Begins like a request, so that HTTP's rules alone have it handed over."""
    text = b"A(" + b"x" * (size - 4) + b"\r\n"
    return [server(text[start : start + 1000]) for start in range(0, size, 1000)]


def test_a_side_that_no_parser_accepts_costs_the_host_nothing(bundle, tmp_path):
    assert run(bundle, tmp_path, Connection().dialogue(*greeting(8192))) == ([], 0)


@pytest.mark.parametrize("size", [10, 3000, 8000])
def test_the_parser_gets_the_whole_opening_once_the_peer_shows_a_protocol(size, bundle, tmp_path):
    first, *rest = greeting(size)
    messages = server(first[1][:4] + b"\r\nSSH-2.0-evil\r\n"), *rest, client(b"SSH-2.0-good\r\n")

    alerts, _ = run(bundle, tmp_path, Connection().dialogue(*messages))

    assert [(sid, protocol) for _, sid, protocol in alerts] == [(3, "ssh")]


def test_a_side_that_lost_its_opening_to_a_flood_still_shows_what_it_says_next(bundle, tmp_path):
    blocks = 1024
    flows = [Connection(ports=(20000 + number, 80)) for number in range(blocks + 100)]
    packets = [packet for flow in flows for packet in flow.dialogue(client(b"A("))]
    packets += [flow.packet(CLIENT, 2, REQUEST) for flow in flows]

    alerts, _ = run(bundle, tmp_path, packets, "--store-mib", "1")

    assert sum(sid == 1 for _, sid, _ in alerts) >= len(flows) - blocks


def test_an_opening_outlasts_a_gap_that_no_bytes_in_order_follow(bundle, tmp_path):
    flow, opening = Connection(), b"A(" + REQUEST
    after_the_gap = len(opening) + 10
    packets = [
        *flow.dialogue(client(opening)),
        flow.packet(SERVER, acknowledged=after_the_gap),
        flow.packet(CLIENT, after_the_gap + 10, b"early"),
        flow.packet(SERVER, 0, RESPONSE, after_the_gap),
    ]

    alerts, _ = run(bundle, tmp_path, packets)

    assert 1 in {sid for _, sid, _ in alerts}
    assert alerts == run(bundle, tmp_path, packets, "--no-prefilter")[0]


def test_a_response_behind_any_byte_alerts_though_no_peer_speaks(bundle, tmp_path):
    flows = [Connection(ports=(20000 + byte, 80)) for byte in range(256)]
    packets = [
        packet
        for byte, flow in enumerate(flows)
        for packet in flow.dialogue(server(bytes([byte]) + RESPONSE))
    ]

    alerts, _ = run(bundle, tmp_path, packets)

    assert sum(sid == 2 for _, sid, _ in alerts) >= len(b" \t\r\n")
    assert alerts == run(bundle, tmp_path, packets, "--no-prefilter")[0]


def random_flow(rng, number):
    def opening():
        text = bytearray(rng.choice(OPENINGS))
        for _ in range(rng.randrange(3)):
            at = rng.randrange(9)
            byte = rng.choice([*b" \r\0aS2(\x81", rng.randrange(256)])
            text[at : at + rng.randrange(2)] = [byte]
        return bytes(text)

    def piece():
        filler = b"." * rng.choice([3, 1400, 4000])
        return rng.choice([b"mark", b"mark", b"\r\n" + opening(), b"quartz-vixen", filler, filler])

    messages = []
    for sender in rng.sample([client, server], 2):
        text = opening()
        cut = rng.choice([1, 2, 4, 7, len(text)])
        pieces = [text[:cut], text[cut:], *(piece() for _ in range(rng.randrange(6)))]
        messages += [sender(each) for each in pieces if each]
    messages += [client(b"mark"), server(b"mark")]
    port = rng.choice([53, 443, 80, 80, 80, 80])
    packets = Connection(ports=(20000 + number, port)).dialogue(*messages)

    at = rng.randrange(3, len(packets) - 2)
    match rng.randrange(8):
        case 0:
            del packets[at]
        case 1:
            packets[at], packets[at + 2] = packets[at + 2], packets[at]
        case 2:
            del packets[:3]
    return packets


def test_random_openings_alert_as_if_the_host_saw_every_packet(bundle, tmp_path):
    rng = random.Random(0)
    packets = [packet for number in range(1500) for packet in random_flow(rng, number)]

    alerts, _ = run(bundle, tmp_path, packets, "--midstream")

    assert {1, 2, 3, 4} <= {sid for _, sid, _ in alerts}
    assert alerts == run(bundle, tmp_path, packets, "--midstream", "--no-prefilter")[0]

"""The HTTP parser, from a capture to alerts."""

import gzip
import random

import pytest

from tests.protocols.http_cases import (
    CASES,
    GET,
    LOSSES,
    NEXT,
    NOISE,
    TEXT,
    Lost,
    counted,
    ok,
    post,
    talk,
)
from tests.protocols.http_flows import connection_number, converse
from tests.support.connection import CLIENT, SERVER
from tests.support.engines import read_stats, run_suricata, run_weir
from tests.support.frames import ACK, FIN
from tests.support.pcap import write_packets

SIDS_PER_CASE = 100


def write_inputs(folder, cases, chooser=None):
    rules, packets = [], []
    for number, case in enumerate(cases):
        connection = connection_number(number)
        packets += converse(connection, case.messages, chooser)
        client = f"{connection.addresses[CLIENT]} any"
        for index, check in enumerate(case.checks):
            ends = f"{client} -> any any" if check.sender == CLIENT else f"any any -> {client}"
            flow = "to_server" if check.sender == CLIENT else "to_client"
            sid = (number + 1) * SIDS_PER_CASE + index
            rules.append(f"alert http {ends} (flow:{flow}; {check.options} sid:{sid};)\n")
    (folder / "http.rules").write_text("".join(rules))
    return folder / "http.rules", write_packets(folder / "http.pcap", packets), folder / "logs"


def failures(cases, alerts):
    fired = {alert.sid for alert in alerts}
    return [
        f"{case.name}: {check.options[:60]}"
        for number, case in enumerate(cases)
        for index, check in enumerate(case.checks)
        if check.fires != ((number + 1) * SIDS_PER_CASE + index in fired)
    ]


@pytest.mark.parametrize(
    ("is_cut", "flags"),
    [(False, []), (True, []), (True, ["--ips"]), (True, ["--no-prefilter"])],
    ids=["whole", "cut", "cut inline", "cut without the prefilter"],
)
def test_buffers_hold_what_they_should(tmp_path, is_cut, flags):
    inputs = write_inputs(tmp_path, CASES, random.Random(1) if is_cut else None)
    assert failures(CASES, run_weir(*inputs, *flags)) == []


def test_suricata_agrees_with_the_cases(shared, tmp_path):
    cases = [case for case in CASES if not case.beyond_suricata]
    assert failures(cases, run_suricata(shared, *write_inputs(tmp_path, cases))) == []


def test_parsing_goes_on_after_a_loss(tmp_path):
    assert failures(LOSSES, run_weir(*write_inputs(tmp_path, LOSSES))) == []


def write_one_flow(folder, options, messages):
    (folder / "one.rules").write_text(f"alert http any any -> any any ({options} sid:1;)\n")
    capture = write_packets(folder / "one.pcap", converse(connection_number(0), messages))
    return folder / "one.rules", capture, folder / "logs"


@pytest.mark.parametrize(
    ("options", "most_bytes"),
    [('http.uri; content:"/next";', 10_000), ('file.data; content:"next";', 150_000)],
    ids=["unwanted", "past the limit"],
)
def test_the_host_does_not_get_a_body_that_no_rule_reads(tmp_path, options, most_bytes):
    inputs = write_one_flow(tmp_path, options, talk(GET, ok(NOISE), NEXT, ok(b"next")))
    assert len(run_weir(*inputs)) == 1
    assert read_stats(tmp_path / "logs")["host_bytes"] < most_bytes


@pytest.mark.parametrize("engine", ["weir", "suricata"])
def test_an_alert_describes_its_exchange(request, tmp_path, engine):
    question = (
        b"GET /a%20b HTTP/1.1\r\nHost: example.com:81\r\nUser-Agent: u\r\nReferer: /r\r\n"
        b"X-Forwarded-For: 10.1.1.1\r\n\r\n"
    )
    headers = b"Content-Type: a/b; c\r\nLocation: /l\r\nContent-Range: bytes 0-3/4\r\n"
    messages = talk(question, counted(b"HTTP/1.1 302 Found", b"body", headers))
    inputs = write_one_flow(tmp_path, 'file.data; content:"body";', messages)
    if engine == "weir":
        (alert,) = run_weir(*inputs)
    else:
        with_metadata = ["--set", "outputs.0.eve-log.types.0.alert.metadata=yes"]
        (alert,) = run_suricata(request.getfixturevalue("shared"), *inputs, *with_metadata)
    assert alert.record["http"] == {
        "hostname": "example.com",
        "http_port": 81,
        "url": "/a%20b",
        "http_user_agent": "u",
        "xff": "10.1.1.1",
        "http_content_type": "a/b",
        "content_range": {"raw": "bytes 0-3/4", "start": 0, "end": 3, "size": 4},
        "http_refer": "/r",
        "http_method": "GET",
        "protocol": "HTTP/1.1",
        "status": 302,
        "redirect": "/l",
        "length": 4,
    }


def test_a_flow_first_seen_at_its_response_is_turned_round(tmp_path):
    connection = connection_number(0)
    packets = [connection.packet(SERVER, 0, ok()), connection.packet(CLIENT, 0, NEXT, len(ok()))]
    rules, _, logs = write_one_flow(tmp_path, 'flow:to_server; http.uri; content:"/next";', [])
    capture = write_packets(tmp_path / "midstream.pcap", packets)
    assert len(run_weir(rules, capture, logs, "--midstream")) == 1


def test_a_forged_fin_does_not_end_a_message(tmp_path):
    connection, sent = connection_number(0), 0
    message = post(gzip.compress(TEXT), b"Content-Encoding: gzip\r\n")
    packets = connection.handshake()
    for piece in message[:40], message[40:-30], message[-30:]:
        packets.append(connection.packet(CLIENT, sent, piece))
        sent += len(piece)
        packets.append(connection.packet(CLIENT, sent, flags=FIN | ACK))
    rules, _, logs = write_one_flow(tmp_path, 'http.request_body; content:"</html>";', [])
    assert len(run_weir(rules, write_packets(tmp_path / "fin.pcap", packets), logs)) == 1


def mutated(chooser, payload):
    payload = bytearray(payload)
    for _ in range(chooser.randrange(4)):
        at = chooser.randrange(len(payload) + 1)
        source = chooser.randrange(len(payload) + 1)
        payload[at : at + chooser.choice([0, 1, 1, 8])] = chooser.choice(
            [b"", b"\r", b"\n", b"\0", b" ", b":", b'"', b"%", b"f" * 17, payload[source:][:30]]
        )
    return Lost(bytes(payload)) if chooser.random() < 0.05 else bytes(payload)


def test_damaged_messages_harm_no_other_flow(tmp_path):
    """Most useful in a build with the sanitizers. The rules read every buffer."""
    chooser = random.Random(2)
    small = [case for case in CASES if sum(len(payload) for _, payload in case.messages) < 1000]
    options = sorted({check.options for case in small for check in case.checks})
    packets = []
    for number in range(1, 1500):
        messages = [message for case in chooser.sample(small, 2) for message in case.messages]
        messages = [(sender, mutated(chooser, payload)) for sender, payload in messages]
        packets += converse(
            connection_number(number), messages, chooser if number % 8 == 0 else None
        )
    packets += converse(connection_number(0), talk(NEXT, ok()))
    rules = tmp_path / "all.rules"
    rules.write_text(
        "".join(
            f"alert http any any -> any any ({text} sid:{sid};)\n"
            for sid, text in enumerate(options, 1)
        )
    )
    alerts = run_weir(rules, write_packets(tmp_path / "damaged.pcap", packets), tmp_path / "logs")
    last = [alert for alert in alerts if alert.flow == connection_number(0).flow]
    assert {alert.record["http"]["url"] for alert in last} == {"/next"}

"""Protocol rules, from a capture to alerts and forwarded packets."""

import random

import pytest

from tests.keywords.cases import CASES, OK, ONE_PACKET, get, post
from tests.keywords.table import Case, Check, disagreements, write_inputs, wrong_counts
from tests.protocols.http_flows import connection_number
from tests.support.connection import CLIENT
from tests.support.engines import read_stats, run_suricata, run_weir
from tests.support.pcap import read_pcap, write_packets

SECOND = 10**6


@pytest.mark.parametrize("flags", [[], ["--ips"], ["--no-prefilter"]], ids=str)
@pytest.mark.parametrize("is_cut", [False, True], ids=["whole", "cut"])
def test_rules_alert_as_often_as_they_should(tmp_path, is_cut, flags):
    cases = CASES if is_cut else CASES + ONE_PACKET
    inputs = write_inputs(tmp_path, cases, random.Random(1) if is_cut else None)
    assert wrong_counts(cases, run_weir(*inputs, *flags)) == []


def test_suricata_agrees_with_the_table(tmp_path, shared):
    cases = CASES + ONE_PACKET
    assert disagreements(cases, run_suricata(shared, *write_inputs(tmp_path, cases))) == []


def run_rules(folder, rules, packets, *flags, times=None):
    (folder / "rules").mkdir(exist_ok=True)
    (folder / "rules/test.rules").write_text("\n".join(rules))
    capture = write_packets(folder / "in.pcap", packets, times)
    return run_weir(folder / "rules", capture, folder / "logs", *flags)


@pytest.mark.parametrize(
    ("options", "first_dropped"),
    [
        ('content:"attack";', b"ack-3"),
        ('to_uppercase; content:"ATTACK";', b"ack-3"),
        ('content:"attack"; content:!"excuse";', b"end-5"),
    ],
)
def test_inline_the_deciding_packet_and_the_rest_are_dropped(tmp_path, options, first_dropped):
    pieces = [b"one-1", b"2-att", b"ack-3", b"for-4", b"end-5"]
    head = post(b"".join(pieces))[1].removesuffix(b"".join(pieces))
    pieces.append(get(b"/next")[1])
    packets = connection_number(0).dialogue(*((CLIENT, piece) for piece in [head, *pieces]))
    rule = f"drop http any any -> any any (http.request_body; {options} sid:1;)"
    run_rules(tmp_path, [rule], packets, "--ips", "-w", tmp_path / "out.pcap")
    frames = [frame for _, frame in read_pcap(tmp_path / "out.pcap")]
    forwarded = [piece for piece in pieces if any(piece in frame for frame in frames)]
    assert forwarded == pieces[: pieces.index(first_dropped)]


def test_tiny_segments_do_not_make_a_body_quadratic(tmp_path):
    body = b"bait" + b"." * 12000 + b"hook"
    request = post(body)[1]
    packets = connection_number(0).dialogue(*((CLIENT, bytes([byte])) for byte in request))
    rule = (
        'alert http any any -> any any (http.request_body; content:"bait"; pcre:"/hook/"; sid:1;)'
    )
    assert len(run_rules(tmp_path, [rule], packets, "--ips")) == 1
    assert read_stats(tmp_path / "logs")["host"]["searches"] < len(body) / 2


def test_one_packet_may_raise_any_number_of_alerts(tmp_path):
    cases = [Case("many", [get(b"/x"), OK], [Check(1, 'http.uri; content:"/x";')] * 300)]
    assert wrong_counts(cases, run_weir(*write_inputs(tmp_path, cases))) == []


@pytest.mark.parametrize("flags", [[], ["--ips"]], ids=str)
@pytest.mark.parametrize("is_cut", [False, True], ids=["whole", "cut"])
def test_any_number_of_rules_may_wait_for_a_later_part_of_a_request(tmp_path, is_cut, flags):
    head = b"POST /crowded HTTP/1.1\r\nUser-Agent: early\r\nTransfer-Encoding: chunked\r\n\r\n"
    endings = {
        "body": b"4\r\nbody\r\n0\r\n\r\n",
        "trailer": b"0\r\nReferer: late\r\n\r\n",
        "body trailer": b"4\r\nbody\r\n0\r\nReferer: late\r\n\r\n",
    }

    def checks(parts):
        uri = 'http.uri; content:"/crowded"; fast_pattern;'
        return 12 * [
            Check(1, uri),
            Check(1, f'{uri} http.user_agent; content:"early";'),
            Check(0, f'{uri} http.user_agent; content:"other";'),
            Check(0, f'{uri} http.cookie; content:!"any";'),
            Check(int("trailer" in parts), f'{uri} http.referer; content:"late";'),
            Check(int("body" in parts), f'{uri} http.request_body; content:"body";'),
            Check(1, f'content:"POST"; {uri} http.user_agent; content:"early";'),
        ]

    cases = [Case(name, [(CLIENT, head + end), OK], checks(name)) for name, end in endings.items()]
    inputs = write_inputs(tmp_path, cases, random.Random(1) if is_cut else None)
    assert wrong_counts(cases, run_weir(*inputs, *flags)) == []


def test_a_body_that_never_ends_is_judged_at_the_end_of_the_capture(tmp_path):
    packets = connection_number(0).dialogue((CLIENT, post(b"attack" + b"." * 9)[1][:-9]))
    rules = [
        'alert http any any -> any any (http.request_body; content:"attack"; endswith; sid:1;)',
        'alert http any any -> any any (http.request_body; content:"attack"; endswith; '
        'ipv4.hdr; content:"|45|"; sid:2;)',
    ]
    assert [alert.sid for alert in run_rules(tmp_path, rules, packets)] == [1]


def test_an_xbit_crosses_flows_until_it_expires(tmp_path):
    rules = [
        'alert http any any -> any any (http.uri; content:"/set"; '
        "xbits:set,seen,track ip_src,expire 10; noalert; sid:1;)",
        'alert http any any -> any any (http.uri; content:"/test"; '
        "xbits:isset,seen,track ip_src; sid:2;)",
    ]
    packets, times = [], []
    visits = [(0, 0, b"/set"), (1, 5, b"/test"), (0, 10, b"/test"), (0, 11, b"/test")]
    for port, (client, second, uri) in enumerate(visits, 8000):
        flow = connection_number(client, port).dialogue(get(uri), OK)
        packets += flow
        times += [second * SECOND] * len(flow)
    alerts = run_rules(tmp_path, rules, packets, times=times)
    assert [alert.time for alert in alerts] == [10 * SECOND]


def test_a_suppressed_rule_is_silent_for_its_addresses_and_still_drops(tmp_path):
    quiet, loud = connection_number(0), connection_number(1)
    client = quiet.addresses[CLIENT]
    tracks = [f", track {track}, ip {client}" for track in ("by_src", "by_dst", "by_either")] + [""]
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/threshold.config").write_text(
        "".join(f"suppress gen_id 1, sig_id {sid}{it}\n" for sid, it in enumerate(tracks, 1))
    )
    rules = [
        f'{action} http any any -> any any (http.uri; content:"/attack"; sid:{sid};)'
        for sid, action in enumerate(["drop", "alert", "alert", "alert"], 1)
    ]
    packets = [*quiet.dialogue(get(b"/attack")), *loud.dialogue(get(b"/attack"))]
    alerts = run_rules(tmp_path, rules, packets, "--ips", "-w", tmp_path / "out.pcap")
    assert {(alert.flow, alert.sid) for alert in alerts} == {
        (quiet.flow, 2),
        *((loud.flow, sid) for sid in (1, 2, 3)),
    }
    assert b"/attack" not in (tmp_path / "out.pcap").read_bytes()

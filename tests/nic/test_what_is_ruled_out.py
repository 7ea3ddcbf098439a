"""Each way of sparing the host, beside the nearest traffic that must still alert."""

import pytest

from tests.protocols.exchanges import client, server
from tests.support.connection import Connection
from tests.support.engines import read_stats, run_weir
from tests.support.pcap import write_packets


@pytest.fixture
def run(tmp_path):
    def run(rules, *messages):
        """Returns the sids, and the statistics."""
        (tmp_path / "test.rules").write_text(rules)
        capture = write_packets(tmp_path / "in.pcap", Connection().dialogue(*messages))
        alerts = run_weir(tmp_path / "test.rules", capture, tmp_path)
        return [alert.sid for alert in alerts], read_stats(tmp_path)

    return run


def test_sizes_that_share_their_lowest_byte_are_told_apart(run):
    rules = (
        "alert tcp any any -> any any (dsize:3; sid:1;)\n"
        "alert tcp any any -> any any (dsize:254<>258; sid:2;)\n"
    )
    sids, stats = run(rules, *(client(b"x" * size) for size in (1, 3, 255, 256, 257, 259, 515)))
    assert (sids, stats["stages"]["suspect"]) == ([1, 2, 2, 2], 4)


def test_a_long_content_is_checked_to_both_its_ends(run):
    text = b"pack-my-box-with-five-dozen-liquor-jugs-and-a-sphinx-of-quartz"
    rules = f'alert tcp any any -> any any (content:"{text.decode()}"; sid:1;)\n'
    misses = [text[:at] + b"?" + text[at + 1 :] for at in range(len(text))]
    sids, stats = run(rules, *map(client, [*misses, text]))
    assert (sids, stats["stages"]["suspect"]) == ([1], 1)


@pytest.mark.parametrize(("name", "sids", "quiet"), [(b"wyvern", [1], 0), (b"nginx", [], 1)])
def test_a_word_in_a_body_matters_only_behind_its_head(name, sids, quiet, run):
    rules = (
        'alert http any any -> any any (http.server; content:"wyvern"; fast_pattern; '
        'file.data; content:"script"; sid:1;)\n'
    )
    body = b"." * 6000 + b"script" + b"." * 1994
    head = b"HTTP/1.1 200 OK\r\nServer: %b\r\nContent-Length: 8000\r\n\r\n" % name
    pieces = [head, *(body[at : at + 1000] for at in range(0, len(body), 1000))]
    fired, stats = run(rules, client(b"GET / HTTP/1.1\r\n\r\n"), *map(server, pieces))
    assert (fired, stats["nic"]["scans_quiet"]) == (sids, quiet)


def test_a_rule_for_the_next_protocol_sees_the_bytes_before_the_change(run):
    rules = (
        'alert tls any any -> any any (content:"tawny-pyx"; content:"wyvern"; sid:1;)\n'
        'alert smtp any any -> any any (content:"never-sent"; sid:2;)\n'
    )
    hello = b"\x16\3\1\0\x40\1\0\0\x3c\3\3"
    sids, stats = run(
        rules,
        server(b"220 mail ESMTP\r\n"),
        client(b"EHLO a\r\n"),
        server(b"250 STARTTLS\r\n"),
        client(b"NOOP tawny-pyx\r\n"),
        server(b"250 ok\r\n"),
        client(b"STARTTLS\r\n"),
        server(b"220 go ahead\r\n"),
        client(hello),
        client(b"wyvern"),
    )
    assert sids == [1]
    assert stats["nic"]["rescans"]


@pytest.mark.parametrize(
    "last",
    [client(b"/tawny-pyx HTTP/1.1\r\n"), server(b"HTTP/1.1 200 tawny-pyx\r\n")],
    ids=["request", "response"],
)
def test_the_packet_that_corrects_a_protocol_meets_the_right_rules(last, run):
    rules = (
        'alert http any any -> any any (content:"tawny-pyx"; sid:1;)\n'
        'alert http any any -> any any (content:"tawny-pyx"; dsize:>9; sid:2;)\n'
        'alert ftp any any -> any any (content:"never-sent"; sid:3;)\n'
    )
    assert run(rules, client(b"USER "), last)[0] == [1, 2]

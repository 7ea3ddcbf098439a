"""The extern and the host matcher, behind the P4 program."""

import itertools
import os
import signal

import pytest

from tests.functional.bench import PORTS
from tests.functional.packets import ATTACK, HARMLESS, NOTICE, Connection, datagram


@pytest.mark.parametrize("port", [0, 1])
def test_the_hosts_verdicts(bench, port):
    assert bench.passes(datagram(HARMLESS), port=port)
    assert bench.passes(datagram(NOTICE), port=port)
    assert not bench.passes(datagram(ATTACK), port=port)
    assert bench.sids() == [2, 1]
    assert {each["in_iface"] for each in bench.alerts()} == {PORTS[port]}


def test_a_pass_rule_outranks_a_drop_rule(bench):
    assert bench.passes(datagram(ATTACK + b" with an excuse"))
    assert bench.sids() == []


def test_the_host_clears_a_suspect_that_the_nic_cannot(bench):
    assert bench.passes(Connection(bench).segment(0, b"order=12x4!"))
    assert not bench.passes(Connection(bench).segment(0, b"order=1234!"))
    assert bench.sids() == [3]


@pytest.mark.parametrize("cut", [7, 10, 14])
def test_a_match_across_segments_sticks_to_the_flow(bench, cut):
    connection = Connection(bench)
    assert bench.passes(connection.segment(0, ATTACK[:cut]))
    assert not bench.passes(connection.segment(cut, ATTACK[cut:]))
    assert not bench.passes(connection.segment(cut, ATTACK[cut:]))
    assert not bench.passes(connection.reply(0, HARMLESS), port=1)
    assert bench.sids() == [1]


def test_a_match_across_the_servers_segments(bench):
    connection = Connection(bench)
    assert bench.passes(connection.reply(0, ATTACK[:10]), port=1)
    assert not bench.passes(connection.reply(10, ATTACK[10:]), port=1)


@pytest.mark.parametrize("order", list(itertools.permutations([0, 8, 12])), ids=str)
def test_the_segment_that_fills_the_gap_is_dropped(bench, order):
    pieces = {0: ATTACK[:8], 8: ATTACK[8:12], 12: ATTACK[12:]}
    connection = Connection(bench)
    *early, last = (connection.segment(offset, pieces[offset]) for offset in order)
    assert bench.passes(*early)
    assert not bench.passes(last)
    assert bench.sids() == [1]


def test_a_harmless_stream_passes_out_of_order(bench):
    connection = Connection(bench)
    assert bench.passes(*(connection.segment(100 * n, bytes([65 + n]) * 100) for n in (3, 1, 0, 2)))
    assert bench.sids() == []


def test_a_segment_may_not_contradict_an_early_one(bench):
    connection = Connection(bench)
    assert bench.passes(connection.segment(10, b"first"))
    assert not bench.passes(connection.segment(10, b"other"))


def test_the_host_fetches_bytes_that_it_was_not_sent(bench):
    connection = Connection(bench)
    assert bench.passes(connection.segment(0, b"the opening".ljust(1000)))
    assert bench.passes(connection.segment(1000, b"." * 1000))
    assert not bench.passes(connection.segment(2000, b"the ending"))
    assert bench.sids() == [4]


def test_the_host_follows_a_protocol(bench):
    def request(path):
        text = b"GET " + path + b" HTTP/1.1\r\nHost: example.com\r\n\r\n"
        connection = Connection(bench, 80)
        assert bench.passes(connection.segment(0, text[:9]))
        return connection.segment(9, text[9:])

    assert bench.passes(request(b"/%73ecret/other"))
    assert not bench.passes(request(b"/%73ecret/./file"))
    assert bench.sids() == [5]


@pytest.mark.parametrize(
    ("listed", "unlisted"),
    [(("10.1.0.1", "10.2.0.1"), "10.3.0.1"), (("fd01::1", "fd02::1"), "fd03::1")],
    ids=["ipv4", "ipv6"],
)
def test_address_groups(bench, listed, unlisted):
    source, destination = listed
    assert not bench.passes(datagram(b"from there", source, destination))
    assert bench.passes(datagram(b"from there", unlisted, destination))
    assert bench.passes(datagram(b"from there", source, unlisted))


def test_a_reload_keeps_flows_and_their_history(bench):
    blocked, halfway = Connection(bench), Connection(bench)
    assert not bench.passes(blocked.segment(0, ATTACK))
    assert bench.passes(halfway.segment(0, b"a new thr"))
    assert bench.passes(datagram(b"a new threat", "10.7.0.1"))
    generation = bench.weir.status()["generation"]

    bench.reload('drop ip ![10.8.0.0/16] any -> any any (content:"a new threat"; sid:50;)')

    status = bench.weir.status()
    assert status["stats"]["generations"] == [status["generation"]] == [generation + 1]
    assert not bench.passes(halfway.segment(9, b"eat"))
    assert not bench.passes(blocked.segment(len(ATTACK), HARMLESS))
    assert not bench.passes(datagram(b"a new threat", "10.7.0.1"))
    assert bench.passes(datagram(b"a new threat", "10.8.0.1"))
    assert bench.sids() == [1, 50, 50]


def test_without_the_host_only_suspects_are_dropped(bench):
    host = bench.weir.status()["pids"]["host-matcher"]
    harmless = bytes(datagram(HARMLESS))
    os.kill(host, signal.SIGSTOP)
    try:
        bench.weir.wait_for_host("down")
        bench.sockets[0].send(bytes(datagram(NOTICE)))
        bench.sockets[0].send(harmless)
        assert bench.sockets[1].recv(2000) == harmless
    finally:
        os.kill(host, signal.SIGCONT)
    bench.weir.wait_for_host("up")
    assert bench.send() == {}
    assert bench.passes(datagram(NOTICE))


def test_status_and_flows(bench):
    before = bench.weir.stats()
    frame = datagram(HARMLESS, "10.5.5.5")
    bench.sockets[0].send(bytes(frame))
    assert bench.sockets[1].recv(2000) == bytes(frame)
    after = bench.weir.stats()
    assert after["packets"] - before["packets"] == 1
    assert after["bytes"] - before["bytes"] == len(frame)
    assert after["host_packets"] == before["host_packets"]
    assert after["outcomes"]["permitted"] - before["outcomes"]["permitted"] == 1
    assert "Host      up" in bench.weir.command("status").stdout
    assert "10.5.5.5" in bench.weir.command("flows", "--limit", "10000").stdout

"""A host on live ports: workers, timeouts, restarts and logs."""

import contextlib
import json
import os
import resource

import pytest

from dfa_compiler.inspection import View
from dfa_compiler.protocols import Service
from tests.host.host import Host, HostError, wait_for
from tests.host.messages import FETCH, VERDICT, Message, Stream, lone
from tests.support.frames import Packet

ON_URI = 'alert http any any -> any any (http.uri; content:"/evil";)'
ATTACK = b"GET /evil HTTP/1.1\r\n\r\n"
X = lone(Packet(payload=b"x"))
JUDGED, TALLY = 4, 7
LAYER_FRAGMENT = 2


def test_workers_share_thresholds_and_xbits_but_not_flows(host):
    host.go_live(
        'content:"x"; threshold:type limit,track by_src,count 1,seconds 60;',
        'content:"x"; xbits:set,a,track ip_src; flowbits:set,b;',
        'content:"?"; xbits:isset,a,track ip_src;',
        'content:"?"; flowbits:isset,b;',
    )
    host.verdict(X)
    host.use_worker(1)
    host.verdict(lone(Packet(payload=b"?"), wire_port=1))
    host.verdict(X)

    events = host.take_events()
    seen = [(event["alert"]["signature_id"], event["in_iface"]) for event in events]
    assert sorted(seen) == [(1, "left"), (2, "left"), (2, "left"), (3, 'ri"ght')]
    assert events[0]["flow_id"] != events[-1]["flow_id"]
    assert host.report()["alerts"][0]["count"] == 2


def test_a_lost_fetch_is_repeated_and_in_the_end_given_up(host):
    host.go_live('content:"attack";')
    stream = Stream()
    stream.segment(b"att")
    (fetch,) = host.send(stream.segment(b"ack"))
    assert host.tick(100) == []
    assert host.tick(101) == [fetch]
    assert host.send(stream.filled(fetch))[0].match_id == 1

    stream = Stream(flow=2)
    stream.segment(b"att")
    host.send(stream.segment(b"ack"))
    assert host.send(lone(Packet(payload=b"x"), flow=2)) == []
    sent = [message for second in range(200, 210) for message in host.tick(second)]
    assert [(it.kind, it.failed) for it in sent] == [(FETCH, 0)] * 3 + [(VERDICT, 1), (VERDICT, 0)]
    assert host.counter("fetches_lost") == 1


def test_a_lone_fragment_times_out_without_traffic(host):
    host.go_live()
    frame = bytearray(Packet(payload=bytes(20)).frame())
    frame[20] = 0x20  # More fragments.
    fragment = Message(kind=JUDGED, layer=LAYER_FRAGMENT, enforce=1, l3_offset=14, body=frame)
    assert host.send(fragment, seconds=1) == []
    assert host.tick(2) == []
    assert [message.kind for message in host.tick(1000)] == [TALLY]
    assert host.counter("datagrams_incomplete") == 1


def test_an_idle_parser_is_ended_and_resumes_if_its_flow_does(host):
    host.go_live(ON_URI)
    unfinished, paused, answered = Stream(flow=1), Stream(flow=2), Stream(flow=3)
    assert host.sids(unfinished.followed(b"GET /evil"), unfinished) == []
    assert host.sids(paused.followed(b"GET /ev"), paused) == []
    assert host.sids(answered.followed(ATTACK), answered) == [1]
    host.tick(599)
    assert host.counter("parsers_timed_out") == 0
    host.tick(601)
    assert [event["src_port"] for event in host.take_events()] == [1025]

    assert host.sids(paused.followed(b"il HTTP/1.1\r\n"), paused, 602) == [1]
    answered.turn()
    assert host.sids(answered.followed(b"GET / HTTP/1.1\r\n\r\n"), answered, 602) == []
    assert host.sids(answered.followed(ATTACK), answered, 602) == [1]


@pytest.mark.parametrize(
    ("earlier", "is_a_turn"), [(ATTACK, True), (b"POST / HTTP/1.1\r\n" + b"\1" * 5000, False)]
)
def test_a_restarted_host_takes_up_a_flow_in_its_middle(host, earlier, is_a_turn):
    stream = Stream()
    stream.segment(earlier)
    if is_a_turn:
        stream.turn()
    stream.segment(ATTACK[:7])
    host.go_live(ON_URI)

    verdict = host.verdict(stream.followed(ATTACK[7:], service=Service.HTTP), stream)

    assert (verdict.match_id, verdict.service) == (1, Service.HTTP)
    assert len(host.take_events()) == 1


@pytest.mark.parametrize("owed", [0, View.STREAM])
@pytest.mark.parametrize(("filtered_as", "sids"), [(Service.HTTP, []), (Service.SMTP, [1])])
def test_the_filter_s_no_holds_for_its_protocol_after_parsing_too(host, filtered_as, sids, owed):
    host.go_live('content:"attack"; dsize:6;')
    stream = Stream()
    assert host.verdict(stream.followed(b"GET / HTTP/1.1\r\n"), stream).service == Service.HTTP
    waiting = stream.followed(b"attack", service=filtered_as).but(views=View.PROTOCOL | owed)
    assert host.sids(waiting, stream) == sids


def test_parsing_goes_on_after_bytes_that_passed_the_host_by(host):
    host.go_live(ON_URI)
    stream = Stream()
    host.verdict(stream.followed(b"GET / HTTP/1.1\r\nCookie: ", ticket=0), stream)
    stream.segment(b"a" * 9000 + b"\r\n\r\n")
    assert host.sids(stream.followed(ATTACK, ticket=9, service=Service.HTTP), stream) == [1]


@contextlib.contextmanager
def logging_to(host_harness, path):
    """Yields a host, and a function that gives its warnings."""
    warnings = path.with_name("warnings")
    with warnings.open("w") as stderr, Host(host_harness, path, stderr) as host:
        host.go_live('content:"x";', keep_log=True)
        yield host, lambda: warnings.read_text().splitlines()


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_the_log_is_appended_to_and_reopened(host_harness, tmp_path):
    path, rotated = tmp_path / "eve.json", tmp_path / "eve.json.1"
    path.write_text('"earlier"\n')
    with logging_to(host_harness, path) as (host, _):
        host.verdict(X)
        wait_for(lambda: path.read_text().count("\n") == 2)
        with path.open("a") as other_writer:
            other_writer.write('"between"\n')
        path.rename(rotated)
        path.mkdir()
        with pytest.raises(HostError, match="Is a directory"):
            host.reopen_logs()
        host.verdict(X)
        wait_for(lambda: rotated.read_text().count("\n") == 4)
        path.rmdir()
        host.reopen_logs()
        host.verdict(X)
    assert lines(rotated)[::2] == ["earlier", "between"]
    assert (len(lines(rotated)), len(lines(path))) == (4, 1)


def test_a_full_file_is_reported_once_and_keeps_whole_lines(host_harness, tmp_path):
    path = tmp_path / "eve.json"
    with logging_to(host_harness, path) as (host, warnings):
        resource.prlimit(host.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
        assert [host.verdict(X).match_id for _ in range(9)] == [1] * 9
        wait_for(lambda: host.counter("log_lines_lost") + path.read_text().count("\n") == 9)
        kept = len(lines(path))
        resource.prlimit(host.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        host.verdict(X)
        with pytest.raises(HostError, match=r"alerts are missing from .*eve\.json: File too large"):
            host.close()
        assert len(warnings()) == 1
    assert 0 < kept == len(lines(path)) - 1


def test_a_pipe_without_a_reader_or_with_a_stuck_one_holds_up_no_verdict(host_harness, tmp_path):
    path = tmp_path / "eve.json"
    os.mkfifo(path)
    with logging_to(host_harness, path) as (host, warnings):
        assert host.verdict(X).match_id == 1
        wait_for(warnings)
        assert "Broken pipe" in warnings()[0]

        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            assert {host.verdict(X).match_id for _ in range(500)} == {1}
            with pytest.raises(HostError, match="alerts are missing"):
                host.close()
            events = [json.loads(line) for line in reader]
        assert 0 < len(events) < 500

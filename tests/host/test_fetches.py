"""Windows from the history and from fetches, whose replies may be late, short or wrong."""

import pytest

from dfa_compiler.inspection import WINDOW_BYTES, Fact, View
from tests.host.messages import CLASS_ALERT, FETCH, STEER_BYPASS, VERDICT, Stream

ATTACK = 'content:"attack";'


def kinds(messages):
    return [message.kind for message in messages]


def split_attack(flow=1, serial=0, padding=0):
    """A stream whose first segment the host never saw, and the suspect for its second."""
    stream = Stream(flow, serial)
    stream.segment(b"." * padding + b"att")
    return stream, stream.segment(b"ack")


def test_a_verdict_keeps_the_header_and_the_frame(host):
    host.load(ATTACK)
    suspect = Stream().segment(b"attack").but(ticket=7, wire_port=3, generation=1, cause=9)
    found = {"match_id": 1, "classes": CLASS_ALERT, "flow_match_id": 1, "flow_classes": CLASS_ALERT}
    assert bytes(host.verdict(suspect)) == bytes(suspect.but(kind=VERDICT, **found))


def test_only_bytes_that_the_host_lacks_are_fetched(host):
    host.load(ATTACK)
    stream = Stream()
    assert kinds(host.send(stream.segment(b"." * 3000))) == [VERDICT]
    assert kinds(host.send(stream.segment(b"." * 100))) == [VERDICT]
    stream.segment(b"att")
    (fetch,) = host.send(stream.segment(b"ack"))
    assert (fetch.kind, stream.offsets(fetch), fetch.body) == (FETCH, (3100, 3103), bytes(3))
    (verdict,) = host.send(stream.filled(fetch))
    assert verdict.match_id == 1
    assert kinds(host.send(stream.segment(b"more"))) == [VERDICT]


def test_history_is_not_shared_by_directions_or_serials(host):
    host.load(ATTACK)
    stream = Stream()
    host.verdict(stream.segment(b"att"))
    suspect = stream.segment(b"ack")
    reverse = suspect.but(facts=suspect.facts ^ Fact.TO_SERVER ^ Fact.TO_CLIENT)
    (fetch,) = host.send(reverse)
    assert kinds(host.send(stream.filled(fetch))) == [VERDICT]
    assert kinds(host.send(suspect.but(flow_serial=1))) == [FETCH]


def test_the_stream_wins_over_a_frame_that_is_not_vouched_for(host):
    host.load(ATTACK)
    stream = Stream()
    suspect = stream.segment(b"benign")
    stream.data[:] = b"attack"
    assert host.sids(suspect.but(facts=suspect.facts ^ Fact.PAYLOAD_IS_NEW), stream) == [1]


def test_a_large_window_comes_in_any_order(host):
    host.load(ATTACK, largest_body=65000)
    stream = Stream()
    fetches = host.send(stream.segment(b".", released=b"." * (60 * 65000 - 4) + b"attack"))
    assert [len(fetch.body) for fetch in fetches] == [65000] * 60 + [3]
    for fetch in fetches[:0:-1]:
        assert host.send(stream.filled(fetch)) == []
    (verdict,) = host.send(stream.filled(fetches[0]))
    assert (verdict.match_id, verdict.failed) == (1, 0)


def test_a_flow_waits_in_order_while_others_go_on(host):
    host.load(ATTACK)
    first, first_suspect = split_attack(flow=1)
    second, second_suspect = split_attack(flow=2)
    (first_fetch,) = host.send(first_suspect.but(ticket=1))
    (second_fetch,) = host.send(second_suspect)
    assert host.send(first.repeat(0, b"att").but(ticket=2)) == []
    assert host.send(first.segment(b"...").but(ticket=3)) == []
    first.segment(b"att")
    assert host.send(first.segment(b"ack").but(ticket=4)) == []
    assert kinds(host.send(Stream(flow=3).segment(b"..."))) == [VERDICT]
    assert [verdict.flow for verdict in host.send(second.filled(second_fetch))] == [2]

    *verdicts, next_fetch = host.send(first.filled(first_fetch))
    verdicts += host.send(first.filled(next_fetch))
    assert [(each.ticket, each.match_id) for each in verdicts] == [(1, 1), (2, 0), (3, 0), (4, 1)]


@pytest.mark.parametrize(("kept_from", "match_id"), [(1, 1), (2000, 1), (2001, 0), (9999, 0)])
def test_what_is_left_of_a_window_is_inspected(host, kept_from, match_id):
    host.load(ATTACK, largest_body=900)
    stream, suspect = split_attack(padding=2000)
    replies = [stream.filled(fetch, kept_from) for fetch in host.send(suspect)]
    (verdict,) = [verdict for reply in replies for verdict in host.send(reply)]
    assert (verdict.match_id, verdict.failed) == (match_id, 1)
    assert host.counter("missing_bytes") == min(kept_from, 2003)


def test_replies_that_nobody_awaits_change_nothing(host):
    host.load(ATTACK, largest_body=100)
    stream, suspect = split_attack(padding=150)
    head, tail = map(stream.filled, host.send(suspect))
    assert host.send(head) == []
    decoy = tail.but(body=bytes(len(tail.body)))
    strays = [
        head,
        decoy.but(flow=2),
        decoy.but(flow=2**31),
        decoy.but(flow_serial=1),
        decoy.but(facts=Fact.TO_CLIENT),
        decoy.but(window_to=tail.window_to + 1),
        decoy.but(window_to=tail.window_to + 2**31),
        decoy.but(body=bytes(3)),
        decoy.but(body=b""),
    ]
    assert not any(map(host.send, strays))
    assert [verdict.match_id for verdict in host.send(tail)] == [1]
    assert host.send(tail) == []
    assert host.counter("stray_replies") == len(strays) + 1


def test_a_reused_handle_ends_the_wait_and_the_state_of_its_old_flow(host):
    host.load('content:"ack"; flowbits:set,seen;', 'content:"new"; flowbits:isset,seen;')
    old, suspect = split_attack(serial=1)
    (fetch,) = host.send(suspect)
    verdicts = host.send(Stream(serial=2).segment(b"new"))
    assert [(v.flow_serial, v.failed, v.match_id, v.gates) for v in verdicts] == [
        (1, 1, 1, 1),
        (2, 0, 0, 0),
    ]
    assert host.send(old.filled(fetch)) == []


def test_full_parking_fails_suspects_in_order(host):
    host.load(ATTACK)
    stream, suspect = split_attack()
    host.send(suspect)
    large = stream.segment(b".", released=b".").but(window_to=Stream.START + 15 * 2**20)
    verdicts = [each for ticket in range(1, 10) for each in host.send(large.but(ticket=ticket))]
    assert [(each.ticket, each.failed) for each in verdicts] == [(n, 1) for n in range(10)]
    assert host.counter("parking_overflows") == 1
    assert kinds(host.send(split_attack(flow=2)[1])) == [FETCH]


def test_a_passed_flow_fetches_nothing_more(host):
    host.load('pass tcp any any -> any any (content:"attack";)', 'content:"evil";')
    stream, suspect = split_attack()
    (fetch,) = host.send(suspect)
    stream.segment(b"." * WINDOW_BYTES)
    host.send(stream.segment(b"evil"))
    assert [verdict.steer for verdict in host.send(stream.filled(fetch))] == [STEER_BYPASS] * 2
    assert host.take_events() == []


def test_a_peers_window_is_not_the_frames(host):
    host.load('alert tcp any 80 -> any any (flow:to_client; content:"attack";)', 'content:"own";')
    stream = Stream()
    suspect = stream.segment(b"own...")
    stream.data[:] = b"attack"
    facts = suspect.facts ^ Fact.TO_SERVER ^ Fact.TO_CLIENT | Fact.PEER_STREAM
    host.verdict(suspect.but(facts=facts, views=View.STREAM | View.LONE), stream)
    (event,) = host.take_events()
    assert (event["src_ip"], event["src_port"]) == ("192.0.2.1", 80)
    assert event["direction"] == "to_client"

"""Fragments: cutting, overlaps, delivery and limits."""

import itertools
import random
from dataclasses import replace

import pytest

from tests.slow_path.layers import cut, data_of, fragment, fragments, tagged
from tests.support.frames import UDP, Packet

ATTACK = b"an attack in pieces"
SECOND = 10**6
ENDS = {4: {}, 6: {"source": "2001:db8::1", "destination": "2001:db8::2"}}

both_versions = pytest.mark.parametrize("version", [4, 6])


def datagram(payload, version=4, port=999):
    ports = {"source_port": port, "destination_port": 7000}
    return Packet(protocol=UDP, payload=payload, **ports, **ENDS[version])


def random_spans(rng, size):
    """In any order and with overlaps, and complete only with the last."""
    edges = [
        0,
        *sorted(rng.sample(range(8, size, 8), rng.randint(1, min(40, size // 8 - 1)))),
        size,
    ]
    spans = list(itertools.pairwise(edges))
    rng.shuffle(spans)
    final = spans.pop()
    for _ in range(rng.randrange(4)):
        start, end = sorted(rng.sample(edges, 2))
        if end <= final[0] or start >= final[1]:
            spans.insert(rng.randint(0, len(spans)), (start, end))
    return [*spans, final]


@pytest.fixture(scope="module")
def mixed():
    """(frames, those of attacks, the alerts): many datagrams at once, half of them attacks."""
    rng = random.Random(3)
    queues, denied, expected = [], set(), set()
    for port in range(1000, 1400):
        text = rng.choice([ATTACK, ATTACK.upper()])
        payload = rng.randbytes(rng.choice([0, 50, 3000])) + text + rng.randbytes(rng.randrange(50))
        packet = datagram(payload, rng.choice([4, 6]), port)
        queues.append(fragments(packet.frame(), random_spans(rng, 8 + len(payload))))
        if text == ATTACK:
            denied.update(queues[-1])
            expected.add((packet.flow, 2))
    turns = [iter(queue) for queue in queues]
    order = [turn for turn, queue in zip(turns, queues, strict=True) for _ in queue]
    rng.shuffle(order)
    return [next(turn) for turn in order], denied, expected


@pytest.mark.parametrize("flags", [(), ("--no-prefilter",), ("--ips",)], ids=str)
def test_seeded_cuts(run, mixed, flags):
    frames, denied, expected = mixed
    result = run(frames, *flags)
    assert (result.fired, len(result.alerts)) == (expected, len(expected))
    assert (result.host["datagrams_rebuilt"], result.host["datagrams_ambiguous"]) == (400, 0)
    if "--ips" in flags:
        assert sorted(result.forwarded) == sorted(f for f in frames if f not in denied)


def conflicts():
    """Two fragments disagree on the attack's bytes. Yields (frames, flow, whether it wins)."""
    rivals = [  # The attack's span, the decoy's, and who wins when the attack is first and second.
        ((16, 48), (16, 48), True, False),
        ((8, 48), (16, 48), True, True),
        ((16, 48), (8, 48), False, False),
        ((8, 56), (16, 48), True, True),
        ((16, 48), (8, 56), False, False),
    ]
    cases = [(v, rival, order) for v in (4, 6) for rival in rivals for order in (0, 1)]
    for ident, (version, (span, decoy_span, *wins), order) in enumerate(cases):
        packet = datagram(bytes(12) + ATTACK + bytes(40), version, 2000 + ident)
        frame = packet.frame()
        data = data_of(frame)
        decoy = data.replace(ATTACK, ATTACK.upper())
        pair = [(data, *span), (decoy, *decoy_span)][:: -1 if order else 1]
        pieces = [*pair, (data, 0, min(span[0], decoy_span[0]))]
        pieces.append((data, max(span[1], decoy_span[1]), len(data)))
        frames = [
            fragment(frame, ident, start, source[start:end], is_last=end == len(data))
            for source, start, end in pieces
        ]
        yield frames, packet.flow, wins[order]


CONFLICTING = [frame for frames, _, _ in conflicts() for frame in frames]
WINNERS = {(flow, 2) for _, flow, wins in conflicts() if wins}


def test_on_a_tap_the_lower_offset_wins_and_then_the_earlier(run):
    assert run(CONFLICTING, "-k", "none").fired == WINNERS


def test_suricata_agrees(judge, mixed):
    frames, _, expected = mixed
    assert judge(frames + CONFLICTING) == expected | WINNERS


def test_inline_conflicts_are_dropped(run):
    result = run(CONFLICTING, "--ips", "-k", "none")
    assert (result.forwarded, result.host["datagrams_ambiguous"]) == ([], 20)


@both_versions
def test_inline_a_datagram_has_one_end(run, version):
    frame = datagram(bytes(24), version).frame()
    data = data_of(frame) + bytes(16)
    shapes = [
        [(16, 32, True), (16, 40, True), (0, 16, False)],
        [(16, 32, True), (32, 40, False), (0, 16, False)],
        [(16, 32, True), (0, 19, False)],
    ]
    frames = [
        fragment(frame, ident, start, data[start:end], is_last=is_last)
        for ident, shape in enumerate(shapes)
        for start, end, is_last in shape
    ]
    result = run(frames, "--ips")
    assert (result.forwarded, result.host["datagrams_ambiguous"]) == ([], 3)


def test_a_rule_on_one_fragment_drops_them_all(run):
    frames = cut(replace(datagram(bytes(40)), ttl=9).frame())
    result = run(frames, "--ips")
    assert [(alert.sid, alert.record["pcap_cnt"]) for alert in result.alerts] == [(5, 2)]
    assert result.outcomes["denied"] == 3


def test_inline_a_fragment_with_a_bad_checksum_joins_nothing(run):
    frames = cut(datagram(bytes(40)).frame())
    spoiled = frames[0][:22] + b"\x01" + frames[0][23:-1] + b"!"
    assert run([spoiled, *frames], "--ips").forwarded == frames


@pytest.mark.parametrize("missing", [1, 7, 8, 300])
def test_an_earlier_datagram_fills_no_hole_of_a_later_one(run, missing):
    frames = fragments(datagram(bytes(3000)).frame(), itertools.pairwise(range(0, 3009, 8)))
    result = run([*frames, *frames[:missing], *reversed(frames[missing + 1 :])])
    assert (result.host["datagrams_rebuilt"], result.host["datagrams_incomplete"]) == (1, 1)


def test_vlans_keep_datagrams_apart(run):
    last, first = cut(datagram(ATTACK).frame())
    result = run([tagged(last, 1), tagged(first, 2)], "--ips")
    assert (result.forwarded, result.host["datagrams_incomplete"]) == ([], 2)


@pytest.mark.parametrize(("seconds", "rebuilt"), [(60, 1), (61, 0)])
def test_timeout(run, seconds, rebuilt):
    frames = cut(datagram(bytes(16)).frame())
    result = run(frames, "--ips", times=[0, seconds * SECOND])
    assert result.forwarded == frames * rebuilt
    assert result.host["datagrams_incomplete"] == 2 - 2 * rebuilt


@both_versions
def test_the_largest_datagram_in_the_smallest_fragments(run, version):
    size = {4: 65507, 6: 65527}[version]
    packet = datagram(ATTACK.rjust(size), version)
    assert run(cut(packet.frame(), 8)).fired == {(packet.flow, 2)}


def test_longer_datagrams_are_malformed(run):
    frame = datagram(b"").frame()
    frames = [
        fragment(frame, 1, 65528, bytes(8), is_last=True),
        fragment(frame, 2, 0, bytes(65000), is_last=False),
        fragment(frame, 2, 65000, bytes(516), is_last=True),
    ]
    result = run(frames, "--ips")
    assert (result.forwarded, result.host["malformed_layers"]) == ([], 2)


def test_a_flood_evicts_the_oldest(run):
    frame = datagram(b"", 6).frame()
    flood = [fragment(frame, ident, 8, bytes(8), is_last=False) for ident in range(60_000)]
    old, new = (cut(datagram(bytes(16), port=port).frame()) for port in (1, 2))
    result = run([old[0], *flood, new[0], old[1], new[1]], "--ips")
    assert result.forwarded == new
    assert result.host["datagrams_evicted"] > 0
    assert result.host["datagrams_evicted"] + result.host["datagrams_incomplete"] == len(flood) + 2


@pytest.mark.parametrize(
    ("change", "is_barred"),
    [({}, False), ({"ttl": 1}, True), ({"ip_options": b"\1\0\0\0"}, True)],
    ids=str,
)
def test_fragments_that_may_take_different_routes_bar_their_id(run, change, is_barred):
    def piece(offset, **fields):
        packet = Packet(protocol=253, payload=bytes(8), ip_options=b"\1" * 4)
        return replace(packet, fragment_offset=offset, fragment_bits=not offset, **fields).frame()

    first, second = [piece(0), piece(8, **change)], [piece(0), piece(8)]
    assert run(first + second, "--ips").forwarded == first + second * (not is_barred)

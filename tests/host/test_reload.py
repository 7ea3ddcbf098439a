"""What survives a change of the rules."""

import pytest

from dfa_compiler.protocols import Service
from tests.host.host import HostError, database
from tests.host.messages import STEER_FOLLOW_CLIENT, Stream, lone
from tests.support.frames import Packet

# These move the others to new numbers.
PADDING = [
    f'content:"p{n}"; flowbits:isset,a{n}; flowint:a{n},+,1; xbits:set,a{n},track ip_src; sid:{n};'
    for n in range(100, 105)
]


def http(options):
    return f"alert http any any -> any any ({options})"


def packet(payload):
    return lone(Packet(payload=payload))


def test_each_generation_meets_its_own_rules_while_both_are_loaded(host):
    host.go_live('content:"x"; sid:1;')
    host.load_bank(1, database('content:"x"; sid:2;'))

    verdicts = [host.send(packet(b"x").but(generation=n))[0] for n in (0, 1, 0, 6)]

    assert [(v.generation, v.match_id) for v in verdicts] == [(0, 1), (1, 2), (0, 1), (6, 2)]
    assert host.counter("unknown_generations") == 1


def test_a_refused_change_leaves_the_rules_running(host):
    host.go_live('content:"x";')
    with pytest.raises(HostError, match="still holds generation 0"):
        host.load_bank(2, database())
    with pytest.raises(HostError, match="damaged"):
        host.load_bank(1, database('content:"y";')[:-1])
    with pytest.raises(HostError, match="only one"):
        host.free_bank(0)
    host.free_bank(2)
    assert host.sids(packet(b"x")) == [1]


def test_what_rules_remember_keeps_its_name(host):
    host.go_live(
        'content:"on"; flowbits:set,z; flowint:z,=,7; xbits:set,z,track ip_src; flowbits:noalert;'
    )
    assert host.verdict(packet(b"on")).gates == 0
    host.reload(*PADDING)
    host.reload(
        *PADDING,
        'content:"?"; flowbits:isset,z; sid:1;',
        'content:"?"; flowint:z,==,7; sid:2;',
        'content:"?"; xbits:isset,z,track ip_src; sid:3;',
    )

    assert host.verdict(packet(b"nothing")).gates == 1 << len(PADDING)
    assert sorted(host.sids(packet(b"?"))) == [1, 2, 3]
    assert host.sids(packet(b"?").but(flow=2)) == [3]
    assert host.send(packet(b"nothing").but(generation=9))[0].gates == 2**32 - 1


def test_thresholds_and_counts_follow_the_sid(host):
    rule = 'content:"x"; threshold:type threshold,track by_src,count 2,seconds 60; sid:7;'
    host.go_live(rule)
    assert [host.sids(packet(b"x")) for _ in range(3)] == [[], [7], []]
    host.reload(*PADDING, f'msg:"new"; {rule}')
    assert host.sids(packet(b"x")) == [7]
    assert host.report()["alerts"] == [{"gid": 1, "sid": 7, "signature": "new", "count": 2}]


def test_a_stream_is_caught_across_a_reload_and_alerts_once(host):
    old = ['content:"early"; sid:1;', 'content:"attack"; sid:2;']
    host.go_live(*old)
    stream = Stream()
    assert host.sids(stream.segment(b"early att"), stream) == [1]
    host.reload(*PADDING, *old, 'content:"ttac"; sid:3;')
    assert sorted(host.sids(stream.segment(b"ack"), stream)) == [2, 3]
    assert host.sids(stream.segment(b" early"), stream) == [1]


def test_a_rule_on_addresses_meets_a_running_flow_once(host):
    old, new = (f"alert ip any any -> any any (sid:{sid};)" for sid in (1, 2))
    host.go_live(old)
    assert host.sids(packet(b"x")) == [1]
    host.reload(new, old)
    assert host.sids(packet(b"x")) == [2]
    assert host.sids(packet(b"x").but(flow_serial=1)) == [1, 2]


def test_a_request_is_caught_across_reloads_and_alerts_once(host):
    on_uri = http('http.uri; content:"/a"; sid:1;')
    on_body = http('http.uri; content:"/a"; http.request_body; content:"attack"; sid:2;')
    host.go_live(on_uri)
    stream = Stream()
    head = b"POST /a HTTP/1.1\r\nContent-Length: 9000\r\n\r\n"
    assert host.sids(stream.followed(head + b"att"), stream) == [1]

    host.reload(*PADDING, on_body)
    assert host.sids(stream.followed(b"ack" + bytes(3000)), stream) == []
    host.reload(on_uri, on_body)
    assert host.sids(stream.followed(bytes(9000 - 3006)), stream) == [2]


def test_a_protocol_that_only_the_new_rules_inspect_is_parsed_from_the_window(host):
    host.go_live('alert ssh any any -> any any (ssh.software; content:"x";)')
    stream = Stream()
    assert not host.verdict(stream.followed(b"GET /att"), stream).steer & STEER_FOLLOW_CLIENT
    host.reload(http('http.uri; content:"/attack"; sid:5;'))

    rest = stream.followed(b"ack HTTP/1.1\r\n", service=Service.HTTP)
    assert host.sids(rest, stream) == [5]


def test_twenty_reloads_under_traffic_lose_no_verdict_and_no_memory(host):
    images = [
        database(
            'content:"x"; threshold:type limit,track by_src,count 1,seconds 9; sid:1;',
            *(f'content:"x"; pcre:"/{letter}{n}+/"; sid:{n};' for n in range(2, 200)),
        )
        for letter in "ab"
    ]
    host.go_live()

    def reload_under_traffic(times):
        host.flood(packet(b"x"))
        for number in range(times):
            host.reload(image=images[number % 2])
            host.set_policy()
        verdicts = host.end_flood()
        for worker in (0, 1):
            host.use_worker(worker)
            host.verdict(packet(b"x"))
        return verdicts + 2, host.report()

    first_verdicts, before = reload_under_traffic(2)
    verdicts, after = reload_under_traffic(20)

    assert after["host"]["suspects"] == first_verdicts + verdicts
    assert after["host"]["failed_verdicts"] == 0
    assert [row["count"] for row in after["alerts"]] == [1]
    assert after["heap_bytes"] - before["heap_bytes"] < len(images[0])

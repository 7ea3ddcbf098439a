"""Anchors, spent occurrences, and searches among decoys."""

import random

import pytest

from dfa_compiler.host import build_host_database
from dfa_compiler.inspection import WINDOW_BYTES, View
from p4src import constants
from tests.host.host import parsed
from tests.host.messages import Stream
from tests.support.reference.payload import Sight, last_occurrence


def test_an_occurrence_alerts_once(host):
    host.load('content:"attack";')
    stream = Stream()
    payloads = [b"attack attack", b"...", b"att", b"ack", b"..."]
    assert [host.sids(stream.segment(payload)) for payload in payloads] == [[1], [], [], [1], []]


def test_an_early_match_spends_nothing_in_the_gap(host):
    host.load('content:"attack";')
    for flow, filling, sids in [(1, b"......", []), (2, b"attack", [1])]:
        stream = Stream(flow)
        assert host.sids(stream.early(6, b"attack")) == [1]
        assert host.sids(stream.segment(filling, released=b"attack"), stream) == sids


def test_a_payload_that_joins_no_stream_leaves_no_mark_on_it(host):
    host.load('content:"attack";', 'pass tcp any any -> any any (content:"safe";)')
    stream = Stream()
    for payload, sids in [(b"attack", [1]), (b"safe", [])]:
        assert host.sids(stream.repeat(0, payload, View.PACKET | View.LONE)) == sids
    assert host.sids(stream.segment(b"attack")) == [1]


def test_spent_ranges_are_bounded(host):
    host.load('content:"attack";')
    for offset in range(10, 3010, 10):
        assert host.sids(Stream().early(offset, b"attack")) == [1]
    assert host.counter("spent_evictions") == 300 - 256
    assert host.sids(Stream().early(3000, b"attack")) == []


def test_anchors_are_the_stream_its_turns_and_the_segment(host):
    host.load('content:"GET"; startswith;')
    stream = Stream()
    assert [host.sids(stream.segment(part)) for part in (b"G", b"ET", b"G", b"ET")] == [
        [],
        [1],
        [],
        [],
    ]
    stream.turn()
    assert [host.sids(stream.segment(part)) for part in (b"G", b"ET", b"GET")] == [[], [1], [1]]
    assert host.sids(stream.repeat(9, b"GET")) == []


def test_positions_count_from_an_anchor_before_the_window(host):
    host.load(
        'content:"xy"; offset:4000; depth:2;',
        r'content:"xy"; pcre:"/\A\./";',
        'content:"xy"; byte_test:1,>,0,0;',
        "isdataat:4001;",
    )
    stream = Stream()
    stream.segment(b"." * 4000 + b"x")
    assert host.sids(stream.segment(b"y"), stream) == [1, 4]
    assert host.sids(stream.segment(b"z"), stream) == []


def test_a_negation_does_not_fire_because_its_bytes_left(host):
    host.load('content:"attack"; content:!"safe";')
    stream = Stream()
    for payload in (b"safe attack", b"." * (WINDOW_BYTES - 8), b"."):
        assert host.sids(stream.segment(payload)) == []
    assert host.sids(stream.segment(b"attack")) == [1]


@pytest.mark.parametrize(
    ("options", "decoy", "ending"),
    [
        (
            'content:"a"; content:"b"; distance:0; content:"c"; distance:0; content:"d"; within:1;',
            b"abc",
            b"d",
        ),
        ('content:"aa"; content:!"z"; distance:0; content:"b"; distance:0;', b"a", b"b"),
        (r'content:"a"; pcre:"/\bb/R"; content:"c"; within:1;', b"a.b", b"c"),
        ('content:"a"; pcre:"/^b+c/R";', b"ab", b"c"),
        ('content:"a"; byte_jump:1,0,relative; content:"b"; distance:0;', b"a\1", b"..b"),
    ],
)
def test_decoys_neither_hide_a_match_nor_exhaust_the_search(host, options, decoy, ending):
    host.load(options)
    for flow, end, sids in [(1, b"", []), (2, ending, [1])]:
        stream = Stream(flow)
        assert (
            host.sids(stream.segment(ending + b".", released=decoy * 100_000 + end), stream) == sids
        )
    assert host.counter("search_limits") == 0


def test_a_search_that_gives_up_fails_its_suspect(host):
    host.load(
        'content:"a"; byte_extract:1,0,n,relative; content:"a"; distance:0;'
        " byte_test:1,>,n,0,relative;"
    )
    assert host.verdict(Stream().segment(b"a" * 9000)).failed == constants.FAILED_SEARCH_LIMIT
    assert host.counter("search_limits") == 1


def test_hyperscan_settles_what_makes_pcre2_backtrack(host):
    host.load('pcre:"/(?:a|aa)+[bc]$/";', r'content:"x"; pcre:"/^x(a|aa)+\1[bc]$/";')
    assert host.sids(Stream().segment(b"a" * 99 + b"b.")) == []
    assert host.verdict(Stream(flow=2).segment(b"x" + b"a" * 99 + b"b.")).failed
    assert host.counter("regex_limits") == 1


def test_a_regex_says_the_same_once_it_is_hot(host):
    host.load('alert tcp-pkt any any -> any any (pcre:"/a[0-9]b/i";)', 'pcre:"/c[0-9]d/";')
    for flow in range(1, 320):
        payload = b"." * 60_000 + (b"A1B c1d" if flow % 4 == 0 else b"A.B c.d")
        assert host.sids(Stream(flow).segment(payload)) == ([1, 2] if flow % 4 == 0 else [])


def random_options(rng):
    def content():
        text = "".join(rng.choices("ab", k=rng.randint(1, 2)))
        place = rng.choice(["", "distance:0;", "distance:{0};", "within:{1};", "offset:{1};"])
        place = rng.choice([place, "distance:{0}; within:{1};", place])
        negation = rng.choice(["", "", "", "!"])
        return f'content:{negation}"{text}"; ' + place.format(rng.randint(-3, 3), rng.randint(2, 5))

    def pcre():
        regex = rng.choice(["^a", "b+", r"\bb", "(?<!a)b", "(?<=(?<!b).)a", "a.?b", "b$", "^.*ba"])
        return f'pcre:{rng.choice(["", "", "!"])}"/{regex}/{rng.choice(["", "R", "R"])}";'

    def number():
        return rng.choice(
            [
                "byte_jump:1,0,relative,string,dec,post_offset -2;",
                "byte_test:1,>,n,0,relative,string,dec;",
                'content:"a"; distance:n; within:2;',
                "isdataat:!3,relative;",
            ]
        )

    tests = ['content:"a";']
    makers = [content, content, pcre]
    if rng.random() < 0.4:
        tests.append("byte_extract:1,0,n,relative,string,dec;")
        makers.append(number)
    return " ".join(tests + [rng.choice(makers)() for _ in range(rng.randint(1, 4))])


@pytest.mark.parametrize("seed", range(4))
def test_pruning_finds_what_an_exhaustive_search_does(host, seed):
    rng = random.Random(seed)
    rules = parsed(*(random_options(rng) for _ in range(100)))
    host.open(build_host_database(rules))
    for flow in range(1, 30):
        stream = Stream(flow)
        data = bytes(rng.choices(b"aaabb. 013", k=rng.randint(2, 40)))
        cut = rng.randrange(1, len(data))
        spent = dict.fromkeys((rule.sid for rule in rules), 0)
        for start, end in ((0, cut), (cut, len(data))):
            expected = []
            for rule in rules:
                key = last_occurrence(rule.payload, Sight(data[:end]))
                if rule.anchored:
                    key = max(
                        key, last_occurrence(rule.payload, Sight(data[start:end], start, start))
                    )
                if key > spent[rule.sid]:
                    spent[rule.sid] = key
                    expected.append(rule.sid)
            assert host.sids(stream.segment(data[start:end])) == expected, (data, cut)

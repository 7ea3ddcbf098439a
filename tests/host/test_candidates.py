"""The literals that find rules lose none, and spare the search of those that cannot match."""

import itertools
import random
import re

import pytest

from dfa_compiler.host.policy import RuleClasses
from dfa_compiler.inspection import Fact, View
from tests.host.host import database
from tests.host.messages import Stream, lone
from tests.streams.seeds import seeds
from tests.support.frames import UDP, Packet

ALPHABET = b"abAB\0 @`"


def _random_rule(chance):
    """Its options, a regex that means the same, and a text that it may match."""
    text = bytes(chance.choices(ALPHABET, k=chance.choice([1, 2, 3, 4, 5, 8, 9, 33, 70])))
    if chance.random() < 0.2:
        text = text[:1] + b"\0" * (len(text) - 1)
    options, regex, lead = f'content:"|{text.hex(" ")}|";', re.escape(text), 0
    if chance.random() < 0.5:
        options, regex = options + " nocase;", b"(?i:%s)" % regex
    place = chance.choice(["anywhere", "depth", "chained", "end"])
    if place == "depth":
        lead, slack = chance.choice([0, 1, 63, 64, 300]), chance.choice([0, 2])
        options += f" offset:{lead}; depth:{len(text) + slack};"
        regex = b"^.{%d,%d}%s" % (lead, lead + slack, regex)
    elif place == "chained":
        lead = 3
        options = f'content:"a"; depth:2; {options} distance:1; within:{len(text) + 1};'
        regex = b"^.?a.{1,2}" + regex
    elif place == "end":
        options, regex = options + " endswith;", regex + rb"\Z"
    return options, re.compile(regex, re.DOTALL), b"a" * (lead + chance.randrange(3)) + text


@pytest.mark.parametrize("count", [6, 24, 400])
@pytest.mark.parametrize("where", ["datagram", "turn"])
def test_random_literals_are_found_wherever_they_match(host, count, where):
    chance = random.Random(count)
    rules = [_random_rule(chance) for _ in range(count)]
    protocol = "udp" if where == "datagram" else "tcp"
    host.load(*(f"alert {protocol} any any -> any any ({options})" for options, _, _ in rules))
    for flow in range(1, 60):
        filler = bytes(chance.choices(ALPHABET, k=chance.choice([0, 0, 1, 7, 70, 500, 1100])))
        if chance.random() < 0.3:
            filler = filler[:1] * len(filler)
        text = chance.choice(rules)[2]
        payload = chance.choice([text + filler, text.swapcase() + filler, filler + text])
        if where == "datagram":
            sids = host.sids(lone(Packet(protocol=UDP, payload=payload)))
        else:
            stream = Stream(flow)
            stream.data += b"-" * 400
            stream.turn()
            sids = host.sids(stream.segment(payload), stream)
        assert sids == [n for n, (_, regex, _) in enumerate(rules, 1) if regex.search(payload)]


def _compare_with_whole_searches(host, rules, segments):
    """Returns the number of alerts. The second stream meets a reload before each segment, so
    nothing is recalled, and its bytes are released from the store, so no find bounds a search."""
    image = database(*rules)
    host.go_live(*rules)

    def alerts(stream, is_afresh):
        for number, segment in enumerate(segments):
            if number % 50 == 49:
                stream.turn()
            if is_afresh:
                host.reload(image=image)
            suspect = stream.segment(b"", segment) if is_afresh else stream.segment(segment)
            yield host.sids(suspect.but(views=View.STREAM | View.PACKET), stream)

    recalled = list(alerts(Stream(1), is_afresh=False))
    assert recalled == list(alerts(Stream(2), is_afresh=True))
    return sum(map(len, recalled))


@pytest.mark.parametrize("count", [6, 60, 200])
def test_recalled_literals_give_the_alerts_of_a_whole_scan(host, count):
    chance = random.Random(count)
    texts = [chance.randbytes(chance.choice([2, 3, 5, 9, 40, 90])) for _ in range(count)]
    endings = [' content:"!"; distance:0;', ' content:"!";', " endswith;", " depth:3000;", ""]
    rules = [
        f'content:"|{text.hex(" ")}|"; fast_pattern;{ending}'
        for text, ending in zip(texts, itertools.cycle(endings))
    ]
    segments = []
    for _ in range(200):
        text = chance.choice([*texts, b"!" * len(texts), b"ab" * 400]) * chance.choice([1, 1, 1, 9])
        cut = chance.randrange(len(text))
        filler = b"-" * chance.choice([0, 30, 1200]) + b"!" * (chance.random() < 0.2)
        segments += filter(None, [filler + text[:cut], text[cut:]])
    segments.insert(100, b"".join(texts))
    assert _compare_with_whole_searches(host, rules, segments) > 50


def _random_chain(chance, words):
    options = []
    for place in range(chance.choice([1, 2, 2, 3])):
        word = chance.choice(words)
        negation = "!" if place and chance.random() < 0.1 else ""
        options.append(f'content:{negation}"{word}";' + " nocase;" * (chance.random() < 0.3))
        if place and chance.random() < 0.9:
            options[-1] += f" distance:{chance.choice([0, 0, 1, 7, -5, -60])};"
            if chance.random() < 0.8:
                options[-1] += f" within:{len(word) + chance.choice([0, 1, 7, 60, 300])};"
    if "!" not in options[marked := chance.randrange(len(options))]:
        options[marked] += " fast_pattern;"
    if chance.random() < 0.15:
        options[0] += f" offset:{chance.choice([0, 600])}; depth:{chance.choice([100, 4000])};"
    endings = ['pcre:"/^-{3,70}b/R";', "isdataat:70,relative;", "isdataat:!9,relative;"]
    return " ".join(options + chance.sample(endings, chance.random() < 0.2))


@pytest.mark.parametrize("count", [8, 80])
@pytest.mark.parametrize("seed", seeds(3))
def test_searches_around_the_finds_give_the_alerts_of_whole_searches(host, seed, count):
    chance = random.Random(seed)
    lengths = chance.choices([2, 3, 4, 6, 9, 50], k=count // 2)
    words = ["".join(chance.choices("abcAB%", k=length)) for length in lengths] + ["b" * 9]
    rules = [_random_chain(chance, words) for _ in range(count)]
    text = ""
    while len(text) < 30_000:
        for word in re.findall('"(.*?)"', chance.choice(rules)):
            text += chance.choice([word, word, word.upper()]) + "-" * chance.choice(
                [0, 0, 1, 7, 60]
            )
        text += chance.choice("--b") * chance.choice([0, 100, 900])
    segments = []
    while text:
        length = chance.choice([1, 2, 9, 60, 1400])
        segments.append(text[:length].encode())
        text = text[length:]
    assert _compare_with_whole_searches(host, rules, segments) > 10


FILLER = b"-" * 600


@pytest.mark.parametrize("others", [0, 20], ids=["few", "many"])
def test_a_match_may_end_with_the_first_new_byte_and_then_is_not_sought_again(host, others):
    host.load(
        'content:"needle"; content:"eye"; distance:2; within:5;',
        *(f'content:"other {number}";' for number in range(others)),
    )
    stream = Stream()
    assert host.sids(stream.segment(FILLER + b"needle....ey"), stream) == []
    assert host.sids(stream.segment(b"e"), stream) == [1]
    assert host.sids(stream.segment(FILLER), stream) == []
    searches = host.counter("searches")
    assert host.sids(stream.segment(b"."), stream) == []
    assert host.counter("searches") == searches


@pytest.mark.parametrize("obstacle", ["flowbit", "fact", "policy", "size"])
def test_old_bytes_are_searched_for_a_rule_that_they_have_not_met(host, obstacle):
    condition = {"flowbit": "flowbits:isset,a;", "size": "stream_size:client,>,9;"}
    host.load(
        f'flow:established; content:"needle"; {condition.get(obstacle, "")}',
        'content:"opener"; flowbits:set,a; flowbits:noalert;',
    )
    host.set_policy([RuleClasses(1, 0, off_in=obstacle == "policy")])
    stream = Stream()
    first = stream.segment(b"needle" + FILLER)
    if obstacle == "fact":
        first.facts &= ~Fact.ESTABLISHED
    assert host.sids(first, stream) == []
    host.set_policy()
    assert host.sids(stream.segment(b"opener").but(client_size=10), stream) == [1]


@pytest.mark.parametrize(
    "options",
    [
        'http.user_agent; content:"curl"; bsize:4;',
        'http.user_agent; content:"curl"; startswith;',
        'http.user_agent; content:"curl"; endswith;',
        'http.user_agent; content:"curl"; isdataat:!1,relative;',
        'http.header; content:"Connection: keep-alive"; http.user_agent; content:"curl"; depth:4;',
    ],
)
def test_a_literal_out_of_place_makes_no_candidate(host, options):
    host.load(f"alert http any any -> any any ({options})")
    for flow, (agent, sids) in enumerate([(b"libcurl/8", []), (b"curl", [1])], 1):
        stream = Stream(flow)
        head = b"GET / HTTP/1.1\r\nConnection: keep-alive\r\nUser-Agent: %s\r\n\r\n" % agent
        assert host.sids(stream.followed(head), stream) == sids
        assert host.counter("candidates") == len(sids)


def test_a_rule_for_other_ports_makes_no_candidate(host):
    host.load(
        'alert udp any any -> any 50:59 (content:"attack";)',
        'alert udp any 7 <> any any (content:"attack";)',
    )
    for source, destination, sids in [
        (49, 60, []),
        (1024, 59, [1]),
        (1024, 7, [2]),
        (7, 50, [1, 2]),
    ]:
        before = host.counter("candidates")
        ports = {"source_port": source, "destination_port": destination}
        assert host.sids(lone(Packet(protocol=UDP, payload=b"attack", **ports))) == sids
        assert host.counter("candidates") - before == len(sids)

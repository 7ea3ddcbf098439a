import json
import os
import random
from pathlib import Path

import pytest

from dfa_compiler.bundle import Bundle
from dfa_compiler.nic.automaton import build_automaton
from dfa_compiler.sampling import SampledProfile
from tests.cli.samples import assert_one_line_error, datagram
from tests.support.pcap import write_packets

# The first content looks the rarer, but every datagram has it.
RULES = """\
alert udp any any -> any any (msg:"Two"; content:"|9a 8b 7c f1 e2 d3|"; content:"knock"; sid:1;)
alert udp any any -> any any (msg:"Noisy"; content:"noise"; pcre:"/noise\\d/"; sid:2;)
"""
COMMON = bytes.fromhex("9a8b7cf1e2d3")


@pytest.fixture
def tune(weir):
    Path("test.rules").write_text(RULES)
    payloads = [b"knock", *[b"a noise"] * 9, *[b"a secret"] * 90]
    write_packets(Path("test.pcap"), [datagram(COMMON + payload) for payload in payloads])

    def tune(*flags, capture="test.pcap", output="tuned.bundle", **options):
        return weir(
            "compile", "-S", "test.rules", "--profile", capture, "-o", output, *flags, **options
        )

    return tune


def test_a_common_literal_gives_way_and_the_alerts_stay(tune, run, fired, stats):
    report = json.loads(tune("--json", check=True).stdout)["profile"]
    assert report["tuned"]["hits_per_megabyte"] < report["untuned"]["hits_per_megabyte"]

    run(rules="tuned.bundle", check=True)
    assert (fired(), stats()["stages"]["literal"]) == ([1], 10)


def test_the_rules_that_send_most_come_first(tune):
    reasons = json.loads(tune("--json", check=True).stdout)["profile"]["reasons"]
    assert [(it["sid"], it["packets"]) for it in reasons] == [(2, 9), (1, 1)]
    first, second = tune(check=True).stdout.splitlines()[-2:]
    assert (first.split()[0], first.split()[-1], second.split()[-1]) == ("9.00%", "Noisy", "Two")


def test_a_rebuilt_bundle_keeps_its_profile_which_holds_no_traffic(tune, weir, run, stats):
    tune(check=True)
    counts = Bundle(Path("tuned.bundle")).profile().counts
    assert counts[COMMON] == 100
    assert all(text in COMMON + b" knock noise" for text in counts)

    weir("compile", "-S", "tuned.bundle", "-o", "again.bundle", check=True)
    assert Path("again.bundle").read_bytes() == Path("tuned.bundle").read_bytes()
    assert "rebuilding" in run("--var", "A=1", rules="tuned.bundle", check=True).stderr
    assert stats()["stages"]["literal"] == 10


def test_a_capture_that_cannot_serve_leaves_no_bundle(tune):
    assert_one_line_error(tune(capture="absent.pcap"), "absent.pcap")
    assert_one_line_error(tune(output="test.pcap"), "overwrite", status=2)
    os.mkfifo("pipe")
    assert_one_line_error(tune(capture="pipe"), "file or folder", status=2)
    assert "no profile was taken" in tune(capture="test.rules").stderr
    write_packets(Path("test.pcap"), [datagram(b"")])
    assert_one_line_error(tune(), "no payload")
    assert not Path("tuned.bundle").exists()


def test_counts_are_those_of_a_plain_search():
    rng = random.Random(1)
    sample = bytes(rng.choices(b"\0\xffaA", k=5000))
    profile = SampledProfile(sample)
    for _ in range(200):
        text = bytes(rng.choices(b"\0\xffa", k=rng.randint(1, 8)))
        starts = range(len(sample))
        assert profile.count(text) == sum(sample.lower().startswith(text, at) for at in starts)


def test_states_are_in_order_of_their_visits():
    sample = b"xyz " * 30 + b"ab " * 20 + b"yzq " * 10 + b"a " * 5
    automaton = build_automaton([b"abc", b"xyz!", b"yzq", b"never"], SampledProfile(sample))
    visits, state = [0] * len(automaton.transitions), 0
    for byte in sample:
        state = automaton.transitions[state, byte]
        visits[state] += 1
    assert visits[1 : automaton.ranked_states] == [30, 30, 30, 25, 20, 10, 10]
    assert not any(visits[automaton.ranked_states : automaton.first_accepting])

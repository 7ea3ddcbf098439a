import pytest

from dfa_compiler.inspection import WINDOW_BYTES
from dfa_compiler.model import SourceFile
from dfa_compiler.nic.layout import Check, Source
from dfa_compiler.nic.tables import plan_rules
from dfa_compiler.rules import load_rules
from tests.parity.trials import tcp
from tests.support.connection import Connection
from tests.support.engines import read_stats, run_weir
from tests.support.pcap import write_packets


def plan_of(options):
    text = f'alert tcp any any -> any any (content:"wyvern"; {options} sid:1;)'
    (rule,) = load_rules([SourceFile("test.rules", text.encode())], {}).rules
    return plan_rules([rule])[0]


def zero_bytes(plan):
    return [
        check.offset
        for check in plan.checks
        if check == Check(Source.TRIGGER, check.offset, 1, 0xFFFFFFFF, 0, 0)
    ]


@pytest.mark.parametrize(
    ("options", "offsets"),
    [
        ("byte_jump:4,2,relative;", [2]),
        ("byte_jump:4,-10,relative,little;", [-7]),
        ('byte_jump:4,2,relative,from_beginning; pcre:"/^a/";', [2]),
        ("byte_jump:4,2,relative,from_beginning;", []),
        ("byte_jump:4,2,relative,from_beginning; dsize:>11;", [2]),
        ('byte_jump:4,2,relative,from_beginning; pcre:"/^a|b/";', []),
        ('byte_jump:4,2,relative,from_beginning; pcre:"/^a/m";', []),
        ('byte_jump:4,2,relative,from_beginning; pcre:"/^a/R";', []),
        ('byte_jump:4,2,relative,from_beginning; pcre:!"/^a/";', []),
        ("byte_jump:2,2,relative;", []),
        ("byte_jump:4,2,relative,string,dec;", []),
        ("byte_jump:4,2,relative,bitmask 0xff;", []),
    ],
)
def test_a_jump_that_must_land_in_the_window_has_no_top_byte(options, offsets):
    assert zero_bytes(plan_of(options)) == offsets


def test_a_rule_stays_armed_until_its_jump_could_land():
    assert plan_of("byte_jump:4,2,relative;").reach == WINDOW_BYTES


def test_a_framed_message_alerts_and_noise_stays_on_the_nic(tmp_path):
    rules = tmp_path / "test.rules"
    rules.write_text(
        'alert tcp any any -> any any (content:"|78 9c|"; offset:8; '
        "byte_jump:4,-10,relative,little,from_beginning,post_offset -1; "
        'isdataat:!2,relative; pcre:"/^[a-z]+/"; sid:1;)\n'
    )

    def run(length, *cuts):
        message = b"magic" + length.to_bytes(4, "little") + bytes(4) + b"\x78\x9c" + bytes(285)
        segments = [message[a:b] for a, b in zip((0, *cuts), (*cuts, None), strict=True)]
        capture = write_packets(tmp_path / "test.pcap", tcp(*segments)(Connection()))
        logs = tmp_path / f"{length}-{len(cuts)}"
        return len(run_weir(rules, capture, logs)), read_stats(logs)["host_packets"] > 0

    assert run(300) == run(300, 9, 14, 100) == (1, True)
    assert run(300 + (1 << 24)) == (0, False)

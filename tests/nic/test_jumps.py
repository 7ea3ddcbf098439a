import pytest

from dfa_compiler.inspection import WINDOW_BYTES
from dfa_compiler.model import SourceFile
from dfa_compiler.nic.layout import Check, Source
from dfa_compiler.nic.tables import plan_rules
from dfa_compiler.rules import load_rules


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

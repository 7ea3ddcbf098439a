"""Snort 3's syntax, and the words that differ between the dialects."""

import re

import pytest

from dfa_compiler.model import Content, Field, Size
from dfa_compiler.protocols import Buffer

ANY = "alert tcp any any -> any any"
TALOS = "metadata:ruleset community;"


@pytest.mark.parametrize(
    ("snort3", "suricata"),
    [
        (
            'content:"a",nocase,offset 1,depth 4; content:!"b", distance 0, within 2;',
            'content:"a"; nocase; offset:1; depth:4; content:!"b"; distance:0; within:2;',
        ),
        (
            'content:"ab",fast_pattern,fast_pattern_offset 1,fast_pattern_length 1;',
            'content:"ab"; fast_pattern;',
        ),
        (r'content:"a;b,\"\x41\n|00|\|",nocase;', 'content:"a|3b|b,|22 41 0a 00 7c|"; nocase;'),
        ('http_uri; content:"a"; pcre:"/b/R";', 'http.uri; content:"a"; pcre:"/b/R";'),
        (
            'http_raw_uri:with_body; bufferlen:3<=>9; raw_data; content:"a";',
            'urilen:2<>10,raw; content:"a";',
        ),
        ('http_header:field User-Agent; content:"a";', 'http.user_agent; content:"a";'),
        ('http_version; content:"a";', 'http.protocol; content:"a";'),
        (
            'flow:to_client; http_raw_body; content:"a";',
            'flow:to_client; http.response_body; content:"a";',
        ),
        ('content:"a"; regex:"/b/s",nocase,relative;', 'content:"a"; pcre:"/b/siR";'),
        ('content:"a"; service:http,imap; rem:"a; b"; enable:yes;', 'content:"a";'),
        ('content:"a",nocase; isdataat:!0,relative;', 'content:"a"; nocase; endswith;'),
        ("stream_size:>5,to_server; service:ftp;", "stream_size:client,>,5;"),
    ],
)
def test_snort3_says_the_same_in_other_words(parse, snort3, suricata):
    assert parse(snort3) == parse(suricata)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("http", "http any any -> any any"),
        ("icmp $HOME_NET -> any", "icmp $HOME_NET any -> any any"),
        ("tcp any <> any 80", "tcp any any <> any 80"),
        ("tcp any 80 -> any", "tcp any 80 -> any any"),
    ],
)
def test_short_headers(parse, short, full):
    assert parse(header=f"alert {short}") == parse(header=f"alert {full}")


@pytest.mark.parametrize(
    ("option", "buffer", "part"),
    [
        ("http_uri:path", b"/a/b?c=d#e", b"/a/b"),
        ("http_uri:query", b"/a/b?c=d#e", b"c=d"),
        ("http_uri:query", b"/a/b", None),
        ("http_raw_uri:path", b"http://h:1/a?b", b"/a"),
        ("http_uri:host", b"http://h:1/a", b"h"),
        ("http_uri:port", b"http://h:1/a", b"1"),
        ("http_header:field x-a", b"B: x-a: 1\r\nX-A: 2\r\n", b"2"),
        ("http_raw_header:field x-a", b"Ax-a: 1\r\n", None),
    ],
)
def test_parts_of_buffers(parse, option, buffer, part):
    present, tests = parse(f'{option}; content:"a";').buffers
    assert present.tests[0].pattern == tests.transforms[0].argument
    found = re.search(tests.transforms[0].argument, buffer)
    assert (found and found[1]) == part


def test_rules_over_several_lines_with_comments(load):
    loaded = load(
        """
        /* Not a rule:
        alert tcp (sid:9;) */
        alert http
        (
            msg:"a # b /* c */";  # A comment with a " in it (and this)
            # content:"x";
            content:"a", /* why */
                nocase;
            reference:url,example.org/ #top;
            sid:1;
        )
#begin
alert tcp (content:"a",nocase; sid:8;)
#end
        alert tcp (content:"left open",nocase; sid:2;
        alert tcp (content:"a",nocase; sid:3;) # Done
        /* Never closed
        alert tcp (sid:7;)
        """
    )
    assert [(rule.sid, rule.message) for rule in loaded.rules] == [(1, "a # b /* c */"), (3, "")]
    assert loaded.rules[0].payload == (Content(b"a", nocase=True),)
    assert [(refusal.line, refusal.sid) for refusal in loaded.refused] == [(16, 2), (18, None)]


def test_begin_and_end_are_plain_comments_in_other_dialects(load):
    assert len(load(f"#begin\n{ANY} (sid:1;)\n#end").rules) == 1


@pytest.mark.parametrize(
    ("evidence", "neighbour", "in_uri"),
    [
        ("", "", b"a"),
        ("", 'content:"c",nocase;', b"b"),
        ("", 'http_uri; content:"c";', b"b"),
        ("", 'content:"c"; http_uri;', b"a"),
        ("service:http;", 'content:"c"; nocase;', b"b"),
        ("depth:1;", 'content:"c",nocase;', b"a"),
        ('pcre:"/c/H";', 'content:"c",nocase;', b"a"),
    ],
)
def test_the_rule_decides_its_dialect_or_else_its_file(load, evidence, neighbour, in_uri):
    others = "".join(f"{ANY} ({neighbour} sid:{sid};)\n" for sid in (2, 3))
    rule = load(f'{others}{ANY} (content:"a"; http_uri; content:"b"; {evidence} sid:1;)').rules[0]
    assert (rule.buffers[0].buffer, rule.buffers[0].tests[0].pattern) == (Buffer.HTTP_URI, in_uri)


def test_what_snort2_means_otherwise(parse):
    options = 'urilen:3<>9; content:"a"; fast_pattern:only;'
    meanings = [
        (rule.buffers[0].buffer, rule.buffers[0].tests[0], rule.payload[0].nocase)
        for rule in (parse(options), parse(options + TALOS))
    ]
    assert meanings == [
        (Buffer.HTTP_URI, Size(4, 8), False),
        (Buffer.HTTP_URI_RAW, Size(3, 9), True),
    ]
    (test,) = parse(f"fragoffset:16; {TALOS}").fields
    assert (test.field, test.low) == (Field.FRAGMENT_OFFSET, 16)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('content:"a",width 16;', "'width' is not supported"),
        ('content:"a",depth 1,within 2;', "cannot be mixed"),
        ('http_uri:path,query; content:"a";', "only one part"),
        ('http_header:field a b; content:"a";', "name of a header"),
        ('flow:to_client; http_header:request; content:"a";', "conflicting directions"),
        ('http_raw_body; content:"a";', "without flow:to_server"),
        ('http_param:"a"; content:"a",nocase;', "keyword 'http_param' is not supported"),
        ("enable:no;", "disabled"),
    ],
)
def test_refusals(refusal, options, cause):
    assert cause in refusal(options)

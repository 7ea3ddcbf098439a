import codecs
import random

import pytest

from dfa_compiler.model import CompileError, Content, Refusal
from dfa_compiler.rules import load_rules, read_sources

ANY = "tcp any any -> any any"
CLEAN = f"""\
# A comment
alert {ANY} (msg:"one"; content:"a b"; nocase; sid:1;)

drop udp $HOME_NET any -> any [53,5353] (msg:"two"; dsize:>9; sid:2;)
"""


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("; ", ";\t").replace("\nalert ", "\n\talert\t"),
        CLEAN.replace("; ", "; \\ \n# inside\n    "),
        CLEAN.rstrip() + "\\",
        CLEAN.replace(";)", "; ) # why; (see above)"),
        CLEAN.replace(";)", ";) # see C:\\").replace("\n\n", "\n"),
        CLEAN.replace("; ", "; \\ # why\n"),
        CLEAN.replace("; ", '; # the "why \\\n'),
        CLEAN.replace("; ", ";\xa0"),
        CLEAN.replace(";)", ")"),
        CLEAN.replace("# A comment", "# C:\\"),
        CLEAN.replace("msg", "MSG").replace("alert", "ALERT"),
        codecs.BOM_UTF8 + CLEAN.encode().replace(b"drop", codecs.BOM_UTF8 + b"drop"),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    ],
    ids=range(17),
)
def test_untidy_files_load_like_clean_ones(load, data):
    assert load(data) == load(CLEAN)
    assert len(load(data).rules) == 2


def test_latin_1_keeps_its_bytes_in_patterns_and_its_letters_in_messages(load):
    (rule,) = load(f'alert {ANY} (msg:"é"; content:"é\xa0\x85"; sid:1;)'.encode("latin-1")).rules
    assert (rule.message, rule.payload) == ("é", (Content(b"\xe9\xa0\x85"),))


def test_a_refusal_names_its_place_and_the_others_load(load):
    loaded = load(f'{CLEAN}alert {ANY} (msg:"sid:5"; \\\n geoip:a; sid:3;)\nalert {ANY} (rev:1;)')
    assert (loaded.total, [rule.sid for rule in loaded.rules]) == (4, [2, 1])
    assert loaded.refused == [
        Refusal("test.rules", 5, 3, "keyword 'geoip' is not supported"),
        Refusal("test.rules", 7, None, "the rule has no sid"),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"alert {ANY}", "no options"),
        (f"alert {ANY} (sid:1;", "does not end in ';)'"),
        (f"alert {ANY} (sid:1;) alert {ANY} (sid:2;)", "text after the closing ')'"),
        (f"alert {ANY} (sid:0;)", "sid: 0 is not between 1 and"),
        (f"alert {ANY} (sid:{'9' * 5000};)", "sid: expected a number"),
        (f'alert {ANY} (msg:"{"a" * 10**6}"; sid:1;)', "longer than 1,000,000 characters"),
    ],
    ids=lambda text: text[:40],
)
def test_broken_lines(load, line, cause):
    (refused,) = load(line).refused
    assert cause in refused.reason


@pytest.mark.parametrize(
    "option", ["content:<a; b>", "tls.subject:!<a>", "filename:<a>", "flowbits:set,<a>"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_curly_quotes_never_become_part_of_a_value(load, option, encoding):
    option = option.replace("<", "\u201c").replace(">", "\u201d")
    (refused,) = load(f"alert {ANY} ({option}; sid:1;)".encode(encoding)).refused
    assert "curly quotes" in refused.reason


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.replace(" ", "\xa0").encode(), "no-break spaces"),
        (CLEAN.replace(" ", "\xa0").encode("latin-1"), "no-break spaces"),
        (CLEAN.partition("\n")[2].encode("utf-16-le"), "UTF-16 with a byte-order mark"),
    ],
    ids=range(3),
)
def test_what_only_looks_like_a_rule(load, data, cause):
    assert cause in load(data).refused[0].reason


def test_a_continued_pattern_may_hold_what_looks_like_a_comment(load):
    (rule,) = load(f'alert {ANY} (content:"a) #b\\\nc"; sid:1;)').rules
    assert rule.payload == (Content(b"a) #bc"),)


def test_names_in_capitals(tmp_path):
    (tmp_path / "LOCAL.RULES").write_text(CLEAN)
    (tmp_path / "OWN.THRESHOLD.CONF").write_text("SUPPRESS GEN_ID 1, SIG_ID 2")
    rules = load_rules(read_sources([tmp_path, tmp_path / "OWN.THRESHOLD.CONF"]), {}).rules
    assert [(rule.sid, rule.no_alert) for rule in rules] == [(2, True), (1, False)]


def test_a_block_comment_in_utf_16(load):
    text = "#begin\nalert tcp (sid:1;)\n#end\nalert tcp (sid:2;)\n"
    assert [rule.sid for rule in load(text.encode("utf-16")).rules] == [2]


def test_the_highest_rev_of_a_sid_wins(load):
    options = ["rev:1;", 'rev:2; msg:"wins";', "rev:2;", "gid:2;"]
    loaded = load("\n".join(f"alert {ANY} (sid:1; {text})" for text in options))
    assert [(rule.gid, rule.message) for rule in loaded.rules] == [(1, "wins"), (2, "")]
    reason = "duplicate sid: rev 2 at test.rules:2 is loaded"
    assert loaded.refused == [Refusal("test.rules", line, 1, reason) for line in (1, 3)]


def test_rules_come_in_the_order_of_evaluation(load):
    ordered = [
        ("pass", 9, ""),
        ("drop", 8, ""),
        ("alert", 7, "flowbits:set,a;"),
        ("alert", 6, "flowbits:isset,a; flowbits:unset,a;"),
        ("alert", 5, "flowbits:isnotset,a;"),
        ("alert", 4, "priority:1;"),
        ("alert", 1, ""),
        ("alert", 2, ""),
    ]
    lines = [f"{action} {ANY} ({options} sid:{sid};)" for action, sid, options in ordered]
    rules = load("\n".join(reversed(lines))).rules
    assert [rule.sid for rule in rules] == [sid for _, sid, _ in ordered]


def test_damaged_rules_are_refused_in_one_printable_line(load):
    seed = (
        b'alert tcp [$HOME_NET,!10.1.0.0/16,::1/64] 1:9 <> any ![80,9:] (msg:"m"; flow:to_server; '
        b'content:"a|00|"; depth:4; fast_pattern:0,1; byte_extract:1,0,n,string,hex; ttl:1-9; '
        b'pcre:"/a(b)/Ri"; byte_test:1,!&,n,0; byte_jump:2,0,post_offset -1; flags:S+,12; tos:x1; '
        b"byte_math:bytes 1,offset 0,oper +,rvalue 1,result m; isdataat:!m; flowbits:isset,a|b; "
        b"threshold:type limit,track by_src,count 1,seconds 1; metadata:a b; sid:1;)"
    )
    assert load(seed).refused == []
    generator = random.Random(1)
    pieces = [b"", *(bytes([byte]) for byte in b'\0\xff\\"|;:,!$[]()/-<0 x'), "²٣".encode()]
    lines = []
    for _ in range(4000):
        line = bytearray(seed)
        for _ in range(generator.randint(1, 2)):
            start = generator.randrange(len(line))
            line[start : start + generator.randrange(4)] = generator.choice(pieces)
        lines.append(line)
    loaded = load(b"\n".join(lines) + generator.randbytes(20_000))
    assert loaded.total >= 3900
    assert all(refused.reason.isprintable() for refused in loaded.refused)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "b.rules").write_text(f"alert {ANY} (classtype:mine; sid:1;)")
    (tmp_path / "a.rules").write_text(f"alert {ANY} (classtype:bad-unknown; sid:2;)")
    (tmp_path / "._a.rules").write_bytes(b"\0")
    (tmp_path / "LICENSE").write_text("text")
    (tmp_path / "classification.config").write_text("# x\nconfig classification: Mine,My own, 1\n")
    return tmp_path


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["."], ["a.rules", "b.rules", "classification.config"]),
        (["b.rules"], ["b.rules", "classification.config"]),
        (["b.rules", "."], ["b.rules", "classification.config", "a.rules"]),
    ],
)
def test_sources(folder, paths, names):
    sources = read_sources([folder / path for path in paths])
    assert [source.name for source in sources] == [str(folder / name) for name in names]


def test_classification_config_adds_to_the_standard_classes(folder):
    loaded = load_rules(read_sources([folder]), {})
    assert loaded.total == 2
    assert [(rule.category, rule.priority) for rule in loaded.rules] == [
        ("My own", 1),
        ("Potentially Bad Traffic", 2),
    ]


def test_a_damaged_classification_config_is_an_error(folder):
    (folder / "classification.config").write_text("\nconfig classification: mine,1\n")
    with pytest.raises(CompileError, match=r"classification\.config:2: expected"):
        load_rules(read_sources([folder]), {})


def test_paths_without_rules(tmp_path):
    with pytest.raises(CompileError, match=r"holds no \*\.rules"):
        read_sources([tmp_path])
    with pytest.raises(CompileError, match=r"cannot read .*absent\.rules: No such file"):
        read_sources([tmp_path / "absent.rules"])

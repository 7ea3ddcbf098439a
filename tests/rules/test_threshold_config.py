import pytest

from dfa_compiler.model import (
    Addresses,
    CompileError,
    SourceFile,
    Suppression,
    Threshold,
    ThresholdKind,
    Track,
)
from dfa_compiler.rules import load_rules, read_sources

RULES = b"""\
alert ip any any -> any any (sid:1;)
alert ip any any -> any any (threshold:type both,track by_dst,count 9,seconds 9; sid:2;)
alert ip any any -> any any (gid:3; sid:3;)
"""
OWN = Threshold(ThresholdKind.BOTH, Track.BY_DESTINATION, 9, 9)
RATE = "type limit, track by_src, count 1, seconds 60"
LIMIT = Threshold(ThresholdKind.LIMIT, Track.BY_SOURCE, 1, 60)


def configured(text):
    sources = [SourceFile("a.rules", RULES), SourceFile("threshold.config", text.encode())]
    return load_rules(sources, {"ONE": "0.0.0.1"}).rules


@pytest.mark.parametrize(
    ("ids", "silenced"),
    [("1, sig_id 2", [2]), ("1,sig_id 0", [1, 2]), ("0, sig_id 0", [1, 2, 3]), ("1, sig_id 3", [])],
)
def test_suppress(ids, silenced):
    assert [r.sid for r in configured(f"suppress gen_id {ids} # why") if r.no_alert] == silenced


def test_suppress_for_addresses():
    first, second, _ = configured(
        "suppress gen_id 1, sig_id 1, track by_either, ip [$ONE, 0.0.0.4/31]\n"
        "suppress gen_id 1, sig_id 0, track by_dst, ip $ONE"
    )
    wide = Suppression(Track.BY_DESTINATION, Addresses(((1, 1),), ()))
    assert first.suppressions == (Suppression(Track.BY_BOTH, Addresses(((1, 1), (4, 5)), ())), wide)
    assert (second.suppressions, second.no_alert) == ((wide,), False)


@pytest.mark.parametrize(
    ("text", "thresholds"),
    [
        (f"threshold gen_id 1, sig_id 2, \\\n {RATE}", [None, LIMIT, None]),
        (f"event_filter gen_id 1, sig_id 0, {RATE}", [LIMIT, OWN, None]),
        (
            f"event_filter gen_id 1, sig_id 1, {RATE.replace('1', '-1')}\n"
            f"event_filter gen_id 0, sig_id 0, {RATE}",
            [None, OWN, LIMIT],
        ),
    ],
)
def test_thresholds(text, thresholds):
    assert [rule.threshold for rule in configured(text)] == thresholds


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("supress gen_id 1, sig_id 1", "expected suppress, threshold or event_filter"),
        ("suppress gen_id 1", "sig_id is missing"),
        ("suppress gen_id 0, sig_id 1", "sig_id must be 0 too"),
        ("suppress gen_id 1, sig_id 1, track by_src", "both track and ip"),
        ("suppress gen_id 1, sig_id 1, track by_src, ip 1.2.3", "not an address"),
        ("threshold gen_id 1, sig_id 1, type limit", "track is missing"),
        ("rate_filter gen_id 1, sig_id 1", "rate_filter is not supported"),
    ],
)
def test_a_bad_line_is_an_error(line, cause):
    with pytest.raises(CompileError, match=f"^threshold.config:2: .*{cause}"):
        configured(f"# first\n{line}")


def test_it_is_found_beside_the_rules_or_given(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "a.rules").write_bytes(RULES)
    (tmp_path / "rules" / "threshold.config").write_text("suppress gen_id 1, sig_id 1")
    (tmp_path / "site-threshold.conf").write_text("suppress gen_id 3, sig_id 3")
    loaded = load_rules(read_sources([tmp_path / "rules", tmp_path / "site-threshold.conf"]), {})
    assert (loaded.total, [rule.sid for rule in loaded.rules if rule.no_alert]) == (3, [1, 3])

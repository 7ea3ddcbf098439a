import json
import os
import random
from pathlib import Path

import pytest

from tests.cli.samples import RULES, assert_one_line_error


def bad_rule(sid):
    return f'alert tcp any any -> any any (content:"x"; no_such_keyword; sid:{sid};)\n'


@pytest.fixture
def compile_rules(weir):
    def compile_rules(text, *flags, output="out.bundle", **options):
        Path("test.rules").write_bytes(os.fsencode(text))
        return weir("compile", "-S", "test.rules", "-o", output, *flags, **options)

    return compile_rules


def test_good_rules_compile_quietly_and_repeatably(compile_rules):
    done = compile_rules(RULES, check=True)
    assert (done.stdout, done.stderr) == ("Wrote out.bundle. Rules: 2 loaded.\n", "")
    compile_rules(RULES, output="again.bundle", check=True)
    assert Path("out.bundle").read_bytes() == Path("again.bundle").read_bytes()


def test_a_bad_rule_is_refused_and_the_others_load(compile_rules):
    done = compile_rules(RULES + bad_rule(7) + "nonsense\n", "--json", check=True)
    report = json.loads(done.stdout)
    first, second = (refusal.pop("reason") for refusal in report["refused"])
    assert report == {
        "rules": 4,
        "loaded": 2,
        "refused": [
            {"file": "test.rules", "line": 3, "sid": 7},
            {"file": "test.rules", "line": 4, "sid": None},
        ],
    }
    assert "no_such_keyword" in first
    assert done.stderr == f"test.rules:3: sid 7: {first}\ntest.rules:4: no sid: {second}\n"


def test_many_refusals_are_counted_by_cause(compile_rules):
    done = compile_rules(RULES + "".join(map(bad_rule, range(10, 1510))), check=True)
    lines = done.stderr.splitlines()
    assert len(lines) == 22
    assert "1,480 more were refused; --json lists each" in lines[20]
    assert lines[21].split()[0] == "1,500"


def test_a_rare_mistake_is_not_lost_among_common_ones(compile_rules):
    done = compile_rules(RULES + "".join(map(bad_rule, range(10, 50))) + "alret tcp", check=True)
    assert "unknown action 'alret'" in done.stderr.splitlines()[19]


@pytest.mark.parametrize("text", ["", "# Only a comment\n", bad_rule(1)])
def test_no_rule_is_an_error_that_keeps_the_old_bundle(compile_rules, text):
    Path("out.bundle").write_text("old")
    done = compile_rules(text, "--json")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("weir: no rules loaded")
    assert json.loads(done.stdout)["loaded"] == 0
    assert Path("out.bundle").read_text() == "old"


def test_binary_junk_stays_text(compile_rules):
    done = compile_rules(random.Random(1).randbytes(20_000))
    assert done.returncode == 1
    assert done.stderr.replace("\n", "").isprintable()


def test_files_and_folders_mix(weir):
    Path("more").mkdir()
    for sid in 8, 9:
        Path(f"more/{sid}.rules").write_text(f"alert ip any any -> any any (sid:{sid};)")
    for flags in ["-S", "test.rules", "-S", "more"], ["-S", "test.rules", "more"]:
        done = weir("compile", *flags, "-o", "out.bundle", "--json", check=True)
        assert json.loads(done.stdout)["loaded"] == 4


def test_rules_from_a_pipe(weir):
    done = weir("compile", "-S", "/dev/stdin", "-o", "out.bundle", input=RULES, check=True)
    assert "2 loaded" in done.stdout


def test_missing_rules(weir):
    assert_one_line_error(weir("compile", "-S", "no\nsuch", "-o", "out"), r"no\nsuch", "No such")


def test_a_bad_variable(compile_rules):
    assert_one_line_error(compile_rules(RULES, "--var", "HOME_NET=[10.0.0.0/99]"), "HOME_NET")


@pytest.mark.parametrize("output", ["missing/out.bundle", ".", "/dev/full"])
def test_an_output_that_cannot_be_written(compile_rules, output):
    assert_one_line_error(compile_rules(RULES, output=output), output, "cannot be written")
    assert sorted(path.name for path in Path().iterdir()) == ["test.pcap", "test.rules"]


def test_the_output_never_replaces_the_rules(compile_rules):
    assert_one_line_error(compile_rules(RULES, output="./test.rules"), "overwrite", status=2)
    assert Path("test.rules").read_text() == RULES


def test_the_output_keeps_its_link_and_mode(compile_rules):
    Path("real.bundle").touch(0o600)
    Path("out.bundle").symlink_to("real.bundle")
    compile_rules(RULES, check=True)
    assert Path("out.bundle").is_symlink()
    assert Path("real.bundle").stat().st_size > 0
    assert Path("real.bundle").stat().st_mode & 0o777 == 0o600

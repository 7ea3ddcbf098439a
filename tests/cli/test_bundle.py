import json
from pathlib import Path

import pytest

from dfa_compiler.bundle import Bundle, CompiledRules, Recipe, encode_bundle, is_bundle
from dfa_compiler.model import CompileError, SourceFile
from tests.cli.samples import assert_one_line_error

FORMAT_1 = Path(__file__).with_name("format-1.bundle")
"""The rules of samples.py with HOME_NET=10.0.0.0/24. Never regenerate it."""

RECIPE = Recipe([SourceFile("caf\udce9.rules", b"\xff rule"), SourceFile("b", b"")], {"A": "1"})
COMPILED = CompiledRules(3, 2, b"nic", b"host", [(6, 2**127, 1, 5)], [(4, 0, 0, 1)])
ENCODED = b"".join(encode_bundle(RECIPE, COMPILED))


@pytest.fixture
def bundle(weir):
    """Named like a rule file, since only the contents count. Its own rule file is gone."""
    weir("compile", "-S", "test.rules", "-o", "b.rules", "--var", "HOME_NET=10.0.0.1", check=True)
    Path("test.rules").unlink()
    return Path("b.rules")


def test_a_bundle_gives_back_what_went_in():
    Path("b").write_bytes(ENCODED)
    bundle = Bundle(Path("b"))
    assert bundle.is_current
    assert Recipe(bundle.sources(), bundle.variables) == RECIPE
    assert bundle.compiled() == COMPILED


def test_any_changed_or_missing_byte_is_noticed():
    path = Path("b")
    for at in range(len(ENCODED)):
        before, byte, after = ENCODED[:at], ENCODED[at], ENCODED[at + 1 :]
        flipped = [before + bytes([byte ^ bit]) + after for bit in (0x01, 0x80)]
        for damaged in (*flipped, before + after, before or ENCODED + b"\n"):
            path.write_bytes(damaged)
            assert is_bundle(path)
            with pytest.raises(CompileError, match="damaged"):
                Bundle(path)


def test_a_bundle_runs_without_its_rule_files(run, fired, bundle):
    assert run(rules=bundle, check=True).stderr == ""
    assert fired() == [2, 1]
    assert run("--var", "HOME_NET=10.0.0.1", rules=bundle, check=True).stderr == ""


def test_other_variables_rebuild_it(run, fired, bundle):
    before = bundle.read_bytes()
    assert "other variables" in run("--var", "HOME_NET=10.0.0.2", rules=bundle, check=True).stderr
    assert fired() == [2]
    assert bundle.read_bytes() == before


def test_more_rules_rebuild_it_with_its_variables(run, fired, bundle):
    Path("more").write_text('alert udp ![$HOME_NET,10.0.0.2] any -> any any (content:"e"; sid:3;)')
    Path("yet").write_text('alert udp $HOME_NET any -> any any (content:"hello"; sid:4;)')
    assert "combined" in run("-S", "more", "yet", rules=bundle, check=True).stderr
    assert fired() == [2, 4, 1]


def test_bundles_must_agree_on_variables(run, bundle):
    assert_one_line_error(run("-S", FORMAT_1, rules=bundle), "--var HOME_NET=", status=2)
    run("-S", FORMAT_1, "--var", "HOME_NET=10.0.0.1", rules=bundle, check=True)


def test_format_1_runs_in_every_release(run, fired):
    assert "another version" in run(rules=FORMAT_1, check=True).stderr
    assert fired() == [2, 1]


def test_compile_brings_a_bundle_up_to_date_in_place(weir):
    Path("b").write_bytes(FORMAT_1.read_bytes())
    done = weir("compile", "-S", "b", "-o", "b", "--json", check=True)
    assert json.loads(done.stdout) == {"rules": 2, "loaded": 2, "refused": []}
    assert Bundle(Path("b")).is_current
    assert Bundle(Path("b")).variables == {"HOME_NET": "10.0.0.0/24"}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (ENCODED[:100], "damaged"),
        (b"\0" + ENCODED[1:], "damaged"),
        (ENCODED[:8] + b"\2" + ENCODED[9:], "newer Weir"),
    ],
    ids=["cut", "magic", "newer"],
)
def test_an_unusable_bundle_gets_one_line(run, contents, cause):
    Path("b").write_bytes(contents)
    assert_one_line_error(run(rules="b"), "b: ", cause)
    assert not Path("logs").exists()

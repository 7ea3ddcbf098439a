"""p4c's committed output. None of this needs p4c."""

import json
import shutil
import subprocess
import sys

import pytest

from p4src.compile import WEIR, CompileError, Program, compile_program, examples
from tests.p4.harness import FEATURES, ROOT, STATEFUL, compiled

programs = pytest.mark.parametrize(
    "program", [WEIR, FEATURES, STATEFUL, *examples()], ids=lambda program: program.source.stem
)


@programs
def test_output_is_not_stale(program):
    assert not program.is_stale(), f"run `python -m p4src.compile {program.source}`"


@pytest.mark.parametrize("edited", ["weir.p4", "policy.p4", "constants.h"])
def test_an_edit_makes_the_output_stale(tmp_path, edited):
    folder = shutil.copytree(WEIR.source.parent, tmp_path / "p4src")
    with (folder / edited).open("a") as source:
        source.write("#define EDITED 1\n")
    assert Program(folder / "weir.p4").is_stale()


@programs
def test_output_names_no_machine(program):
    text = program.bmv2_json.read_text() + program.p4info.read_text()
    assert "source_info" not in text
    assert '"/' not in text


def test_branches_on_the_externs_result_survive():
    """p4c deletes them if it believes that the extern leaves the result alone."""
    conditions = json.dumps(compiled(WEIR)[0]["pipelines"][0]["conditionals"])
    assert conditions.count('["result", "next"]') == 2
    assert '["result", "match_id"]' in conditions
    assert '["result", "flow_classes"]' in conditions
    assert '["host", "$valid$"]' in conditions


def test_compiling_without_p4c_says_so(tmp_path):
    command = [sys.executable, "-m", "p4src.compile"]
    done = subprocess.run(
        command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: neither p4c-bm2-ss nor p4c is on PATH")


@pytest.mark.skipif(not shutil.which("p4c-bm2-ss"), reason="needs p4c")
def test_a_space_in_the_checkouts_path_does_not_cost_the_source(tmp_path, monkeypatch, capfd):
    folder = tmp_path / "my clone"
    folder.mkdir()
    (folder / "included.p4").write_text("#error it was found\n")
    monkeypatch.setattr("p4src.compile.INCLUDE_FOLDER", folder)
    source = tmp_path / "mine.p4"
    source.write_text('#include "included.p4"\n')
    with pytest.raises(CompileError):
        compile_program(Program(source))
    assert source.exists()
    assert "it was found" in capfd.readouterr().err

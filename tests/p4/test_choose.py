"""How the build picks its program. None of this needs p4c."""

import shutil
import subprocess
import sys

import pytest

from p4src.compile import WEIR, Program
from tests.p4.harness import FEATURES, ROOT

ROUTER = Program(ROOT / "examples/router/router.p4")


@pytest.fixture
def choose(tmp_path):
    def choose(source):
        command = [sys.executable, "-m", "p4src.choose", tmp_path / "json", tmp_path / "p4info"]
        environment = {"PATH": str(tmp_path), "WEIR_P4": str(source)}
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    return choose


def test_a_users_program_and_then_weirs_again(choose, tmp_path):
    for source, program in (ROUTER.source, ROUTER), ("", WEIR):
        assert choose(source).returncode == 0
        assert (tmp_path / "json").read_bytes() == program.bmv2_json.read_bytes()
        assert (tmp_path / "p4info").read_bytes() == program.p4info.read_bytes()
    written = (tmp_path / "json").stat().st_mtime_ns
    assert choose("").returncode == 0
    assert (tmp_path / "json").stat().st_mtime_ns == written


def test_only_an_edited_program_needs_p4c(choose, tmp_path):
    source = shutil.copytree(ROUTER.source.parent, tmp_path / "mine") / "router.p4"
    assert choose(source).returncode == 0
    source.write_text(source.read_text() + "// edited\n")
    assert choose(source).stderr.startswith("error: neither p4c-bm2-ss nor p4c is on PATH")


def test_a_program_depends_on_what_it_includes_from_weir():
    assert WEIR.source.with_name("policy.p4").resolve() in ROUTER.sources()


@pytest.mark.parametrize(
    ("source", "message"),
    [("missing.p4", "there is no P4 program missing.p4"), (FEATURES.source, "never applies")],
    ids=["missing", "without inspection"],
)
def test_an_unusable_program_is_explained(choose, tmp_path, source, message):
    done = choose(source)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []

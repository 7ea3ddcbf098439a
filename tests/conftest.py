import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build_dir():
    """Meson's build folder."""
    return ROOT / os.environ.get("WEIR_BUILD", "build/release")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds public rule sets and captures."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public rule sets and captures are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def weir_command():
    return Path(sysconfig.get_path("scripts"), "weir")


@pytest.fixture(scope="session")
def weir(weir_command):
    """Runs the installed command and returns the CompletedProcess, with its output as text.

    Keyword arguments go to subprocess.run; `check=True` shows stderr when the command fails.
    """

    def run(*arguments, check=False, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        done = subprocess.run(
            [weir_command, *map(str, arguments)], **{**defaults, "timeout": 600, **options}
        )
        assert "Traceback" not in str(done.stderr), done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    return run

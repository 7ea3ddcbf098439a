"""setuptools, with a step that puts what Meson builds into the wheel.

An editable install skips that step, and its tools: `make` builds into the environment instead.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.errors import PlatformError

# The generators of C code import the compiler, and with it NumPy.
_BUILD_TOOLS = ["meson>=1.3", "ninja", "numpy>=1.26"]

_DEBIAN_PACKAGES = {
    "jansson": "libjansson-dev",
    "libdpdk": "libdpdk-dev",
    "libhs": "libhyperscan-dev" if os.uname().machine == "x86_64" else "libvectorscan-dev",
    "libmd": "libmd-dev",
    "libpcre2-8": "libpcre2-dev",
    "zlib": "zlib1g-dev",
}


def get_requires_for_build_wheel(config_settings=None):
    return [*build_meta.get_requires_for_build_wheel(config_settings), *_BUILD_TOOLS]


def missing_packages() -> dict[str, str]:
    """What the build lacks, and the Debian package of each."""
    missing = {}
    if "CC" not in os.environ and not any(map(shutil.which, ("cc", "gcc", "clang"))):
        missing["a C compiler"] = "gcc"
    if not shutil.which("pkg-config"):
        return missing | {"pkg-config": "pkgconf"}
    for library, package in _DEBIAN_PACKAGES.items():
        if subprocess.run(["pkg-config", "--exists", library], check=False).returncode:
            missing[library] = package
    return missing


class BuildWithPrograms(build_py):
    def run(self) -> None:
        if self.editable_mode:
            super().run()
            return
        if missing := missing_packages():
            raise PlatformError(
                f"Weir's build needs {', '.join(missing)}. "
                f"On Debian: apt install {' '.join(missing.values())}"
            )
        # Files of an earlier build would end up in the wheel.
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        prefix = Path(self.build_lib, "targets", "built").absolute()
        # pip keeps the build's packages off Python's own path.
        packages = ",".join(path for path in sys.path if path.endswith("-packages"))
        options = ["-Dtests=disabled", "-Dwerror=false", "-Ddebug=false", "-Dstrip=true"]
        with tempfile.TemporaryDirectory() as folder:
            setup = ["setup", folder, f"--prefix={prefix}", f"-Dpython_path={packages}", *options]
            for step in setup, ["install", "-C", folder]:
                self.spawn([sys.executable, "-m", "mesonbuild.mesonmain", *step])


class PlatformWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        """The programs fit any Python 3, on this kind of machine."""
        return "py3", "none", sysconfig.get_platform().replace("-", "_").replace(".", "_")

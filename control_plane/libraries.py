"""The system's libraries that a program needs, and the Debian package of each that is missing."""

import os
import re
import subprocess
from pathlib import Path

from control_plane.errors import CommandError

_LINKED = re.compile(r"^\s*(\S+) => (?:not found|(.+) \(0x)", re.MULTILINE)
_IRREGULAR = {
    "libhs": "libhyperscan5" if os.uname().machine == "x86_64" else "libvectorscan5",
    "libz": "zlib1g",
}


def linked_libraries(program: Path) -> dict[str, str]:
    """The path of each, which is empty if it is missing. The loader lists them, as for `ldd`."""
    environment = {**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"}
    listing = subprocess.run(
        [program], env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    return dict(_LINKED.findall(os.fsdecode(listing.stdout)))


def check_libraries(program: Path) -> None:
    if missing := [name for name, path in linked_libraries(program).items() if not path]:
        packages = " ".join(map(_debian_package, missing))
        raise CommandError(
            f"the data plane needs {', '.join(missing)}. On Debian: apt install {packages}"
        )


def _debian_package(library: str) -> str:
    """By the rule of Debian's policy manual, section 8.1."""
    name, _, version = library.partition(".so.")
    return _IRREGULAR.get(name) or f"{name}{'-' * name[-1].isdigit()}{version}".replace("_", "-")

"""The system's libraries that a program needs, and the Debian package of each that is missing."""

import os
import re
import string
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
        raise _lacking("the data plane", missing)


def check_drivers(program: Path, device: str) -> None:
    """DPDK loads a virtual device's drivers as it starts, so the loader does not list them."""
    eal = [path for name, path in linked_libraries(program).items() if "librte_eal" in name]
    if not any(eal):
        return
    folder, version = Path(eal[0]).parent, eal[0].rpartition(".so.")[2]
    present = tuple(path.name.partition(".")[0] for path in folder.glob("librte_*_*.so.*"))
    # A device's name is its driver's with any ending.
    needed = "librte_mempool_ring", f"librte_{device.rstrip(string.digits)}"
    if missing := [f"{name}.so.{version}" for name in needed if not name.startswith(present)]:
        raise _lacking(device, missing)


def _lacking(subject: str, libraries: list[str]) -> CommandError:
    names, packages = ", ".join(libraries), " ".join(map(_debian_package, libraries))
    return CommandError(f"{subject} needs {names}. On Debian: apt install {packages}")


def _debian_package(library: str) -> str:
    """By the rule of Debian's policy manual, section 8.1."""
    name, _, version = library.partition(".so.")
    return _IRREGULAR.get(name) or f"{name}{'-' * name[-1].isdigit()}{version}".replace("_", "-")

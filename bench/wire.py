"""Two veth pairs with an engine inline between them: `near` - `a` ... `b` - `far`."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from bench.suricata import SETTINGS
from bench.weir import PROGRAM

_SET_UP = """
echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6
ip link add name near type veth peer name a
ip link add name far type veth peer name b
for port in near a b far; do ip link set dev $port up; done
exec "$@"
"""

# As many full frames as the 64 MiB that Weir has for a port.
_RING_FRAMES = 40_000


def parse_inside(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Starts the module `parser.prog` again, in a network namespace that has the wire."""
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        again = [sys.executable, "-um", parser.prog, *sys.argv[1:], "--inside"]
        os.execvp("unshare", ["unshare", "--net", "sh", "-ec", _SET_UP, "sh", *again])
    return options


@contextlib.contextmanager
def workplace() -> Iterator[Path]:
    """A folder for the engines. One that fails ends the benchmark with its last words."""
    try:
        with tempfile.TemporaryDirectory() as name:
            yield Path(name)
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: {error.cmd[0]} failed. {os.fsdecode(error.stderr or b'')}".strip())


def frames_arrived() -> int:
    lines = Path("/proc/self/net/dev").read_text().splitlines()
    return next(int(line.split()[2]) for line in lines if line.split()[0] == "far:")


def weir(
    rules: Path, folder: Path, *more: str, ports: tuple[str, str] = ("a", "b")
) -> contextlib.AbstractContextManager[None]:
    flags: list[str | Path] = ["--ips", "-i", ports[0], "-i", ports[1], "-S", rules, "-l", folder]
    return _running([PROGRAM, "run", *flags, "-k", "none", *more], b"weir: ready", folder)


def suricata(rules: Path, folder: Path) -> contextlib.AbstractContextManager[None]:
    shared = {"threads": 1, "copy-mode": "ips", "use-mmap": True, "ring-size": _RING_FRAMES}
    ports = [
        {**shared, "interface": port, "copy-iface": other, "cluster-id": number, "defrag": False}
        for number, (port, other) in enumerate([("a", "b"), ("b", "a")], 1)
    ]
    settings = folder / "suricata.yaml"
    inline = {**SETTINGS, "runmode": "workers", "af-packet": ports}
    settings.write_text(yaml.safe_dump(inline, version=(1, 1)))
    flags: list[str | Path] = ["-c", settings, "--af-packet", "-S", rules, "-l", folder]
    return _running(["suricata", *flags, "-k", "none"], b"Engine started", folder)


@contextlib.contextmanager
def _running(command: Sequence[str | Path], ready: bytes, folder: Path) -> Iterator[None]:
    said = folder / "output"
    environment = {**os.environ, "WEIR_RUN_DIR": str(folder)}
    with (
        said.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            while ready not in said.read_bytes():
                if process.poll() is not None:
                    raise subprocess.CalledProcessError(
                        1, command, stderr=said.read_bytes()[-2000:]
                    )
                time.sleep(0.1)
            yield
        finally:
            process.terminate()

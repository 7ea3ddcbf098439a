"""The folder that the processes of one instance share, and how a command finds it."""

import fcntl
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from control_plane.errors import CommandError

SUPERVISOR = "supervisor"
NIC = "nic"
HOST_MATCHER = "host-matcher"
CONTROL_PLANE = "control-plane"
ROLES = (SUPERVISOR, NIC, HOST_MATCHER, CONTROL_PLANE)

_PORTS = "ports"
_GLANCES = 20
_GLANCE_SECONDS = 0.01


@dataclass(frozen=True)
class RunFolder:
    """A process holds a lock on its role's pid file, so a file that outlives it misleads nobody."""

    path: Path

    @property
    def p4runtime_socket(self) -> Path:
        return self.path / "p4runtime.sock"

    @property
    def messages(self) -> Path:
        return self.path / "messages"

    @property
    def settings(self) -> Path:
        return self.path / "settings"

    @property
    def ready(self) -> Path:
        """Made by the control plane, once packets flow and it answers."""
        return self.path / "ready"

    @property
    def journal(self) -> Path:
        return self.path / "tables.journal"

    @property
    def installed(self) -> Path:
        """Exists once the NIC has its first rules."""
        return self.path / "installed"

    @property
    def started_with(self) -> Path:
        """The sources that `weir run` was given, whatever has replaced them since."""
        return self.path / "started-with"

    @property
    def unsettled(self) -> Path:
        """Exists while the tables are between two loadouts."""
        return self.path / "unsettled"

    @property
    def rules_summary(self) -> Path:
        return self.path / "rules-summary"

    def ports(self) -> list[str]:
        try:
            return (self.path / _PORTS).read_text().splitlines()
        except FileNotFoundError:
            return []

    def note_ports(self, ports: Sequence[str]) -> None:
        (self.path / _PORTS).write_text("\n".join(ports))

    def command(self, role: str) -> Path:
        return self.path / f"{role}.command"

    def loadout(self, generation: int) -> Path:
        return self.path / f"bank-{generation % 2}"

    def clear(self) -> None:
        """Forgets all of an earlier NIC. The locks and the pipe may be in use."""
        for path in self.path.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.suffix != ".pid" and path.name not in (self.messages.name, _PORTS):
                path.unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def final_stats(self, role: str) -> Path:
        return self.path / f"{role}-stats.json"

    def claim(self, role: str) -> int | None:
        """A descriptor that holds the role while it is open, or None when the role is taken."""
        descriptor = os.open(self.path / f"{role}.pid", os.O_RDWR | os.O_CREAT, 0o600)
        # `pid_of` holds the lock too, for an instant.
        for _ in range(_GLANCES):
            if _lock(descriptor, fcntl.LOCK_EX):
                os.ftruncate(descriptor, 0)
                return descriptor
            time.sleep(_GLANCE_SECONDS)
        os.close(descriptor)
        return None

    def pid_of(self, role: str) -> int | None:
        try:
            with (self.path / f"{role}.pid").open() as file:
                if _lock(file.fileno(), fcntl.LOCK_SH):
                    return None
                return int(file.read())
        except (FileNotFoundError, ValueError):
            return None

    def is_in_use(self) -> bool:
        return bool(self.pid_of(SUPERVISOR) or self.pid_of(NIC))


def _lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def runs_folder() -> Path:
    if chosen := os.environ.get("WEIR_RUN_DIR"):
        return Path(chosen).absolute()
    if os.geteuid() == 0:
        return Path("/run/weir")
    if session := os.environ.get("XDG_RUNTIME_DIR"):
        return Path(session, "weir")
    return Path(f"/tmp/weir-{os.geteuid()}")


def _namespace() -> str:
    return str(Path("/proc/self/ns/net").stat().st_ino)


def _instances() -> list[RunFolder]:
    return [RunFolder(path) for path in sorted(runs_folder().glob("[0-9]*-" + "[0-9a-f]" * 8))]


def make_run_folder(ports: Sequence[str]) -> RunFolder:
    """The same ports in the same network namespace always get the same folder."""
    parent = runs_folder()
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = parent.stat()
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise CommandError(f"{parent}: others can write to this folder; set WEIR_RUN_DIR")
    # A hash, because a socket's path must be short and a DPDK device's name need not be.
    name = hashlib.sha256(os.fsencode("\0".join(sorted(ports)))).hexdigest()[:8]
    folder = parent / f"{_namespace()}-{name}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return RunFolder(folder)


def neighbours() -> list[RunFolder]:
    """The instances that run in this network namespace."""
    prefix = f"{_namespace()}-"
    return [each for each in _instances() if each.path.name.startswith(prefix) and each.is_in_use()]


def find_instance() -> RunFolder:
    running = neighbours() or [each for each in _instances() if each.is_in_use()]
    if not running:
        raise CommandError(f"no `weir run -i` of this user is running (looked in {runs_folder()})")
    if len(running) > 1:
        choices = ", ".join(f"unix:{each.p4runtime_socket}" for each in running)
        raise CommandError(f"several instances are running; choose with --p4runtime: {choices}")
    return running[0]

"""Starts the processes of an instance, restarts them when they die, and stops them in order."""

import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from control_plane.drivers.interface import UnreachableError
from control_plane.errors import CommandError
from control_plane.live.memory import FRUGAL_ENVIRONMENT
from control_plane.live.processes import Messages, Process, adopt, describe_end, spawn
from control_plane.live.run_folder import CONTROL_PLANE, HOST_MATCHER, NIC, RunFolder
from control_plane.live.target import Target
from control_plane.terminal import tell, warn

_NAMES = {NIC: "the NIC", HOST_MATCHER: "the host matcher", CONTROL_PLANE: "the control plane"}
_POLL_SECONDS = 0.02
_DRAIN_SECONDS = 20
_RESTART_SECONDS = 2
"""A process that keeps dying is started no more often than this."""


class StopRequestedError(Exception):
    def __init__(self, number: int) -> None:
        self.number = number


class ExplainedError(Exception):
    """A process has failed, and has said why."""


class Supervisor:
    def __init__(self, folder: RunFolder, target: Target) -> None:
        self._folder, self._target = folder, target
        self._commands = {
            NIC: list(target.nic_command()),
            HOST_MATCHER: list(target.host_command()),
            CONTROL_PLANE: [sys.executable, "-Pm", "control_plane.live.daemon", str(folder.path)],
        }
        self._processes = {role: found for role in _NAMES if (found := adopt(folder, role))}
        self._messages = Messages(folder)
        self._restarted: dict[str, float] = {}
        self._restarts_due: dict[str, float] = {}
        self.is_ready = False
        self._signals, signals_input = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(signals_input)

    def has(self, role: str) -> bool:
        return role in self._processes

    def runs_as_asked(self, role: str) -> bool:
        """Whether an adopted process was started as we would start it, and from the same build."""
        if not self.has(role):
            return False
        return self._folder.command(role).read_text() == self._invocation(role)

    def _invocation(self, role: str) -> str:
        """A NIC and a host matcher of different builds cannot share their link."""
        command = self._commands[role]
        return json.dumps([command, Path(command[0]).stat().st_mtime_ns])

    def start(self) -> None:
        """Starts whatever is not running, and returns when packets flow."""
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: None)
        self._folder.ready.unlink(missing_ok=True)
        if not self.has(NIC):
            self._spawn(NIC)
        self._watch_until(self._nic_answers)
        for role in HOST_MATCHER, CONTROL_PLANE:
            if not self.has(role):
                self._spawn(role)
        self._watch_until(self._folder.ready.exists)
        self.is_ready = True

    def watch(self) -> None:
        """Ends only by an exception."""
        while True:
            due = min(self._restarts_due.values(), default=None)
            self._step(None if due is None else max(0, due - time.monotonic()))

    def stop(self, *roles: str) -> None:
        """The NIC goes first, since it drains through the host matcher."""
        for role in roles or _NAMES:
            if process := self._processes.pop(role, None):
                self._stop(role, process)
        self._relay()

    def _stop(self, role: str, process: Process) -> None:
        process.send_signal(signal.SIGTERM)
        process.send_signal(signal.SIGCONT)
        if not process.has_ended(_DRAIN_SECONDS):
            warn(f"{_NAMES[role]} did not stop within {_DRAIN_SECONDS} s, and is killed")
            process.send_signal(signal.SIGKILL)
            process.has_ended(_DRAIN_SECONDS)
        process.reap()

    def _spawn(self, role: str) -> None:
        command = self._commands[role]
        self._folder.command(role).write_text(self._invocation(role))
        variables = FRUGAL_ENVIRONMENT if role == CONTROL_PLANE else {}
        self._processes[role] = spawn(
            self._folder, role, command, self._messages.fileno(), variables
        )

    def _nic_answers(self) -> bool:
        driver = self._target.connect()
        try:
            driver.stats()
        except UnreachableError:
            return False
        finally:
            driver.close()
        return True

    def _watch_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._step(_POLL_SECONDS)
        self._relay()

    def _step(self, timeout: float | None) -> None:
        ends = [process.fileno() for process in self._processes.values()]
        select.select([self._signals, self._messages.fileno(), *ends], [], [], timeout)
        self._relay()
        self._take_signals()
        for role in _NAMES:
            if self.has(role) and self._processes[role].has_ended():
                self._handle_end(role, self._processes.pop(role).reap())
        for role, due in list(self._restarts_due.items()):
            if due <= time.monotonic():
                del self._restarts_due[role]
                self._restarted[role] = time.monotonic()
                self._spawn(role)

    def _relay(self) -> None:
        for line in self._messages.lines():
            tell(line)

    def _take_signals(self) -> None:
        try:
            numbers = os.read(self._signals, 256)
        except BlockingIOError:
            return
        for number in numbers:
            if number != signal.SIGHUP:
                raise StopRequestedError(number)
            if self.has(CONTROL_PLANE):
                self._processes[CONTROL_PLANE].send_signal(signal.SIGHUP)

    def _handle_end(self, role: str, status: int | None) -> None:
        self._relay()
        if role == CONTROL_PLANE:
            self._folder.ready.unlink(missing_ok=True)
        cause = f"{_NAMES[role]} {describe_end(status)}"
        if role == NIC or not self.is_ready:
            raise ExplainedError if status == 1 else CommandError(cause)
        warn(f"{cause}; restarting it")
        self._restarts_due[role] = self._restarted.get(role, -_RESTART_SECONDS) + _RESTART_SECONDS

"""The supervisor's processes. They outlive it, and its successor adopts them."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence

from control_plane.errors import CommandError
from control_plane.live.run_folder import RunFolder


class Process:
    """It can be given to `select`, and is readable once it has ended."""

    def __init__(self, pid: int, child: subprocess.Popen[bytes] | None = None) -> None:
        self.pid = pid
        self._child = child
        self._descriptor = os.pidfd_open(pid)

    def fileno(self) -> int:
        return self._descriptor

    def has_ended(self, wait_seconds: float = 0) -> bool:
        return bool(select.select([self], [], [], wait_seconds)[0])

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._descriptor, number)

    def reap(self) -> int | None:
        """As Popen's `returncode`. That of an adopted process cannot be known."""
        os.close(self._descriptor)
        return self._child.wait() if self._child else None


def describe_end(status: int | None) -> str:
    if status is None:
        return "ended"
    return f"died: {signal.strsignal(-status)}" if status < 0 else f"ended with status {status}"


def adopt(folder: RunFolder, role: str) -> Process | None:
    pid = folder.pid_of(role)
    try:
        return Process(pid) if pid else None
    except ProcessLookupError:
        return None


def spawn(
    folder: RunFolder,
    role: str,
    command: Sequence[str],
    messages: int,
    variables: Mapping[str, str],
) -> Process:
    claim = folder.claim(role)
    if claim is None:
        raise CommandError(f"{folder.path}: another process is still the {role}")
    # SIGHUP must wait until the process is able to take it.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    try:
        # A session of its own keeps Ctrl-C from stopping the processes in the wrong order.
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=messages,
            stderr=messages,
            env={**os.environ, **variables},
            pass_fds=[claim],
            start_new_session=True,
        )
        os.write(claim, f"{child.pid}\n".encode())
    finally:
        os.close(claim)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return Process(child.pid, child)


class Messages:
    """What the processes print. With no supervisor, a named pipe neither blocks nor breaks."""

    def __init__(self, folder: RunFolder) -> None:
        with contextlib.suppress(FileExistsError):
            os.mkfifo(folder.messages, 0o600)
        self._descriptor = os.open(folder.messages, os.O_RDWR | os.O_NONBLOCK)
        self._unfinished = b""

    def fileno(self) -> int:
        return self._descriptor

    def lines(self) -> list[str]:
        with contextlib.suppress(BlockingIOError):
            self._unfinished += os.read(self._descriptor, 1 << 16)
        *lines, self._unfinished = self._unfinished.split(b"\n")
        return [os.fsdecode(line) for line in lines if line]

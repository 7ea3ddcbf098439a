"""Appends lines to a log that the host matcher writes too."""

import contextlib
import os
import stat
from pathlib import Path


class SharedLog:
    """A named pipe needs no reader to be opened, and is waited for only with `waits`."""

    def __init__(self, path: Path, *, waits: bool = False) -> None:
        with contextlib.ExitStack() as stack:
            if path.is_fifo():
                stack.callback(os.close, os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        os.set_blocking(descriptor, waits)
        self._file = os.fdopen(descriptor, "ab", buffering=0)

    def write(self, line: bytes) -> None:
        """Raises OSError, and leaves no part of the line."""
        descriptor, done = self._file.fileno(), 0
        try:
            while done < len(line):
                done += os.write(descriptor, line[done:])
        except OSError:
            status = os.fstat(descriptor)
            if done and stat.S_ISREG(status.st_mode) and status.st_size == self._file.tell():
                self._file.truncate(status.st_size - done)
            raise

    def close(self) -> None:
        self._file.close()

"""Writes the table `host_state`, for a target that cannot watch the host matcher itself."""

import contextlib
import threading
import time
from pathlib import Path

from control_plane.drivers.interface import Change, Driver, DriverError, Operation
from control_plane.host_matcher import HostMatcher
from control_plane.p4_entries import TableEntry
from p4src import constants

_INTERVAL_SECONDS = 0.1
_LONGEST_SILENCE_SECONDS = 5


class HostWatch:
    """The driver must be its own."""

    def __init__(self, folder: Path, driver: Driver) -> None:
        self._host = HostMatcher.connect(folder, _LONGEST_SILENCE_SECONDS)
        self._driver = driver
        self._written: int | None = None

    def start(self) -> None:
        self._look()
        threading.Thread(target=self._run, name="host watch", daemon=True).start()

    def _run(self) -> None:
        while True:
            time.sleep(_INTERVAL_SECONDS)
            with contextlib.suppress(DriverError):
                self._look()

    def _look(self) -> None:
        state = constants.HOST_DOWN
        with contextlib.suppress(DriverError):
            if self._host.stats()["host_generations"]:
                state = constants.HOST_UP
        if state != self._written:
            self._written = None
            entry = TableEntry("host_state", {}, "set_host_state", {"condition": state}, 0, True)
            self._driver.write([Change(Operation.MODIFY, entry)])
            self._written = state

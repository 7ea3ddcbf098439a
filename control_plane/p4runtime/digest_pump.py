"""The thread that takes digests from the target."""

import threading
from collections.abc import Callable, Sequence

from control_plane.drivers.interface import Digest, Driver, DriverError, UnsupportedError
from control_plane.errors import CommandError
from control_plane.terminal import warn

_WAIT_SECONDS = 0.2
# Without it, discarding a flood's digests a few at a time would take a core.
_GATHERING_SECONDS = 0.005

Listener = Callable[[Sequence[Digest]], None]


class DigestPump:
    """It starts with the first listener, so that digests wait in the target until then."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._listeners: list[Listener] = []
        self._interests: list[Callable[[], bool]] = []
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="digests", daemon=True)

    def listen(self, listener: Listener, is_interested: Callable[[], bool] = lambda: True) -> None:
        """While no listener is interested, digests are discarded unread."""
        self._interests.append(is_interested)
        self._listeners.append(listener)
        if len(self._listeners) == 1:
            self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._listeners:
            self._thread.join()

    def _are_wanted(self) -> bool:
        return any(is_interested() for is_interested in self._interests)

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._deliver(self._driver.take_wanted_digests(_WAIT_SECONDS, self._are_wanted))
                if not self._are_wanted():
                    self._stopped.wait(_GATHERING_SECONDS)
            except UnsupportedError:
                return
            except DriverError:
                self._stopped.wait(_WAIT_SECONDS)

    def _deliver(self, digests: Sequence[Digest]) -> None:
        for listener in self._listeners if digests else ():
            try:
                listener(digests)
            except (CommandError, OSError) as error:
                warn(f"a match report was lost: {error}")

"""Keeps the host matcher loaded with what the NIC expects of it, also after it was restarted."""

import contextlib
import itertools
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from control_plane.drivers.interface import DriverError, UnreachableError
from control_plane.host_matcher import HostMatcher
from control_plane.host_policy import host_policy
from control_plane.live.run_folder import HOST_MATCHER, RunFolder
from control_plane.p4_entries import TableEntry
from dfa_compiler.bundle import Buffer

_POLL_SECONDS = 0.02
_START_SECONDS = 15
_LOAD_SECONDS = 20
_ANSWER_SECONDS = 2
"""A host matcher that is stopped must not hold up a table write or `weir status` for long."""


class HostKeeper:
    """A host matcher that does not answer is told later, when it catches up."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._loader = HostMatcher.connect(folder.path, _LOAD_SECONDS)
        self._asker = HostMatcher.connect(folder.path, _ANSWER_SECONDS)

        self._banks_lock = threading.Lock()
        self._databases: dict[int, Buffer] = {}
        self._generations_to_free: set[int] = set()
        self._loaded_pid: int | None = None
        self._must_reopen_logs = False

        self._tables_lock = threading.Lock()
        self._tables: dict[str, Sequence[TableEntry]] = {}
        self._knows_tables = False

    def expect(self, generation: int, database: Buffer) -> None:
        self._databases[generation] = database

    def load_bank(self, generation: int, database: Buffer) -> None:
        """Raises DriverError unless the host matcher now has it."""
        self.wait_to_catch_up()
        with self._banks_lock:
            self._loader.load_bank(generation, database)
            self.expect(generation, database)

    def free_bank(self, generation: int) -> None:
        with self._banks_lock:
            self._databases.pop(generation, None)
            self._generations_to_free.add(generation)
        self.try_to_catch_up()

    def mirror(self, table: str, entries: Sequence[TableEntry]) -> None:
        with self._tables_lock:
            was_in_step, self._knows_tables = self._knows_tables, False
            self._tables[table] = entries
        if was_in_step:
            with contextlib.suppress(DriverError):
                self._send_tables()

    def reopen_logs(self) -> None:
        self._must_reopen_logs = True
        self.try_to_catch_up()

    def stats(self) -> Mapping[str, Any]:
        """Empty when it does not answer."""
        try:
            return self._asker.stats()
        except DriverError:
            return {}

    def try_to_catch_up(self) -> None:
        with contextlib.suppress(DriverError):
            self._catch_up()

    def wait_to_catch_up(self) -> None:
        """For one that may be starting."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            try:
                self._catch_up()
                return self._check_that_it_answers()
            except UnreachableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_SECONDS)

    def _catch_up(self) -> None:
        with self._banks_lock:
            pid = self._folder.pid_of(HOST_MATCHER)
            if pid is None:
                raise UnreachableError("the host matcher is not running")
            if pid != self._loaded_pid:
                self._restore()
                self._loaded_pid = pid
            self._send_tables()
            if self._generations_to_free:
                self._check_that_it_answers()
            for generation in list(self._generations_to_free):
                self._loader.free_bank(generation)
                self._generations_to_free.remove(generation)
            if self._must_reopen_logs:
                self._asker.reopen_logs()
                self._must_reopen_logs = False

    def _check_that_it_answers(self) -> None:
        """The loader would wait far longer for one that is stopped."""
        self._asker.stats()

    def _restore(self) -> None:
        # It may be one that an earlier control plane loaded, whose banks are in use.
        loaded = self._asker.stats()["host_generations"]
        for generation, database in self._databases.items():
            if generation not in loaded:
                self._loader.load_bank(generation, database)
        self._knows_tables = False
        self._send_tables()
        self._loader.start()

    def _send_tables(self) -> None:
        with self._tables_lock:
            if not self._knows_tables:
                self._asker.set_policy(host_policy(itertools.chain(*self._tables.values())))
                self._knows_tables = True

"""The driver of bmv2. Tables go over its P4Runtime, and banks to our module inside it."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from control_plane.drivers.bmv2_links import read_link_counts
from control_plane.drivers.bmv2_pipeline import Bmv2Pipeline
from control_plane.drivers.bmv2_session import Session
from control_plane.drivers.dpdk import DpdkDriver
from control_plane.drivers.interface import Driver
from p4src import constants

SOCKET_NAME = "bmv2.sock"
DRAIN_SECONDS = 0.3
"""bmv2 does not say what its queues hold, so we leave them this long to empty."""

_HOST_STATES = {constants.HOST_UP: "up", constants.HOST_DOWN: "down"}


class Bmv2Driver(Bmv2Pipeline, Driver):
    def __init__(self, folder: Path, session: Session) -> None:
        """The session stays open, since a switch has only one controller for all its drivers."""
        super().__init__(session)
        self._folder = folder
        self._module = DpdkDriver.connect(folder)

    def load_bank(self, generation: int, nic_tables: bytes, classifiers: bytes) -> None:
        self._module.load_bank(generation, nic_tables, classifiers)

    def free_bank(self, generation: int) -> None:
        if generation in self._module.stats()["generations"]:
            time.sleep(DRAIN_SECONDS)
            self._module.free_bank(generation)

    def flows(self, limit: int) -> Sequence[Mapping[str, Any]]:
        return self._module.flows(limit)

    def stats(self) -> Mapping[str, Any]:
        stats = {**self._module.stats(), **read_link_counts(self._folder), "host_state": "down"}
        if self._session.has_pipeline():
            for counter, prefix in ("outcomes", "OUTCOME"), ("treatments", "TREATMENT"):
                stats[counter] = self._named_counts(counter, prefix)
            if entry := self.default_entry("host_state"):
                stats["host_state"] = _HOST_STATES[entry.parameters["condition"]]
        return stats

    def close(self) -> None:
        self._module.close()

    def _named_counts(self, name: str, prefix: str) -> dict[str, int]:
        counter = self._schema.counters.named(name)
        counts = self.read_counters(counter.preamble.id, range(counter.size))
        names = constants.names(prefix)
        return {names[index]: count.packets for index, count in enumerate(counts)}

"""The client of the host matcher, which is the same program on every target."""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from control_plane.control_socket import PATIENCE_SECONDS, Channel, ControlSocket
from dfa_compiler.bundle import Buffer

SOCKET_NAME = "host.sock"

_RULE_CLASS = struct.Struct("=3I")


class RuleClass(NamedTuple):
    classes: int
    off_in: int = 0
    """A mask of the rule sets in which the rule is off."""


class HostMatcher:
    """Calls raise the errors of control_plane/drivers/interface.py."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @classmethod
    def connect(cls, folder: Path, patience: float = PATIENCE_SECONDS) -> Self:
        """For the host matcher of a run folder, also across its restarts."""
        return cls(ControlSocket(folder / SOCKET_NAME, "the host matcher", patience))

    def start(self) -> None:
        """Joins the NIC, if it has not. Until then the NIC takes the host to be down."""
        self._channel.call("start")

    def load_bank(self, generation: int, database: Buffer) -> None:
        """Fills the generation's bank, replacing what it held."""
        self._channel.call("load_database", database, generation=generation)

    def free_bank(self, generation: int) -> None:
        """Frees the generation's bank, if it is loaded. The NIC's bank is to be freed first."""
        self._channel.call("free_database", generation=generation)

    def set_rule_classes(self, rules: Mapping[int, tuple[int, int]]) -> None:
        """Replaces the whole table, which gives the RuleClass of each sid."""
        rows = (_RULE_CLASS.pack(sid, *rules[sid]) for sid in sorted(rules))
        self._channel.call("set_rule_classes", b"".join(rows))

    def reopen_logs(self) -> None:
        self._channel.call("reopen_logs")

    def stats(self) -> Mapping[str, Any]:
        """The host's part of stats.json."""
        return self._channel.call("stats").fields

    def close(self) -> None:
        self._channel.close()

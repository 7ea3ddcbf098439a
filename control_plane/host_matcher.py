"""The client of the host matcher, which is the same program on every target."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from control_plane.control_socket import PATIENCE_SECONDS, Channel, ControlSocket
from dfa_compiler.bundle import Buffer

SOCKET_NAME = "host.sock"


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

    def set_policy(self, policy: Buffer) -> None:
        """Replaces what `encode_host_policy` gave before. A bank must be loaded."""
        self._channel.call("set_policy", policy)

    def reopen_logs(self) -> None:
        self._channel.call("reopen_logs")

    def stats(self) -> Mapping[str, Any]:
        """The host's part of stats.json."""
        return self._channel.call("stats").fields

    def close(self) -> None:
        self._channel.close()

"""The driver of the software NIC."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from control_plane.control_socket import PATIENCE_SECONDS, Channel, ControlSocket
from control_plane.drivers.interface import Change, Count, Driver
from control_plane.p4_entries import encode_entries
from dfa_compiler.bundle import Buffer

SOCKET_NAME = "nic.sock"


class DpdkDriver(Driver):
    def __init__(self, channel: Channel, digest_channel: Channel | None = None) -> None:
        self._channel = channel
        self._digest_channel = digest_channel or channel

    @classmethod
    def connect(cls, folder: Path, patience: float = PATIENCE_SECONDS) -> Self:
        """For the NIC of a run folder. Calls raise UnreachableError until that listens."""
        return cls(*(ControlSocket(folder / SOCKET_NAME, "the NIC", patience) for _ in range(2)))

    def start(self) -> None:
        """Begins to read the ports, if it has not. A bank must be loaded."""
        self._channel.call("start")

    def write(self, changes: Sequence[Change]) -> None:
        self.write_encoded(encode_entries(change.entry for change in changes))

    def write_encoded(self, changes: Buffer) -> None:
        """Takes what control_plane/p4_entries.py has encoded."""
        self._channel.call("write", changes)

    def read_counters(self, counter: int, indices: range) -> Sequence[Count]:
        reply = self._channel.call("read_counters", id=counter, **_span(indices))
        return [Count(*pair) for pair in reply.fields["counts"]]

    def load_bank(self, generation: int, nic_tables: Buffer, classifiers: Buffer) -> None:
        self._channel.call(
            "load_bank", nic_tables, classifiers, generation=generation, split=len(nic_tables)
        )

    def free_bank(self, generation: int) -> None:
        self._channel.call("free_bank", generation=generation)

    def stats(self) -> Mapping[str, Any]:
        return self._channel.call("stats").fields

    def close(self) -> None:
        self._channel.close()
        self._digest_channel.close()


def _span(indices: range) -> dict[str, int]:
    return {"first": indices.start, "count": len(indices)}

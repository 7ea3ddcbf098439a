"""The driver of the software NIC."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

from control_plane import p4_changes
from control_plane.control_socket import PATIENCE_SECONDS, Channel, ControlSocket
from control_plane.drivers.interface import (
    Change,
    CloneSession,
    Count,
    Digest,
    Driver,
    DriverError,
    Operation,
    Rates,
    Replica,
)
from control_plane.p4_entries import EntryError, TableEntry
from dfa_compiler.bundle import Buffer
from dfa_compiler.protocols import Service
from p4src.p4info import Array, weir_schema

SOCKET_NAME = "nic.sock"

_IMAGE_ALIGNMENT = 64
_PROTOCOL_NAMES = {1: "ICMP", 6: "TCP", 17: "UDP", 58: "IPv6-ICMP"}


class DpdkDriver(Driver):
    writes_at_once = True

    def __init__(self, channel: Channel, digest_channel: Channel | None = None) -> None:
        self._channel = channel
        self._digest_channel = digest_channel or channel

    @classmethod
    def connect(cls, folder: Path, patience: float = PATIENCE_SECONDS) -> Self:
        """For the NIC of a run folder. Calls raise UnreachableError until that listens."""
        return cls(*(ControlSocket(folder / SOCKET_NAME, "the NIC", patience) for _ in range(2)))

    def start(self) -> None:
        """Begins to read the ports, if it has not."""
        self._channel.call("start")

    def write(self, changes: Sequence[Change]) -> None:
        self._change(
            p4_changes.Delete(each.entry) if each.operation == Operation.DELETE else each.entry
            for each in changes
        )

    def write_encoded(self, changes: Buffer) -> None:
        """Takes what control_plane/p4_changes.py has encoded."""
        self._channel.call("write", changes)

    def read_counters(self, counter: int, indices: range) -> Sequence[Count]:
        name = _named(weir_schema().counters, counter)
        return self._read_counts([p4_changes.counter_read(name, indices)])

    def read_direct_counters(self, entries: Sequence[TableEntry]) -> Sequence[Count]:
        counters = weir_schema().counters
        return self._read_counts(
            p4_changes.counter_read(_direct(counters, entry), entry) for entry in entries
        )

    def set_meters(self, meter: int, indices: range, rates: Rates | None) -> None:
        self._set_meter(_named(weir_schema().meters, meter), indices, rates)

    def set_direct_meter(self, entry: TableEntry, rates: Rates | None) -> None:
        self._set_meter(_direct(weir_schema().meters, entry), entry, rates)

    def read_registers(self, register: int, indices: range) -> Sequence[int]:
        read = p4_changes.register_read(_named(weir_schema().registers, register), indices)
        return p4_changes.decode_registers(self._channel.call("read", read).data)

    def write_registers(self, register: int, indices: range, value: int) -> None:
        name = _named(weir_schema().registers, register)
        self._change([p4_changes.SetRegister(name, indices, value)])

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        clone = clone or CloneSession(())
        replicas = _replicas(clone.replicas)
        self._change([p4_changes.SetCloneSession(session, replicas, clone.truncate_to)])

    def set_multicast_group(self, group: int, replicas: Sequence[Replica] | None) -> None:
        self._change([p4_changes.SetMulticastGroup(group, _replicas(replicas or ()))])

    def take_digests(self, timeout: float) -> Sequence[Digest]:
        return self.take_wanted_digests(timeout, lambda: True)

    def take_wanted_digests(
        self, timeout: float, are_wanted: Callable[[], bool]
    ) -> Sequence[Digest]:
        taken = self._digest_channel.call("take_digests", wait=timeout).data
        return [digest for digest, _ in timed_digests(taken)] if are_wanted() else []

    def load_bank(self, generation: int, nic_tables: Buffer, classifiers: Buffer) -> None:
        padding = bytes(-len(nic_tables) % _IMAGE_ALIGNMENT)
        self._channel.call(
            "load_bank",
            nic_tables,
            padding,
            classifiers,
            generation=generation,
            tables_size=len(nic_tables),
            classifiers_at=len(nic_tables) + len(padding),
        )

    def free_bank(self, generation: int) -> None:
        self._channel.call("free_bank", generation=generation)

    def stats(self) -> Mapping[str, Any]:
        return self._channel.call("stats").fields

    def flows(self, limit: int) -> Sequence[Mapping[str, Any]]:
        """The most recently seen first."""
        flows = self._channel.call("flows", limit=limit).fields["flows"]
        return [_with_names(flow) for flow in flows]

    def close(self) -> None:
        self._channel.close()
        self._digest_channel.close()

    def _change(self, changes: Iterable[p4_changes.Change]) -> None:
        try:
            encoded = p4_changes.encode_changes(changes)
        except EntryError as error:
            raise DriverError(str(error)) from None
        self.write_encoded(encoded)

    def _set_meter(self, name: str, cells: p4_changes.Cells, rates: Rates | None) -> None:
        value = p4_changes.Rates(*astuple(rates)) if rates else None
        self._change([p4_changes.SetMeter(name, cells, value)])

    def _read_counts(self, reads: Iterable[bytes]) -> list[Count]:
        answer = self._channel.call("read", b"".join(reads)).data
        return [Count(each.packets, each.bytes) for each in p4_changes.decode_counters(answer)]


def timed_digests(taken: bytes) -> Iterator[tuple[Digest, int]]:
    """Each digest, with the time of its frame in nanoseconds."""
    digests = weir_schema().digests
    for message in p4_changes.decode_digests(taken):
        yield Digest(digests[message.name].id, tuple(message.fields.values())), message.nanoseconds


def _with_names(flow: dict[str, Any]) -> dict[str, Any]:
    flow["proto"] = _PROTOCOL_NAMES.get(flow["proto"], str(flow["proto"]))
    flow["app_proto"] = Service(flow["app_proto"]).name.lower()
    return flow


def _named(arrays: Mapping[str, Array], wanted: int) -> str:
    for array in arrays.values():
        if array.id == wanted:
            return array.name
    raise DriverError(f"the P4 program has no such counter, meter or register: {wanted:#x}")


def _direct(arrays: Mapping[str, Array], entry: TableEntry) -> str:
    for array in arrays.values():
        if array.table is not None and array.table.name == entry.table:
            return array.name
    raise DriverError(f"table {entry.table} has no such direct counter or meter")


def _replicas(replicas: Sequence[Replica]) -> list[p4_changes.Replica]:
    return [p4_changes.Replica(each.port, each.instance) for each in replicas]

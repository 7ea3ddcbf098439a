"""What the control plane asks of a target.

Calls are synchronous, and come from one thread at a time, except that one of its own takes the
digests. Arguments were checked against the P4Info, whose ids name counters, meters, registers
and digests. A driver remembers nothing: the P4Runtime server keeps the entries and answers reads.
"""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from control_plane.errors import CommandError
from control_plane.p4_entries import TableEntry
from dfa_compiler.record import record


class DriverError(CommandError):
    """The target refused, and nothing has changed."""


class TargetFullError(DriverError):
    """A table or a pool has no room."""


class UnsupportedError(DriverError):
    """This target has no such feature."""


class UnreachableError(DriverError):
    """The target did not answer, so the call may or may not have had its effect."""


class Operation(enum.IntEnum):
    """Numbered as in P4Runtime."""

    INSERT = 1
    MODIFY = 2
    DELETE = 3


@record
class Change:
    """A default action is only ever modified. The metadata is the controller's, not a target's."""

    operation: Operation
    entry: TableEntry
    metadata: bytes = b""


@record
class Count:
    packets: int = 0
    bytes: int = 0


@record
class Rates:
    """RFC 2698's two rates, in the meter's unit (bytes or packets) a second."""

    committed_rate: int
    committed_burst: int
    peak_rate: int
    peak_burst: int


@record
class Replica:
    port: int
    instance: int = 0


@record
class CloneSession:
    replicas: tuple[Replica, ...]
    truncate_to: int = 0
    """In bytes; 0 keeps the whole frame."""


@record
class Digest:
    id: int
    values: tuple[int, ...]
    """The members of the digest's struct, in their order."""


class Driver(ABC):
    """A target overrides the optional methods for the features that it has."""

    writes_at_once = False
    """Whether every packet meets the tables either before a `write` or after it."""

    @abstractmethod
    def write(self, changes: Sequence[Change]) -> None:
        """Makes all the changes, or none. No two of them concern the same entry.

        After a crash the server cannot know whether its last batch arrived. So inserting an entry
        that exists replaces it, modifying one that is missing inserts it, and deleting one that
        is missing does nothing. A deletion carries the action that the entry had.
        """

    @abstractmethod
    def read_counters(self, counter: int, indices: range) -> Sequence[Count]: ...

    @abstractmethod
    def load_bank(self, generation: int, nic_tables: bytes, classifiers: bytes) -> None:
        """Fills the generation's bank, which is idle. Empty `classifiers` means none."""

    @abstractmethod
    def free_bank(self, generation: int) -> None:
        """Waits until no packet uses the generation's bank, and frees it if it is loaded."""

    @abstractmethod
    def stats(self) -> Mapping[str, Any]:
        """The NIC's part of stats.json."""

    def flows(self, limit: int) -> Sequence[Mapping[str, Any]]:
        raise UnsupportedError("this target cannot list its flows")

    def read_direct_counters(self, entries: Sequence[TableEntry]) -> Sequence[Count]:
        """An entry's count starts at 0, and survives a change of its action."""
        raise UnsupportedError("this target has no direct counters")

    def set_meters(self, meter: int, indices: range, rates: Rates | None) -> None:
        """Without rates, every packet is green."""
        raise UnsupportedError("this target has no meters")

    def set_direct_meter(self, entry: TableEntry, rates: Rates | None) -> None:
        raise UnsupportedError("this target has no direct meters")

    def read_registers(self, register: int, indices: range) -> Sequence[int]:
        raise UnsupportedError("this target has no registers")

    def write_registers(self, register: int, indices: range, value: int) -> None:
        raise UnsupportedError("this target has no registers")

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        """Creates or replaces the session. None removes it, if it exists."""
        raise UnsupportedError("this target has no clone sessions")

    def set_multicast_group(self, group: int, replicas: Sequence[Replica] | None) -> None:
        """Creates or replaces the group. None removes it, if it exists."""
        raise UnsupportedError("this target has no multicast groups")

    def take_digests(self, timeout: float) -> Sequence[Digest]:
        """Returns the digests since the last call, waiting up to `timeout` seconds for one."""
        raise UnsupportedError("this target has no digests")

    def take_wanted_digests(
        self, timeout: float, are_wanted: Callable[[], bool]
    ) -> Sequence[Digest]:
        """Discards them unless they are wanted once they have come."""
        digests = self.take_digests(timeout)
        return digests if are_wanted() else ()

    def close(self) -> None:  # noqa: B027
        """Lets go of the target, which keeps running."""

"""What the server remembers. A cell is found by the id of its P4 object, and a key."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from control_plane.drivers.interface import CloneSession, Count, Rates, Replica
from control_plane.p4_entries import TableEntry
from control_plane.p4runtime import WEIR_ROLE
from control_plane.p4runtime.entries import Key

# For what has no id in a P4Info, whose own start at 1 << 24.
CLONE_SESSIONS = 1
MULTICAST_GROUPS = 2
PIPELINE = 3

WHOLE: Key = ()
"""The key of a digest's settings, and of the rates of meters that have none of their own."""


@dataclass(slots=True)
class Record:
    """Like all cells it is replaced, never changed, so that a read can outlast the lock."""

    entry: TableEntry
    metadata: bytes = b""
    role: str = WEIR_ROLE
    controller_metadata: int = 0
    rates: Rates | None = None
    count_offset: Count | None = None


@dataclass(slots=True)
class MeterCell:
    rates: Rates | None
    role: str = WEIR_ROLE


@dataclass(slots=True)
class CounterCell:
    """A write moves only what P4Runtime shows, so that the target's statistics never go back."""

    offset: Count
    role: str = WEIR_ROLE


@dataclass(slots=True)
class CloneCell:
    session: CloneSession
    ports_in_bytes: bool = True
    role: str = WEIR_ROLE


@dataclass(slots=True)
class GroupCell:
    replicas: tuple[Replica, ...]
    ports_in_bytes: bool
    metadata: bytes
    role: str = WEIR_ROLE


@dataclass(slots=True)
class DigestCell:
    max_timeout_ns: int
    max_list_size: int
    ack_timeout_ns: int
    role: str = WEIR_ROLE


@dataclass(slots=True)
class CookieCell:
    cookie: int
    role: str = WEIR_ROLE


Cell = Record | MeterCell | CounterCell | CloneCell | GroupCell | DigestCell | CookieCell


class Edit(NamedTuple):
    """The cells are of the kind that the object holds, or None where there is none."""

    object_id: int
    key: Key
    before: Any
    after: Any

    def undone(self) -> "Edit":
        return Edit(self.object_id, self.key, self.after, self.before)

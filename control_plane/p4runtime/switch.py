"""The target as the rest of the control plane uses it: by names, and without arbitration."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from control_plane.drivers.interface import (
    Change,
    CloneSession,
    Count,
    Digest,
    Driver,
    Operation,
    Rates,
)
from control_plane.p4_entries import TableEntry
from control_plane.p4runtime.cells import CLONE_SESSIONS, WHOLE, CloneCell, MeterCell, Record
from control_plane.p4runtime.digest_pump import DigestPump
from control_plane.p4runtime.entries import DEFAULT_KEY, check_names, entry_key
from control_plane.p4runtime.externs import meter_indices
from control_plane.p4runtime.program import Program
from control_plane.p4runtime.store import Store
from control_plane.p4runtime.updates import check_room

__all__ = ["Record", "Switch"]


class Switch:
    """Any thread may call it. Whoever calls the driver directly holds `lock`."""

    def __init__(self, driver: Driver, journal: Path, program: Program | None = None) -> None:
        """A journal that exists describes this same target, which has kept running."""
        self.lock = threading.RLock()
        self.program = program or Program.built_in()
        self.store = Store(self.program, driver, journal)
        self.digests = DigestPump(driver)

    def write(self, changes: Iterable[Change]) -> None:
        """All or none. It is no error that an entry exists already, or is gone already."""
        with self.lock, self.store.transaction():
            tables = set()
            for change in changes:
                entry = change.entry
                table = self.program.tables.named(entry.table)
                tables.add(table)
                if change.operation == Operation.DELETE:
                    self.store.put(table.id, entry_key(table, entry), None)
                else:
                    check_names(table, entry)
                    self.store.put(
                        table.id, entry_key(table, entry), Record(entry, change.metadata)
                    )
            for table in tables:
                check_room(table, self.store.entry_count(table))

    def entries(self, table: str) -> list[Record]:
        with self.lock:
            return self.store.records(self.program.tables.named(table))

    def default_entry(self, table: str) -> Record:
        with self.lock:
            record = self.store.record(self.program.tables.named(table), DEFAULT_KEY)
        assert record is not None
        return record

    def set_meter(self, name: str, indices: int | range | None, rates: Rates | None) -> None:
        """Without indices, sets the whole array."""
        meter = self.program.meters.named(name)
        with self.lock, self.store.transaction():
            for index in meter_indices(indices, meter):
                key = WHOLE if index is None else (index,)
                self.store.put_rates(meter.preamble.id, key, MeterCell(rates))

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        with self.lock, self.store.transaction():
            self.store.put(CLONE_SESSIONS, (session,), CloneCell(clone) if clone else None)

    def counts(self, name: str) -> Sequence[Count]:
        """The target's own counts, which no controller can reset."""
        counter = self.program.counters.named(name)
        with self.lock:
            return self.store.driver.read_counters(counter.preamble.id, range(counter.size))

    def watch(self, table: str, callback: Callable[[list[TableEntry]], None]) -> None:
        """Gives the table's entries now, and after each change before its writer is answered."""

        def report() -> None:
            callback([record.entry for record in self.entries(table)])

        with self.lock:
            self.store.watchers[self.program.tables.named(table).id].append(report)
            report()

    def subscribe(
        self,
        callback: Callable[[str, dict[str, int]], None],
        is_interested: Callable[[], bool] = lambda: True,
    ) -> None:
        """Gives each digest's name and members, on another thread."""
        structs = self.program.p4info.type_info.structs
        layouts = {}
        for digest_id, info in self.program.digests.by_id.items():
            struct = structs.get(info.type_spec.struct.name)
            members = [member.name for member in struct.members] if struct else ["value"]
            layouts[digest_id] = info.preamble.name, members

        def report(digests: Sequence[Digest]) -> None:
            for digest in digests:
                name, members = layouts[digest.id]
                callback(name, dict(zip(members, digest.values, strict=False)))

        self.digests.listen(report, is_interested)

    def close(self) -> None:
        """Leaves the driver open, and the target as it is."""
        self.digests.stop()

"""The half of the bmv2 driver that speaks P4Runtime, and so suits any P4 program."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from grpc import StatusCode

from control_plane.drivers.bmv2_session import Session, update
from control_plane.drivers.interface import (
    Change,
    CloneSession,
    Count,
    Digest,
    DriverError,
    Operation,
    Rates,
    Replica,
)
from control_plane.p4_entries import TableEntry
from control_plane.p4runtime import externs
from control_plane.p4runtime.entries import (
    DEFAULT_KEY,
    Key,
    decode_entry,
    encode_entry,
    encode_key,
    entry_key,
)
from control_plane.p4runtime.stubs import p4r

_Place = tuple[str, Key]


class Bmv2Pipeline:
    """Its methods are those of `Driver`. bmv2's P4Runtime has none for registers."""

    def __init__(self, session: Session) -> None:
        self._session, self._schema = session, session.schema

    def write(self, changes: Sequence[Change]) -> None:
        """bmv2 neither replaces entries nor rolls back, so both start from what it holds."""
        self._session.take_control()
        wanted = {
            self._place(each.entry): None if each.operation == Operation.DELETE else each.entry
            for each in changes
        }
        before = self._entries_at(wanted)
        try:
            self._session.write(self._updates(before, wanted))
        except DriverError:
            with contextlib.suppress(DriverError):
                self._session.write(self._updates(self._entries_at(wanted), before))
            raise

    def default_entry(self, table_name: str) -> TableEntry | None:
        table = self._schema.tables.named(table_name)
        query = p4r.TableEntry(table_id=table.id, is_default_action=True)
        for entity in self._session.read(table_entry=query):
            if entity.table_entry.action.HasField("action"):
                return decode_entry(table, entity.table_entry)
        return None

    def read_counters(self, counter: int, indices: range) -> Sequence[Count]:
        query = p4r.CounterEntry(counter_id=counter)
        if len(indices) == 1:
            query.index.index = indices[0]
        found = (entity.counter_entry for entity in self._session.read(counter_entry=query))
        counts = {each.index.index: externs.decode_count(each.data) for each in found}
        return [counts[index] for index in indices]

    def read_direct_counters(self, entries: Sequence[TableEntry]) -> Sequence[Count]:
        queries = (p4r.DirectCounterEntry(table_entry=self._key(entry)) for entry in entries)
        found = (self._session.read(direct_counter_entry=query)[0] for query in queries)
        return [externs.decode_count(entity.direct_counter_entry.data) for entity in found]

    def set_meters(self, meter: int, indices: range, rates: Rates | None) -> None:
        config = externs.encode_rates(rates)
        cells = (
            None if index is None else p4r.Index(index=index)
            for index in externs.meter_indices(indices, self._schema.meters.get(meter))
        )
        self._session.write(
            update("MODIFY", meter_entry=p4r.MeterEntry(meter_id=meter, index=cell, config=config))
            for cell in cells
        )

    def set_direct_meter(self, entry: TableEntry, rates: Rates | None) -> None:
        config = externs.encode_rates(rates)
        message = p4r.DirectMeterEntry(table_entry=self._key(entry), config=config)
        self._session.write([update("MODIFY", direct_meter_entry=message)])

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        entry = p4r.CloneSessionEntry(session_id=session)
        if clone:
            entry.replicas.extend(externs.encode_replicas(clone.replicas, in_bytes=False))
            entry.packet_length_bytes = clone.truncate_to
        message = p4r.PacketReplicationEngineEntry(clone_session_entry=entry)
        self._set_replication(message, exists=clone is not None)

    def set_multicast_group(self, group: int, replicas: Sequence[Replica] | None) -> None:
        encoded = externs.encode_replicas(replicas or (), in_bytes=False)
        entry = p4r.MulticastGroupEntry(multicast_group_id=group, replicas=encoded)
        message = p4r.PacketReplicationEngineEntry(multicast_group_entry=entry)
        self._set_replication(message, exists=replicas is not None)

    def take_digests(self, timeout: float) -> Sequence[Digest]:
        return self._session.take_digests(timeout)

    def _set_replication(self, message: p4r.PacketReplicationEngineEntry, *, exists: bool) -> None:
        def write(operation: str, tolerated: StatusCode | None = None) -> None:
            updates = [update(operation, packet_replication_engine_entry=message)]
            self._session.write(updates, tolerated)

        if exists:
            write("INSERT", StatusCode.ALREADY_EXISTS)
            write("MODIFY")
        else:
            write("DELETE", StatusCode.NOT_FOUND)

    def _place(self, entry: TableEntry) -> _Place:
        table = self._schema.tables.named(entry.table)
        return table.name, entry_key(table, entry)

    def _key(self, entry: TableEntry) -> p4r.TableEntry:
        message = p4r.TableEntry()
        encode_key(self._schema.tables.named(entry.table), entry, message)
        return message

    def _entries_at(self, places: Iterable[_Place]) -> dict[_Place, TableEntry | None]:
        held: dict[_Place, TableEntry] = {}
        for name in {name for name, key in places if key != DEFAULT_KEY}:
            table = self._schema.tables.named(name)
            for entity in self._session.read(table_entry=p4r.TableEntry(table_id=table.id)):
                entry = decode_entry(table, entity.table_entry)
                held[self._place(entry)] = entry
        return {
            (name, key): self.default_entry(name) if key == DEFAULT_KEY else held.get((name, key))
            for name, key in places
        }

    def _updates(
        self, held: Mapping[_Place, TableEntry | None], wanted: Mapping[_Place, TableEntry | None]
    ) -> Iterator[p4r.Update]:
        # Deletions make room.
        for place, old in held.items():
            if old and not wanted[place]:
                operation = "MODIFY" if old.is_default else "DELETE"
                yield update(operation, table_entry=self._key(old))
        for place, new in wanted.items():
            if new and new != held[place]:
                message = p4r.TableEntry()
                encode_entry(self._schema.tables.named(new.table), new, message)
                operation = "MODIFY" if held[place] or new.is_default else "INSERT"
                yield update(operation, table_entry=message)

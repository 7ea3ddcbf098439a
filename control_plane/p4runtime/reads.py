"""Answers one entity of a Read.

Each answer copies what it needs at once, under the lock, and builds its messages as they are sent.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from control_plane.drivers.interface import Count
from control_plane.p4runtime import cells, externs
from control_plane.p4runtime.arbitration import Access
from control_plane.p4runtime.cells import Record
from control_plane.p4runtime.entries import (
    decode_key,
    decode_match,
    encode_entry,
    encode_key,
    key_of,
)
from control_plane.p4runtime.schema import Catalogue, Table
from control_plane.p4runtime.status import invalid, not_found, unimplemented
from control_plane.p4runtime.store import Store, rates_at
from control_plane.p4runtime.stubs import p4i, p4r
from control_plane.p4runtime.updates import check_direct_resources, check_options

Entities = Iterable[p4r.Entity]
_Item = TypeVar("_Item", Table, p4i.Counter, p4i.Meter, p4i.Register, p4i.Digest)


def _joined(answers: list[Entities]) -> Entities:
    return itertools.chain.from_iterable(answers)


class Reader:
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._program = store.program
        self._access = access
        self._handlers: dict[str, Any] = {
            "table_entry": self._table_entries,
            "direct_counter_entry": self._direct_counters,
            "direct_meter_entry": self._direct_meters,
            "counter_entry": self._counters,
            "meter_entry": self._meters,
            "register_entry": self._registers,
            "digest_entry": self._digests,
            "packet_replication_engine_entry": self._replication,
        }

    def read(self, entity: p4r.Entity) -> Entities:
        kind = entity.WhichOneof("entity")
        if kind is None:
            raise invalid("the entity is empty")
        query = getattr(entity, kind)
        if kind in self._handlers:
            answer: Entities = self._handlers[kind](query)
            return answer
        if query.ListFields():
            raise unimplemented(f"{kind} is not supported")
        # A wildcard over action profiles, value sets or vendors' externs, of which there are none.
        return ()

    def _select(self, catalogue: Catalogue[_Item], identifier: int) -> list[_Item]:
        if identifier:
            self._access.check(identifier)
        return [
            item for item in catalogue.select(identifier) if self._access.covers(item.preamble.id)
        ]

    def _tables(self, query: p4r.TableEntry) -> list[Table]:
        tables = self._select(self._program.tables, query.table_id)
        if query.table_id:
            return tables
        if query.match or query.HasField("action") or query.priority:
            raise invalid("a read of all tables cannot filter by match, action or priority")
        # Controllers clean a switch by deleting all that this read finds.
        return [table for table in tables if not table.is_reserved]

    def _records(self, table: Table, query: p4r.TableEntry) -> list[Record]:
        if query.is_default_action or (
            query.match and (query.priority or not table.has_priorities)
        ):
            record = self._store.record(table, decode_key(table, query)[0])
            records = [record] if record else []
        elif query.match:
            wanted = key_of(table, decode_match(table, query), 0)[1:]
            records = [r for key, r in self._store.cells[table.id].items() if key[1:] == wanted]
        else:
            records = self._store.records(table)
        if priority := query.priority:
            records = [each for each in records if each.entry.priority == priority]
        if metadata := query.metadata:
            records = [each for each in records if each.metadata == metadata]
        if cookie := query.controller_metadata:
            records = [each for each in records if each.controller_metadata == cookie]
        if action_id := query.action.action.action_id:
            if action_id not in table.actions:
                raise invalid(f"{table.name} has no action with the id {action_id}")
            name = table.actions[action_id].name
            records = [each for each in records if each.entry.action == name]
        return records

    def _counts(self, records: Sequence[Record]) -> Sequence[Count]:
        entries = [record.entry for record in records]
        return self._store.driver.read_direct_counters(entries) if entries else []

    def _table_entries(self, query: p4r.TableEntry) -> Entities:
        answers: list[Entities] = []
        for table in self._tables(query):
            if query.table_id:
                check_options(table, query)
            records = self._records(table, query)
            with_counts = table.has_counter and query.HasField("counter_data")
            counts = self._counts(records) if with_counts else []
            answers.append(_table_entities(table, records, counts, query.HasField("meter_config")))
        return _joined(answers)

    def _direct(self, query: p4r.TableEntry, *, counter: bool) -> list[tuple[Table, list[Record]]]:
        found = []
        for table in self._tables(query):
            if query.table_id:
                check_direct_resources(table, counter=counter, meter=not counter)
            if table.has_counter if counter else table.has_meter:
                found.append((table, self._records(table, query)))
                if query.match and not found[-1][1]:
                    raise not_found(f"this entry of {table.name} does not exist")
        return found

    def _direct_counters(self, query: p4r.DirectCounterEntry) -> Entities:
        found = self._direct(query.table_entry, counter=True)
        counted = [(table, records, self._counts(records)) for table, records in found]
        return (
            p4r.Entity(
                direct_counter_entry=p4r.DirectCounterEntry(
                    table_entry=_key_message(table, record),
                    data=externs.encode_count(count, record.count_offset),
                )
            )
            for table, records, counts in counted
            for record, count in zip(records, counts, strict=True)
        )

    def _direct_meters(self, query: p4r.DirectMeterEntry) -> Entities:
        externs.refuse_colour_counts(query.HasField("counter_data"))
        return (
            p4r.Entity(
                direct_meter_entry=p4r.DirectMeterEntry(
                    table_entry=_key_message(table, record),
                    config=externs.encode_rates(record.rates),
                )
            )
            for table, records in self._direct(query.table_entry, counter=False)
            for record in records
        )

    def _counters(self, query: p4r.CounterEntry) -> Entities:
        def entities(counter: int, indices: range, counts: Sequence[Count], moved: Any) -> Entities:
            for index, count in zip(indices, counts, strict=True):
                cell = moved.get((index,))
                data = externs.encode_count(count, cell and cell.offset)
                entry = p4r.CounterEntry(
                    counter_id=counter, index=p4r.Index(index=index), data=data
                )
                yield p4r.Entity(counter_entry=entry)

        answers = []
        for info in self._select(self._program.counters, query.counter_id):
            counter, indices = info.preamble.id, externs.decode_indices(query, info)
            counts = self._store.driver.read_counters(counter, indices)
            answers.append(entities(counter, indices, counts, self._copy(counter, indices)))
        return _joined(answers)

    def _meters(self, query: p4r.MeterEntry) -> Entities:
        def entities(meter: int, indices: range, configured: Any) -> Entities:
            for index in indices:
                config = externs.encode_rates(rates_at(configured, index))
                entry = p4r.MeterEntry(meter_id=meter, index=p4r.Index(index=index), config=config)
                yield p4r.Entity(meter_entry=entry)

        externs.refuse_colour_counts(query.HasField("counter_data"))
        answers = []
        for info in self._select(self._program.meters, query.meter_id):
            meter, indices = info.preamble.id, externs.decode_indices(query, info)
            answers.append(entities(meter, indices, self._copy(meter, indices)))
        return _joined(answers)

    def _copy(self, array: int, indices: range) -> dict[tuple[int, ...], Any]:
        stored = self._store.cells[array]
        if len(indices) > 1:
            return dict(stored)
        return {key: stored[key] for key in (cells.WHOLE, (indices.start,)) if key in stored}

    def _registers(self, query: p4r.RegisterEntry) -> Entities:
        def entities(info: p4i.Register, indices: range, values: Sequence[int]) -> Entities:
            for index, value in zip(indices, values, strict=True):
                data = externs.encode_data(iter([value]), info.type_spec, types)
                entry = p4r.RegisterEntry(
                    register_id=info.preamble.id, index=p4r.Index(index=index), data=data
                )
                yield p4r.Entity(register_entry=entry)

        types = self._program.p4info.type_info
        answers = []
        for info in self._select(self._program.registers, query.register_id):
            indices = externs.decode_indices(query, info)
            values = self._store.driver.read_registers(info.preamble.id, indices)
            answers.append(entities(info, indices, values))
        return _joined(answers)

    def _digests(self, query: p4r.DigestEntry) -> Entities:
        found = []
        for info in self._select(self._program.digests, query.digest_id):
            if cell := self._store.cells[info.preamble.id].get(cells.WHOLE):
                config = p4r.DigestEntry.Config(
                    max_timeout_ns=cell.max_timeout_ns,
                    max_list_size=cell.max_list_size,
                    ack_timeout_ns=cell.ack_timeout_ns,
                )
                found.append(p4r.DigestEntry(digest_id=info.preamble.id, config=config))
        return [p4r.Entity(digest_entry=entry) for entry in found]

    def _replication(self, query: p4r.PacketReplicationEngineEntry) -> Entities:
        found = []
        if not query.HasField("multicast_group_entry"):
            wanted = query.clone_session_entry.session_id
            for session, cell in self._numbered(cells.CLONE_SESSIONS, wanted):
                replicas = externs.encode_replicas(
                    cell.session.replicas, in_bytes=cell.ports_in_bytes
                )
                clone = p4r.CloneSessionEntry(
                    session_id=session,
                    replicas=replicas,
                    packet_length_bytes=cell.session.truncate_to,
                )
                found.append(p4r.PacketReplicationEngineEntry(clone_session_entry=clone))
        if not query.HasField("clone_session_entry"):
            wanted = query.multicast_group_entry.multicast_group_id
            for number, cell in self._numbered(cells.MULTICAST_GROUPS, wanted):
                replicas = externs.encode_replicas(cell.replicas, in_bytes=cell.ports_in_bytes)
                group = p4r.MulticastGroupEntry(
                    multicast_group_id=number, replicas=replicas, metadata=cell.metadata
                )
                found.append(p4r.PacketReplicationEngineEntry(multicast_group_entry=group))
        return [p4r.Entity(packet_replication_engine_entry=entry) for entry in found]

    def _numbered(self, object_id: int, wanted: int) -> list[tuple[int, Any]]:
        stored = self._store.cells[object_id].items()
        return [(number, cell) for (number,), cell in stored if wanted in (0, number)]


def _key_message(table: Table, record: Record) -> p4r.TableEntry:
    message = p4r.TableEntry()
    encode_key(table, record.entry, message)
    return message


def _table_entities(
    table: Table, records: Sequence[Record], counts: Sequence[Count], with_rates: bool
) -> Iterator[p4r.Entity]:
    info = table.info
    for record, count in itertools.zip_longest(records, counts):
        entity = p4r.Entity()
        message = entity.table_entry
        encode_entry(table, record.entry, message)
        message.metadata = record.metadata
        message.controller_metadata = record.controller_metadata
        is_default = record.entry.is_default
        message.is_const = bool(info.const_default_action_id) if is_default else info.is_const_table
        if count:
            message.counter_data.CopyFrom(externs.encode_count(count, record.count_offset))
        if with_rates and (config := externs.encode_rates(record.rates)) is not None:
            message.meter_config.CopyFrom(config)
        yield entity

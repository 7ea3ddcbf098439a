"""Checks one update of a Write, and puts it in the store's transaction."""

import dataclasses
from typing import Any

from grpc import StatusCode

from control_plane.drivers.interface import Count
from control_plane.p4_entries import TableEntry
from control_plane.p4runtime import cells, externs
from control_plane.p4runtime.arbitration import Access
from control_plane.p4runtime.cells import Record
from control_plane.p4runtime.entries import (
    DEFAULT_KEY,
    Key,
    check_scope,
    decode_action,
    decode_key,
)
from control_plane.p4runtime.schema import Table
from control_plane.p4runtime.status import StatusError, denied, invalid, not_found, unimplemented
from control_plane.p4runtime.store import Store
from control_plane.p4runtime.stubs import p4r

INSERT, MODIFY, DELETE = p4r.Update.INSERT, p4r.Update.MODIFY, p4r.Update.DELETE


def check_room(table: Table, entries: int) -> None:
    if entries > table.size:
        reason = f"{table.name} is full: it holds {table.size} entries"
        raise StatusError(StatusCode.RESOURCE_EXHAUSTED, reason)


def check_direct_resources(table: Table, *, counter: bool = False, meter: bool = False) -> None:
    if counter and not table.has_counter:
        raise invalid(f"{table.name} has no direct counter")
    if meter and not table.has_meter:
        raise invalid(f"{table.name} has no direct meter")


def check_options(table: Table, message: p4r.TableEntry) -> None:
    """Those that reads and writes share."""
    has = message.HasField
    check_direct_resources(table, counter=has("counter_data"), meter=has("meter_config"))
    externs.refuse_colour_counts(has("meter_counter_data"))
    if message.idle_timeout_ns or has("time_since_last_hit"):
        if table.info.idle_timeout_behavior:
            raise unimplemented("idle timeouts are not supported")
        raise invalid(f"{table.name} has no idle timeout")


def _check_existence(operation: int, exists: bool, what: str) -> None:
    if operation == INSERT and exists:
        raise StatusError(StatusCode.ALREADY_EXISTS, f"{what} exists already")
    if operation != INSERT and not exists:
        raise not_found(f"{what} does not exist")


def _only_modify(operation: int, what: str) -> None:
    if operation != MODIFY:
        raise invalid(f"{what} can only be modified")


def _offset(wanted: Count, actual: Count) -> Count:
    return Count(wanted.packets - actual.packets, wanted.bytes - actual.bytes)


class Updater:
    """An update that fails has put nothing."""

    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._program = store.program
        self._access = access
        self._role = access.role
        self._handlers: dict[str | None, Any] = {
            "table_entry": self._table_entry,
            "direct_counter_entry": self._direct_counter,
            "direct_meter_entry": self._direct_meter,
            "counter_entry": self._counter,
            "meter_entry": self._meter,
            "register_entry": self._register,
            "digest_entry": self._digest,
            "packet_replication_engine_entry": self._replication,
        }

    def apply(self, update: p4r.Update) -> None:
        operation, entity = update.type, update.entity
        if operation not in (INSERT, MODIFY, DELETE):
            raise invalid("the update has no type")
        kind = entity.WhichOneof("entity")
        if kind is None:
            raise invalid("the update has no entity")
        if kind not in self._handlers:
            raise unimplemented(f"{kind} is not supported")
        self._handlers[kind](operation, getattr(entity, kind))

    def _table(self, message: p4r.TableEntry) -> Table:
        self._access.check(message.table_id)
        return self._program.tables.get(message.table_id)

    def _table_entry(self, operation: int, message: p4r.TableEntry) -> None:
        table = self._table(message)
        key, match = decode_key(table, message)
        has_action = message.HasField("action")
        if key == DEFAULT_KEY:
            _only_modify(operation, "a default entry")
        if table.is_reserved:
            if key == DEFAULT_KEY and not has_action:
                # A reset: Weir's own value is the original. Controllers send one to every table.
                return
            raise denied(f"{table.name} follows the rules and the host; only Weir writes it")
        if key == DEFAULT_KEY:
            if table.info.const_default_action_id:
                raise denied(f"the default action of {table.name} is constant")
        elif table.info.is_const_table and (operation != MODIFY or has_action):
            raise denied(f"the entries of {table.name} are constant")
        if message.is_const:
            raise invalid("is_const must be false in a write")

        before = self._store.record(table, key)
        entry = None
        if operation == INSERT or (operation == MODIFY and has_action):
            action, parameters = decode_action(table, message)
            check_scope(table, action, key == DEFAULT_KEY)
            entry = TableEntry(
                table.name, match, action.name, parameters, message.priority, key == DEFAULT_KEY
            )
        _check_existence(operation, before is not None, f"this entry of {table.name}")
        if operation == INSERT:
            check_room(table, self._store.entry_count(table) + 1)
        if operation == DELETE or (key == DEFAULT_KEY and not has_action):
            self._store.put(table.id, key, None)
        else:
            self._store.put(table.id, key, self._record(table, key, message, entry, before))

    def _record(
        self,
        table: Table,
        key: Key,
        message: p4r.TableEntry,
        entry: TableEntry | None,
        before: Record | None,
    ) -> Record:
        check_options(table, message)
        if entry is None:
            assert before is not None
            entry = before.entry
        record = Record(entry, message.metadata, self._role, message.controller_metadata)
        if table.has_meter and message.HasField("meter_config"):
            record.rates = externs.decode_rates(message.meter_config)
        if table.has_counter:
            if before is None or message.HasField("counter_data"):
                record.count_offset = self._count_offset(table, key, entry, message.counter_data)
            else:
                record.count_offset = before.count_offset
        return record

    def _count_offset(
        self, table: Table, key: Key, entry: TableEntry, data: p4r.CounterData
    ) -> Count:
        wanted = externs.decode_count(data)
        if not self._store.is_on_target(table, key):
            return wanted
        return _offset(wanted, self._store.driver.read_direct_counters([entry])[0])

    def _copy_of_entry(self, table: Table, message: p4r.TableEntry) -> tuple[Key, Record]:
        key, _ = decode_key(table, message)
        record = self._store.record(table, key)
        if record is None:
            raise not_found(f"this entry of {table.name} does not exist")
        return key, dataclasses.replace(record, role=self._role)

    def _direct_counter(self, operation: int, message: p4r.DirectCounterEntry) -> None:
        _only_modify(operation, "a counter")
        table = self._table(message.table_entry)
        check_direct_resources(table, counter=True)
        key, record = self._copy_of_entry(table, message.table_entry)
        if message.HasField("data"):
            record.count_offset = self._count_offset(table, key, record.entry, message.data)
            self._store.put(table.id, key, record)

    def _direct_meter(self, operation: int, message: p4r.DirectMeterEntry) -> None:
        _only_modify(operation, "a meter")
        table = self._table(message.table_entry)
        check_direct_resources(table, meter=True)
        externs.refuse_colour_counts(message.HasField("counter_data"))
        key, record = self._copy_of_entry(table, message.table_entry)
        record.rates = externs.decode_rates(message.config) if message.HasField("config") else None
        self._store.put(table.id, key, record)

    def _counter(self, operation: int, message: p4r.CounterEntry) -> None:
        _only_modify(operation, "a counter")
        self._access.check(message.counter_id)
        indices = externs.decode_indices(message, self._program.counters.get(message.counter_id))
        if not message.HasField("data"):
            return
        wanted = externs.decode_count(message.data)
        counts = self._store.driver.read_counters(message.counter_id, indices)
        for index, actual in zip(indices, counts, strict=True):
            cell = None if wanted == actual else cells.CounterCell(_offset(wanted, actual))
            self._store.put(message.counter_id, (index,), cell)

    def _meter(self, operation: int, message: p4r.MeterEntry) -> None:
        _only_modify(operation, "a meter")
        self._access.check(message.meter_id)
        indices = externs.decode_indices(message, self._program.meters.get(message.meter_id))
        externs.refuse_colour_counts(message.HasField("counter_data"))
        rates = externs.decode_rates(message.config) if message.HasField("config") else None
        key = (indices.start,) if message.HasField("index") else cells.WHOLE
        self._store.put_rates(message.meter_id, key, cells.MeterCell(rates, self._role))

    def _register(self, operation: int, message: p4r.RegisterEntry) -> None:
        """Packets write registers too, so they are neither saved nor part of the transaction."""
        _only_modify(operation, "a register")
        self._access.check(message.register_id)
        register = self._program.registers.get(message.register_id)
        indices = externs.decode_indices(message, register)
        value = externs.decode_register(message.data, register.type_spec)
        self._store.driver.write_registers(message.register_id, indices, value)

    def _digest(self, operation: int, message: p4r.DigestEntry) -> None:
        self._access.check(message.digest_id)
        name = self._program.digests.get(message.digest_id).preamble.name
        config, cell = message.config, None
        if operation != DELETE:
            settings = config.max_timeout_ns, config.max_list_size, config.ack_timeout_ns
            if min(settings) < 0:
                raise invalid("a digest's timeouts and list size cannot be negative")
            cell = cells.DigestCell(*settings, self._role)
        self._replace(operation, message.digest_id, cells.WHOLE, cell, f"the entry of {name}")

    def _replication(self, operation: int, message: p4r.PacketReplicationEngineEntry) -> None:
        if message.HasField("clone_session_entry"):
            self._clone_session(operation, message.clone_session_entry)
        elif message.HasField("multicast_group_entry"):
            self._multicast_group(operation, message.multicast_group_entry)
        else:
            raise invalid("the entry is neither a clone session nor a multicast group")

    def _clone_session(self, operation: int, message: p4r.CloneSessionEntry) -> None:
        session, cell = message.session_id, None
        if session == 0:
            raise invalid("a clone session's id cannot be 0")
        if operation != DELETE:
            in_bytes = any(replica.port for replica in message.replicas)
            cell = cells.CloneCell(externs.decode_clone_session(message), in_bytes, self._role)
        self._replace(operation, cells.CLONE_SESSIONS, (session,), cell, f"clone session {session}")

    def _multicast_group(self, operation: int, message: p4r.MulticastGroupEntry) -> None:
        group, cell = message.multicast_group_id, None
        if not 0 < group <= externs.LAST_GROUP:
            raise invalid(f"a multicast group's id is from 1 to {externs.LAST_GROUP}")
        if operation != DELETE:
            in_bytes = any(replica.port for replica in message.replicas)
            replicas = externs.decode_replicas(message.replicas)
            cell = cells.GroupCell(replicas, in_bytes, message.metadata, self._role)
        self._replace(operation, cells.MULTICAST_GROUPS, (group,), cell, f"multicast group {group}")

    def _replace(
        self, operation: int, object_id: int, key: Key, cell: cells.Cell | None, what: str
    ) -> None:
        _check_existence(operation, key in self._store.cells[object_id], what)
        self._store.put(object_id, key, cell)

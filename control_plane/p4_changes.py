"""All that can be written to or read from the dpdk target's P4 pipeline, and its encoding.

Each change starts with the four words that p4_entries.py describes, of which the last says what it
is. For cells the others are the array's id, a count, and the first index; for a direct array's cell
the priority stands for the index, and the entry's match follows. A written value comes last, as
64-bit words, and a read is answered with those same words for each cell.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, field

from control_plane.p4_entries import (
    HEAD,
    EntryError,
    Operation,
    TableEntry,
    check_names,
    encode_entries,
    encode_key,
    encode_number,
)
from dfa_compiler.record import record
from p4src.p4info import Array, Schema, Table, weir_schema

_DIGEST_HEAD = struct.Struct(">IQ")
_PORT_WIDTH = 9


@record
class Delete:
    """Removes an entry if it is there, or restores the program's default. The action is unused."""

    entry: TableEntry


@record
class Clear:
    """Removes every entry of a table whose exact fields have these values."""

    table: str
    values: Mapping[str, int] = field(default_factory=dict)


# An index, consecutive indices, all of them, or for a direct counter or meter the entry.
Cells = int | range | None | TableEntry


@record
class Count:
    packets: int = 0
    bytes: int = 0


@record
class Rates:
    """In the meter's unit, and for the rates a second."""

    committed_rate: int
    committed_burst: int
    peak_rate: int
    peak_burst: int


@record
class SetCounter:
    name: str
    cells: Cells
    value: Count = Count()


@record
class SetMeter:
    """Without rates the cells are always green. Many cells cost no more than one."""

    name: str
    cells: Cells
    value: Rates | None


@record
class SetRegister:
    name: str
    cells: Cells
    value: int


@record
class Replica:
    port: int
    instance: int = 0


@record
class SetCloneSession:
    """No replicas removes the session. A `max_length` of 0 leaves clones whole."""

    id: int
    replicas: Sequence[Replica]
    max_length: int = 0


@record
class SetMulticastGroup:
    """No replicas removes the group."""

    id: int
    replicas: Sequence[Replica]


Change = (
    TableEntry
    | Delete
    | Clear
    | SetCounter
    | SetMeter
    | SetRegister
    | SetCloneSession
    | SetMulticastGroup
)


@record
class DigestMessage:
    name: str
    nanoseconds: int
    fields: Mapping[str, int]


def _table(name: str, schema: Schema) -> Table:
    check_names("table", [name], schema.tables)
    return schema.tables[name]


def _encode_deletion(entry: TableEntry, table: Table) -> bytes:
    key = encode_key(entry, table)
    operation = Operation.RESET_DEFAULT if entry.is_default else Operation.DELETE
    return HEAD.pack(table.id, 0, entry.priority, operation) + key


def _encode_clearing(values: Mapping[str, int], table: Table) -> bytes:
    check_names("exact field", values, [key.name for key in table.fields if key.kind == "exact"])
    encoded = HEAD.pack(table.id, 0, 0, Operation.CLEAR)
    for key in table.fields:
        mask = (1 << key.width) - 1 if key.name in values else 0
        encoded += encode_number(key.name, values.get(key.name, 0), key.width)
        encoded += encode_number(key.name, mask, key.width)
    return encoded


def _array(operation: Operation, name: str, arrays: Mapping[str, Array]) -> Array:
    check_names(operation.name.lower(), [name], arrays)
    return arrays[name]


def _encode_cells(operation: Operation, array: Array, cells: Cells) -> bytes:
    if isinstance(cells, TableEntry):
        if array.table is None or array.table.name != cells.table or cells.is_default:
            raise EntryError(f"{array.name} has no cell for that entry of {cells.table}")
        key = encode_key(cells, array.table)
        return HEAD.pack(array.id, 1, cells.priority, operation) + key
    if array.table is not None:
        raise EntryError(f"{array.name} is direct, and needs an entry of {array.table.name}")
    if cells is None:
        cells = range(array.size)
    elif isinstance(cells, int):
        cells = range(cells, cells + 1)
    if cells.step != 1 or not 0 <= cells.start <= cells.stop <= array.size:
        raise EntryError(f"{array.name} has only the indices 0 to {array.size - 1}")
    return HEAD.pack(array.id, len(cells), cells.start, operation)


def _encode_words(name: str, words: Iterable[int]) -> bytes:
    return b"".join(encode_number(name, word, 64) for word in words)


def _encode_replicas(
    operation: Operation, group: int, replicas: Sequence[Replica], max_length: int = 0
) -> bytes:
    encode_number(operation.name.lower().replace("_", " "), group, 16)
    encode_number("max_length", max_length, 32)
    return HEAD.pack(group, len(replicas), max_length, operation) + b"".join(
        encode_number("port", replica.port, _PORT_WIDTH)
        + encode_number("instance", replica.instance, 16)
        for replica in replicas
    )


def _encode_change(change: Change, schema: Schema) -> bytes:
    match change:
        case TableEntry():
            return encode_entries([change], schema.tables)
        case Delete(entry):
            return _encode_deletion(entry, _table(entry.table, schema))
        case Clear(table, values):
            return _encode_clearing(values, _table(table, schema))
        case SetCounter(name, cells, count):
            array = _array(Operation.COUNTER, name, schema.counters)
            value = _encode_words(name, astuple(count))
            return _encode_cells(Operation.COUNTER, array, cells) + value
        case SetMeter(name, cells, rates):
            array = _array(Operation.METER, name, schema.meters)
            value = _encode_words(name, (1, *astuple(rates)) if rates else (0,) * 5)
            return _encode_cells(Operation.METER, array, cells) + value
        case SetRegister(name, cells, number):
            array = _array(Operation.REGISTER, name, schema.registers)
            value = encode_number(name, number, array.width).rjust(16, b"\0")
            return _encode_cells(Operation.REGISTER, array, cells) + value
        case SetCloneSession(session, replicas, max_length):
            return _encode_replicas(Operation.CLONE_SESSION, session, replicas, max_length)
        case SetMulticastGroup(group, replicas):
            return _encode_replicas(Operation.MULTICAST_GROUP, group, replicas)


def encode_changes(changes: Iterable[Change], schema: Schema | None = None) -> bytes:
    """For `p4_pipeline_load`. An entry replaces one with the same match and priority."""
    schema = schema or weir_schema()
    return b"".join([_encode_change(change, schema) for change in changes])


def counter_read(name: str, cells: Cells, schema: Schema | None = None) -> bytes:
    """For `p4_pipeline_read`. Reads of one kind can be joined, and their answer decoded as one."""
    array = _array(Operation.COUNTER, name, (schema or weir_schema()).counters)
    return _encode_cells(Operation.COUNTER, array, cells)


def meter_read(name: str, cells: Cells, schema: Schema | None = None) -> bytes:
    array = _array(Operation.METER, name, (schema or weir_schema()).meters)
    return _encode_cells(Operation.METER, array, cells)


def register_read(name: str, cells: Cells, schema: Schema | None = None) -> bytes:
    array = _array(Operation.REGISTER, name, (schema or weir_schema()).registers)
    return _encode_cells(Operation.REGISTER, array, cells)


def decode_counters(answer: bytes) -> list[Count]:
    return [Count(*words) for words in struct.iter_unpack(">2Q", answer)]


def decode_meters(answer: bytes) -> list[Rates | None]:
    cells = struct.iter_unpack(">5Q", answer)
    return [Rates(*rates) if is_configured else None for is_configured, *rates in cells]


def decode_registers(answer: bytes) -> list[int]:
    return [high << 64 | low for high, low in struct.iter_unpack(">2Q", answer)]


def decode_digests(taken: bytes, schema: Schema | None = None) -> Iterator[DigestMessage]:
    """Each is its id, the time of its packet, and its fields in the fewest whole bytes."""
    digests = {digest.id: digest for digest in (schema or weir_schema()).digests.values()}
    at = 0
    while at < len(taken):
        digest_id, nanoseconds = _DIGEST_HEAD.unpack_from(taken, at)
        at += _DIGEST_HEAD.size
        fields = {}
        for name, width in digests[digest_id].field_widths.items():
            end = at + (width + 7) // 8
            fields[name] = int.from_bytes(taken[at:end])
            at = end
        yield DigestMessage(digests[digest_id].name, nanoseconds, fields)

"""Table entries, and their encoding for `p4_pipeline_load`. p4_changes.py has the other changes.

Every number is big-endian. A change starts with four 32-bit words: table id, action id, priority
and operation. Then come a value and a mask (or both ends of a range) for each match field unless
it is a default action, and then the action's parameters. Those take the fewest whole bytes that
hold their declared width, in the P4Info's order. Nothing surrounds the changes, so encodings can
be concatenated.
"""

import enum
import struct
from collections.abc import Collection, Iterable, Mapping

from dfa_compiler.record import record
from p4src.p4info import MatchField, Table, weir_tables

HEAD = struct.Struct(">4I")
_MAX_PRIORITY = 2**31 - 1


class Operation(enum.IntEnum):
    """As in targets/dpdk/p4/entries.h."""

    SET = 0
    SET_DEFAULT = 1
    DELETE = 2
    RESET_DEFAULT = 3
    CLEAR = 4
    COUNTER = 5
    METER = 6
    REGISTER = 7
    CLONE_SESSION = 8
    MULTICAST_GROUP = 9


@record
class Exact:
    value: int


@record
class Lpm:
    value: int
    length: int


@record
class Ternary:
    value: int
    mask: int


@record
class Range:
    """Includes both ends."""

    low: int
    high: int


@record
class Optional:
    value: int


Match = Exact | Lpm | Ternary | Range | Optional


@record
class TableEntry:
    """Names are the P4Info's. A field that is not exact may be left out, to match anything.

    With a ternary, range or optional field, the matching entry of highest priority wins.
    """

    table: str
    match: Mapping[str, Match]
    action: str
    parameters: Mapping[str, int]
    priority: int = 0
    is_default: bool = False


class EntryError(ValueError):
    """An entry does not fit its table."""


def check_names(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise EntryError(f"no {what} {name!r} (known: {', '.join(known) or 'none'})")


def encode_number(name: str, value: int, width: int) -> bytes:
    if not 0 <= value < 1 << width:
        raise EntryError(f"{name} = {value:#x} does not fit in bit<{width}>")
    return value.to_bytes((width + 7) // 8)


def _value_and_mask(field: MatchField, match: Match | None) -> tuple[int, int]:
    ones = (1 << field.width) - 1
    if isinstance(match, Exact) and field.kind == "exact":
        return match.value, ones
    if isinstance(match, Optional) and field.kind == "optional":
        return match.value, ones
    if isinstance(match, Range) and field.kind == "range":
        if match.low > match.high:
            raise EntryError(f"{field.name} has the empty range {match.low} to {match.high}")
        return match.low, match.high
    if isinstance(match, Lpm) and field.kind == "lpm":
        if not 0 <= match.length <= field.width:
            raise EntryError(f"{field.name} has no prefix of length {match.length}")
        return match.value, ones ^ (ones >> match.length)
    if isinstance(match, Ternary) and field.kind == "ternary":
        return match.value, match.mask
    if match is None and field.kind != "exact":
        return 0, ones if field.kind == "range" else 0
    raise EntryError(f"{field.name} needs a match of kind {field.kind}, not {match}")


def _encode_match(field: MatchField, match: Match | None) -> bytes:
    value, mask = _value_and_mask(field, match)
    encoded = encode_number(field.name, value, field.width)
    encoded += encode_number(f"the mask of {field.name}", mask, field.width)
    if value & ~mask and field.kind != "range":
        raise EntryError(f"{field.name} = {value:#x} has bits outside its mask {mask:#x}")
    return encoded


def encode_key(entry: TableEntry, table: Table) -> bytes:
    """Checks what identifies an entry, and encodes its match."""
    check_names("match field", entry.match, [field.name for field in table.fields])
    if entry.is_default and entry.match:
        raise EntryError("a default action takes no match")
    if not entry.is_default and not table.fields:
        raise EntryError("a table without keys has only a default action")
    if entry.priority != 0 and (entry.is_default or not table.has_priorities):
        raise EntryError("only a ternary entry has a priority")
    if not 0 <= entry.priority <= _MAX_PRIORITY:
        raise EntryError(f"priority {entry.priority} is not from 0 to {_MAX_PRIORITY}")
    if entry.is_default:
        return b""
    return b"".join([_encode_match(field, entry.match.get(field.name)) for field in table.fields])


def _encode_entry(entry: TableEntry, table: Table) -> bytes:
    check_names("action", [entry.action], table.actions)
    action = table.actions[entry.action]
    check_names("parameter", entry.parameters, action.parameter_widths)
    key = encode_key(entry, table)
    operation = Operation.SET_DEFAULT if entry.is_default else Operation.SET
    encoded = HEAD.pack(table.id, action.id, entry.priority, operation) + key
    for name, width in action.parameter_widths.items():
        if name not in entry.parameters:
            raise EntryError(f"{action.name} needs the parameter {name!r}")
        encoded += encode_number(name, entry.parameters[name], width)
    return encoded


def encode_entries(
    entries: Iterable[TableEntry], tables: Mapping[str, Table] | None = None
) -> bytes:
    """Encodes entries for Weir's tables, or for those of another program."""
    if tables is None:
        tables = weir_tables()
    encoded = bytearray()
    for entry in entries:
        check_names("table", [entry.table], tables)
        try:
            encoded += _encode_entry(entry, tables[entry.table])
        except EntryError as error:
            raise EntryError(f"table {entry.table}: {error}") from None
    return bytes(encoded)


def encode_prefixes(model: TableEntry, rows: Iterable[tuple[int, int, int]]) -> bytes:
    """Encodes many entries like `model`, in a fraction of the time that `encode_entries` takes.

    The table's last field is LPM, and the action has one parameter. Each row gives their values, as
    address, prefix length and parameter. Only `model` is checked.
    """
    table = weir_tables()[model.table]
    width = table.fields[-1].width
    (parameter_width,) = table.actions[model.action].parameter_widths.values()
    size, parameter_size = (width + 7) // 8, (parameter_width + 7) // 8
    head = encode_entries([model])[: -2 * size - parameter_size]
    masks = [((1 << width) - (1 << width - length)).to_bytes(size) for length in range(width + 1)]
    return b"".join(
        head + address.to_bytes(size) + masks[length] + parameter.to_bytes(parameter_size)
        for address, length, parameter in rows
    )

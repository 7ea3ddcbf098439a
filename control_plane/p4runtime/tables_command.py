"""`weir tables`: the tables of a running Weir, or the entries of some."""

import ipaddress
import json
import re
from collections.abc import Sequence
from typing import Any

from control_plane.p4_entries import Exact, Lpm, Match, Optional, Ternary
from control_plane.p4runtime.cells import Record
from control_plane.p4runtime.client import Client
from control_plane.p4runtime.schema import Field, Table
from control_plane.p4runtime.stubs import p4r
from control_plane.terminal import show

# A P4Info has no types, so an address of 32 bits is known by its name.
_ADDRESS_NAME = re.compile(r"addr|source$|destination$|(^|[._])(ip|ipv4|src|dst|[sd]ip)$", re.I)
_BITS_NAME = re.compile(r"classes|groups|mask|flags|sets")
_MAPPED_PREFIX = 96


def show_tables(client: Client, names: Sequence[str], *, as_json: bool) -> None:
    if names:
        tables = [client.schema.tables.named(name) for name in names]
        described = [_contents(client, table) for table in tables]
    else:
        described = [_summary(client, table) for table in client.schema.tables.by_id.values()]
    if as_json:
        print(json.dumps({"tables": described}))
    elif names:
        _show_contents(described)
    else:
        _show_summaries(described)


def _heading(client: Client, table: Table) -> dict[str, Any]:
    is_constant = table.info.is_const_table
    return {
        "name": table.name,
        "size": table.size if table.fields else 0,
        "writable": not (table.is_reserved or is_constant),
        "key": {field.name: field.kind for field in table.fields.values()},
        "default": _call(table, client.default_entry(table.name)),
    }


def _summary(client: Client, table: Table) -> dict[str, Any]:
    found = client.entities(p4r.Entity(table_entry=p4r.TableEntry(table_id=table.id)))
    return _heading(client, table) | {"used": sum(1 for _ in found)}


def _contents(client: Client, table: Table) -> dict[str, Any]:
    records = sorted(client.read(table.name), key=lambda record: -record.entry.priority)
    entries = [_entry(table, record) for record in records]
    return _heading(client, table) | {"used": len(entries), "entries": entries}


def _call(table: Table, record: Record) -> dict[str, Any]:
    entry = record.entry
    fields = table.actions_by_name[entry.action].parameters.values()
    parameters = {each.name: _value(each, entry.parameters[each.name]) for each in fields}
    return {"action": entry.action, "parameters": parameters}


def _entry(table: Table, record: Record) -> dict[str, Any]:
    match = record.entry.match
    given = (field for field in table.fields.values() if field.name in match)
    return {
        "match": {field.name: _match(field, match[field.name]) for field in given},
        "priority": record.entry.priority,
        **_call(table, record),
        "metadata": record.metadata.decode(errors="backslashreplace"),
    }


def _is_ip(field: Field) -> bool:
    is_named_so = field.kind == "lpm" or _ADDRESS_NAME.search(field.name) is not None
    return field.width == 128 or (field.width == 32 and is_named_so)


def _value(field: Field, value: int) -> int | str:
    if _is_ip(field):
        if field.width == 32:
            return str(ipaddress.IPv4Address(value))
        address = ipaddress.IPv6Address(value)
        return str(address.ipv4_mapped or address)
    if field.width == 48:
        return value.to_bytes(6).hex(":")
    return hex(value) if _BITS_NAME.search(field.name) else value


def _prefix(field: Field, value: int, length: int) -> str:
    if field.width == 128 and ipaddress.IPv6Address(value).ipv4_mapped is not None:
        length -= _MAPPED_PREFIX
    return f"{_value(field, value)}/{length}"


def _match(field: Field, match: Match) -> int | str:
    if isinstance(match, Exact | Optional):
        return _value(field, match.value)
    if isinstance(match, Lpm):
        return _prefix(field, match.value, match.length)
    if not isinstance(match, Ternary):
        return f"{_value(field, match.low)}..{_value(field, match.high)}"
    ignored = match.mask ^ (1 << field.width) - 1
    if not ignored:
        return _value(field, match.value)
    if _is_ip(field) and ignored & (ignored + 1) == 0:
        return _prefix(field, match.value, match.mask.bit_count())
    return f"{match.value:#x}&&&{match.mask:#x}"


def _pairs(values: dict[str, Any], separator: str) -> str:
    return separator.join(f"{name}={value}" for name, value in values.items())


def _call_text(call: dict[str, Any]) -> str:
    parameters = _pairs(call["parameters"], ", ")
    return f"{call['action']}({parameters})" if parameters else str(call["action"])


def _show_summaries(tables: Sequence[dict[str, Any]]) -> None:
    width = max((len(table["name"]) for table in tables), default=0)
    show(f"{'TABLE':{width}}  {'ENTRIES':>8}  {'SIZE':>8}  {'ACCESS':10}  DEFAULT")
    for table in tables:
        access = "read-write" if table["writable"] else "read-only"
        counts = f"{table['used']:8,}  {table['size']:8,}"
        show(f"{table['name']:{width}}  {counts}  {access:10}  {_call_text(table['default'])}")


def _show_contents(tables: Sequence[dict[str, Any]]) -> None:
    for table in tables:
        show(f"{table['name']}: {table['used']:,} of {table['size']:,} entries")
        for entry in table["entries"]:
            priority = f"[{entry['priority']}] " if entry["priority"] else ""
            match = _pairs(entry["match"], " ") or "anything"
            note = f"  # {entry['metadata']}" if entry["metadata"] else ""
            show(f"  {priority}{match} -> {_call_text(entry)}{note}")
        show(f"  default -> {_call_text(table['default'])}")

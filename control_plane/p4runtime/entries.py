"""Table entries to and from their messages, by the specification's rules."""

from collections.abc import Mapping
from typing import Any

from control_plane.p4_entries import Exact, Lpm, Match, Optional, Range, TableEntry, Ternary
from control_plane.p4runtime.schema import Action, Field, Table
from control_plane.p4runtime.status import denied, invalid
from control_plane.p4runtime.stubs import p4i, p4r

Key = tuple[int, ...]
"""An entry's identity: its priority, then two numbers for each field."""

DEFAULT_KEY: Key = ()


def canonical(value: int) -> bytes:
    return value.to_bytes((value.bit_length() + 7) // 8 or 1)


def number(string: bytes, field: Field) -> int:
    """Leading zeros are allowed."""
    if not string:
        raise invalid(f"{field.name} has an empty byte string")
    value = int.from_bytes(string)
    if value >> field.width:
        raise invalid(f"the value of {field.name} does not fit in bit<{field.width}>")
    return value


def _span(field: Field, match: Match | None) -> tuple[int, int]:
    """Two numbers that identify a match. All ways to match anything give (0, 0)."""
    if isinstance(match, Exact | Optional):
        return match.value, 1
    if isinstance(match, Lpm):
        return match.value, match.length
    if isinstance(match, Ternary):
        return match.value, match.mask
    if match is None or (match.low, match.high) == (0, (1 << field.width) - 1):
        return 0, 0
    return match.low, match.high + 1


def key_of(table: Table, match: Mapping[str, Match], priority: int) -> Key:
    key: Key = (priority,)
    for field in table.fields.values():
        key += _span(field, match.get(field.name))
    return key


def entry_key(table: Table, entry: TableEntry) -> Key:
    return DEFAULT_KEY if entry.is_default else key_of(table, entry.match, entry.priority)


def _decode_field(field: Field, message: p4r.FieldMatch) -> Match:
    if message.WhichOneof("field_match_type") != field.kind:
        raise invalid(f"{field.name} needs a match of kind {field.kind}")
    given: Any = getattr(message, field.kind)
    match: Match
    if field.kind == "lpm":
        match = Lpm(number(given.value, field), given.prefix_len)
        if not 0 <= match.length <= field.width:
            raise invalid(f"{field.name} has no prefix of length {match.length}")
        if match.value & ((1 << field.width - match.length) - 1):
            raise invalid(f"{field.name} has bits set beyond its prefix")
    elif field.kind == "ternary":
        match = Ternary(number(given.value, field), number(given.mask, field))
        if match.value & ~match.mask:
            raise invalid(f"{field.name} has bits set outside its mask")
    elif field.kind == "range":
        match = Range(number(given.low, field), number(given.high, field))
        if match.low > match.high:
            raise invalid(f"the range of {field.name} ends before it starts")
    else:
        return (Exact if field.kind == "exact" else Optional)(number(given.value, field))
    if _span(field, match) == (0, 0):
        raise invalid(f"{field.name} matches anything, so it must be left out")
    return match


def decode_match(table: Table, message: p4r.TableEntry) -> dict[str, Match]:
    match: dict[str, Match] = {}
    for each in message.match:
        field = table.fields.get(each.field_id)
        if field is None:
            raise invalid(f"{table.name} has no match field with the id {each.field_id}")
        if field.name in match:
            raise invalid(f"{field.name} is matched twice")
        match[field.name] = _decode_field(field, each)
    if len(match) < len(table.fields):
        for field in table.fields.values():
            if field.kind == "exact" and field.name not in match:
                raise invalid(f"the exact field {field.name} is missing")
    return match


def decode_key(table: Table, message: p4r.TableEntry) -> tuple[Key, dict[str, Match]]:
    priority = message.priority
    if message.is_default_action:
        if message.match or priority:
            raise invalid("a default entry has neither match nor priority")
        return DEFAULT_KEY, {}
    if not table.fields:
        raise invalid(f"{table.name} has no key, and so only a default entry")
    if table.has_priorities and priority <= 0:
        raise invalid(f"an entry of {table.name} needs a priority above 0")
    if priority and not table.has_priorities:
        raise invalid(f"an entry of {table.name} has no priority")
    match = decode_match(table, message)
    return key_of(table, match, priority), match


def decode_action(table: Table, message: p4r.TableEntry) -> tuple[Action, dict[str, int]]:
    call = message.action.action
    action = table.actions.get(call.action_id)
    if action is None:
        if not message.action.HasField("action"):
            raise invalid(f"an entry of {table.name} needs a direct action")
        raise invalid(f"{table.name} has no action with the id {call.action_id}")
    parameters: dict[str, int] = {}
    for each in call.params:
        parameter = action.parameters.get(each.param_id)
        if parameter is None:
            raise invalid(f"{action.name} has no parameter with the id {each.param_id}")
        if parameter.name in parameters:
            raise invalid(f"the parameter {parameter.name} is given twice")
        parameters[parameter.name] = number(each.value, parameter)
    if len(parameters) < len(action.parameters):
        missing = (each.name for each in action.parameters.values() if each.name not in parameters)
        raise invalid(f"{action.name} needs the parameter {next(missing)}")
    return action, parameters


def check_scope(table: Table, action: Action, is_default: bool) -> None:
    scope = table.scopes[action.id]
    if scope and is_default != (scope == p4i.ActionRef.DEFAULT_ONLY):
        raise denied(
            f"{action.name} {'cannot' if is_default else 'can only'} be the default action"
        )


def decode_entry(table: Table, message: p4r.TableEntry) -> TableEntry:
    is_default = message.is_default_action
    match = {} if is_default else decode_match(table, message)
    action, parameters = decode_action(table, message)
    return TableEntry(table.name, match, action.name, parameters, message.priority, is_default)


def encode_key(table: Table, entry: TableEntry, message: p4r.TableEntry) -> None:
    message.table_id = table.id
    message.priority = entry.priority
    message.is_default_action = entry.is_default
    for field in table.fields.values():
        match = entry.match.get(field.name)
        if match is None or _span(field, match) == (0, 0):
            continue
        encoded = message.match.add(field_id=field.id)
        if isinstance(match, Lpm):
            encoded.lpm.value, encoded.lpm.prefix_len = canonical(match.value), match.length
        elif isinstance(match, Ternary):
            encoded.ternary.value = canonical(match.value)
            encoded.ternary.mask = canonical(match.mask)
        elif isinstance(match, Range):
            encoded.range.low, encoded.range.high = canonical(match.low), canonical(match.high)
        elif isinstance(match, Optional):
            encoded.optional.value = canonical(match.value)
        else:
            encoded.exact.value = canonical(match.value)


def encode_entry(table: Table, entry: TableEntry, message: p4r.TableEntry) -> None:
    encode_key(table, entry, message)
    action = table.actions_by_name[entry.action]
    call = message.action.action
    call.action_id = action.id
    for parameter in action.parameters.values():
        call.params.add(param_id=parameter.id, value=canonical(entry.parameters[parameter.name]))


def check_names(table: Table, entry: TableEntry) -> None:
    """For entries that no message brought. A misspelt field would match anything."""
    action = table.actions_by_name.get(entry.action)
    if action is None:
        raise invalid(f"{table.name} has no action {entry.action!r}")
    if unknown := entry.match.keys() - {field.name for field in table.fields.values()}:
        raise invalid(f"{table.name} has no match field {min(unknown)!r}")
    if odd := entry.parameters.keys() ^ {each.name for each in action.parameters.values()}:
        raise invalid(f"{action.name}: the parameter {min(odd)!r} is missing or unknown")

"""The tables that exist at run time: their key layout, and what the runtime is told of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from control_plane.p4_entries import (
    Exact,
    Lpm,
    Match,
    Optional,
    Range,
    TableEntry,
    Ternary,
    encode_entries,
)
from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator.c_text import block, literal, ones, shifted
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.unsupported import UnsupportedError, check_width
from targets.dpdk.translator.values import Value, binary

# A table is of the last of these kinds that any of its fields has.
_KINDS = ("exact", "lpm", "optional", "ternary", "range")


def is_plain_call(table: Json) -> bool:
    """p4c wraps each action that a control calls directly in such a table."""
    return not table["key"] and table["default_entry"]["action_const"]


def _parameter_widths(action: Json) -> dict[str, int]:
    widths = {parameter["name"]: parameter["bitwidth"] for parameter in action["runtime_data"]}
    for name, width in widths.items():
        check_width(f"{action['name']}.{name}", width)
    return widths


def _words(width: int) -> int:
    return (width + 63) // 64


def stored_parameters(action: Json, words: str) -> list[Value]:
    """An action's parameters, read from the C array that rows.h lays out."""
    parameters = []
    at = 1
    for width in _parameter_widths(action).values():
        code = f"{words}[{at}]"
        if width > 64:
            code = f"((p4_uint128){code} << 64 | {words}[{at + 1}])"
        parameters.append(Value.of_code(code, width))
        at += _words(width)
    return parameters


def _match(key: Json, field: p4info.MatchField) -> Match | None:
    if key["match_type"] == "range":
        return Range(int(key["start"], 16), int(key["end"], 16))
    value = int(key["key"], 16)
    if field.kind == "optional":
        return Optional(value) if int(key.get("mask", "1"), 16) else None
    if key["match_type"] == "lpm":
        return Lpm(value, key["prefix_length"])
    if key["match_type"] == "ternary":
        mask = int(key["mask"], 16)
        return Ternary(value & mask, mask)
    return Exact(value)


def _array(element_type: str, elements: Iterable[str]) -> str:
    joined = ", ".join(elements)
    return f"(const {element_type}[]){{{joined}}}" if joined else "NULL"


class Table:
    def __init__(
        self,
        index: int,
        table: Json,
        actions: Mapping[int, Json],
        scope: Scope,
        public: p4info.Table | None,
    ) -> None:
        """`public` is the P4Info's view of the table, which a hidden table lacks."""
        self.index = index
        self.name: str = table["name"]
        self.actions = [actions[action_id] for action_id in table["action_ids"]]
        self.size: int = max(table["max_size"], len(table.get("entries", [])))
        self._table = table
        self._keys = [self._key(key, scope) for key in table["key"]]
        self._masks = [int(key["mask"], 16) if key["mask"] else -1 for key in table["key"]]
        self._schema = self._build_schema(public)

        fields = self._schema.fields
        self._kind = max((field.kind for field in fields), key=_KINDS.index, default="exact")
        self.key_words = _words(sum(field.width for field in fields))
        self.action_words = 1 + max(
            sum(map(_words, _parameter_widths(action).values())) for action in self.actions
        )

        # With the LPM field last, exact fields and a prefix together are one longer prefix.
        self._offsets: dict[str, int] = {}
        offset = 0
        for field in sorted(fields, key=lambda field: field.kind == "lpm"):
            self._offsets[field.name] = offset
            offset += field.width

    def lookup(self) -> Iterator[str]:
        """Sets the C variable `hit` to the matching entry's action, or to NULL."""
        yield "hit = NULL;"
        if not self._keys:
            return
        table = f"worker->version.tables[{self.index}]"
        # With a copy for the call, the key itself can stay in registers.
        copy = _array("uint64_t", (f"key[{word}]" for word in range(self.key_words)))
        find = f"p4_table_search(&{table}, &tables[{self.index}], {copy}, worker->version.number)"
        if self._kind != "range":
            structure = "prefix_map" if self._kind == "lpm" else "mask_groups"
            function = "exact" if self._kind == "exact" else structure
            inlined = f"p4_{function}_find(&{table}.base.{structure}, key, {self.key_words})"
            find = f"unlikely({table}.edits != 0) ? {find} : {inlined}"
        words = (f"{self._key_word(word)}," for word in range(self.key_words))
        search = [*block("const uint64_t key[] =", words, "};"), f"hit = {find};"]
        yield from block(f"if ({table}.count != 0)", search)

    def description(self, has_cells: bool) -> list[str]:
        """The initializer of a `struct p4_table_description`."""
        fields = [
            f"{{P4_MATCH_{field.kind.upper()}, {field.width}, {self._offsets[field.name]}, "
            f"{literal(ones(field.width) & ~mask)}}}"
            for field, mask in zip(self._schema.fields, self._masks, strict=True)
        ]
        actions = [
            f"{{{action.id:#x}, {_array('unsigned', map(str, action.parameter_widths.values()))}, "
            f"{len(action.parameter_widths)}}}"
            for action in self._schema.actions.values()
        ]
        members = {
            "id": hex(self._schema.id),
            "name": f'"{self.name}"',
            "kind": f"P4_MATCH_{self._kind.upper()}",
            "size": self.size,
            "key_words": self.key_words,
            "action_words": self.action_words,
            "const_entries": int(self._schema.is_const),
            "const_default": int(self._table["default_entry"]["action_const"]),
            "has_cells": int(has_cells),
            "fields": _array("struct p4_field_description", fields),
            "field_count": len(fields),
            "actions": _array("struct p4_action_description", actions),
            "action_count": len(actions),
        }
        return block("", (f".{name} = {value}," for name, value in members.items()), "},")

    def initial_entries(self) -> bytes:
        entries = [TableEntry(self.name, {}, *self._call(self._table["default_entry"]), 0, True)]
        given = self._table.get("entries", [])
        # In bmv2 the lowest priority wins.
        worst = max((entry["priority"] for entry in given), default=0)
        for entry in given:
            keys = zip(entry["match_key"], self._schema.fields, strict=True)
            match = {field.name: found for key, field in keys if (found := _match(key, field))}
            priority = worst + 1 - entry["priority"] if self._schema.has_priorities else 0
            entries.append(
                TableEntry(self.name, match, *self._call(entry["action_entry"]), priority)
            )
        return encode_entries(entries, {self.name: self._schema})

    def _call(self, entry: Json) -> tuple[str, dict[str, int]]:
        action = next(action for action in self.actions if action["id"] == entry["action_id"])
        values = (int(value, 16) for value in entry["action_data"])
        return action["name"], dict(zip(_parameter_widths(action), values, strict=True))

    def _key(self, key: Json, scope: Scope) -> Value:
        if key["match_type"] not in _KINDS:
            raise UnsupportedError(f"match kind {key['match_type']}", self.name)
        return scope.bits({"type": "field", "value": key["target"]})

    def _build_schema(self, public: p4info.Table | None) -> p4info.Table:
        fields = tuple(
            p4info.MatchField(str(position), value.bounded_width(), key["match_type"])
            for position, (key, value) in enumerate(
                zip(self._table["key"], self._keys, strict=True)
            )
        )
        if public is not None:
            _check_agreement(fields, public)
        # No P4Info id is as small as those that a hidden table and its actions get.
        actions = {
            action["name"]: p4info.Action(
                public.actions[action["name"]].id if public else position,
                action["name"],
                _parameter_widths(action),
            )
            for position, action in enumerate(self.actions)
        }
        if public is None:
            return p4info.Table(
                self.index + 1, self.name, fields, actions, "entries" in self._table
            )
        return replace(public, actions=actions)

    def _key_word(self, word: int) -> str:
        parts = []
        for field, key, mask in zip(self._schema.fields, self._keys, self._masks, strict=True):
            value = binary("&", key, Value.of_constant(mask))
            shift = 64 * (word + 1) - self._offsets[field.name] - field.width
            if -field.width < shift < 64:
                parts.append(f"(uint64_t){shifted(value.whole(), shift)}")
        return " | ".join(parts)


def _check_agreement(fields: Sequence[p4info.MatchField], public: p4info.Table) -> None:
    """Only the P4Info tells an optional field from a ternary one."""
    for field in public.fields:
        if field.kind not in _KINDS:
            raise UnsupportedError(f"match kind {field.kind}", public.name)
    shapes = [
        [(field.kind.replace("optional", "ternary"), field.width) for field in each]
        for each in (fields, public.fields)
    ]
    if shapes[0] != shapes[1]:
        raise UnsupportedError("table whose key differs from its P4Info", public.name)


def read_tables(
    program: Json, public_tables: Mapping[str, p4info.Table], scope: Scope
) -> dict[str, Table]:
    actions = {action["id"]: action for action in program["actions"]}
    tables: dict[str, Table] = {}
    for pipeline in program["pipelines"]:
        for table in pipeline["tables"]:
            name = table["name"]
            if table["support_timeout"]:
                raise UnsupportedError("idle timeout", name)
            if not is_plain_call(table):
                tables[name] = Table(len(tables), table, actions, scope, public_tables.get(name))
    return tables

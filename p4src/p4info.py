"""The control plane's view of a program, read from p4c's P4Info."""

import functools
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from targets.installed import built_file


@dataclass(frozen=True)
class MatchField:
    name: str
    width: int
    kind: str  # "exact", "lpm", "ternary", "range" or "optional"


@dataclass(frozen=True)
class Action:
    id: int
    name: str
    parameter_widths: Mapping[str, int]


@dataclass(frozen=True)
class Table:
    id: int
    name: str
    fields: tuple[MatchField, ...]
    actions: Mapping[str, Action]
    is_const: bool = False

    @functools.cached_property
    def has_priorities(self) -> bool:
        return any(field.kind in ("ternary", "range", "optional") for field in self.fields)


@dataclass(frozen=True)
class Array:
    """A counter, meter or register. A direct one has a cell for each entry of its table."""

    id: int
    name: str
    size: int
    unit: str = ""  # "packets", "bytes" or "both"
    width: int = 0  # of a register
    table: Table | None = None


@dataclass(frozen=True)
class Digest:
    id: int
    name: str
    field_widths: Mapping[str, int]


@dataclass(frozen=True)
class Schema:
    """Everything is found by its P4Info name."""

    tables: Mapping[str, Table]
    counters: Mapping[str, Array]
    meters: Mapping[str, Array]
    registers: Mapping[str, Array]
    digests: Mapping[str, Digest]


@dataclass(frozen=True)
class ProgramFiles:
    bmv2_json: Path

    @property
    def p4info(self) -> Path:
        """In protobuf's JSON form."""
        return self.bmv2_json.with_suffix(".p4info.json")


def _action(action: dict[str, Any]) -> Action:
    widths = {parameter["name"]: parameter["bitwidth"] for parameter in action.get("params", [])}
    return Action(action["preamble"]["id"], action["preamble"]["name"], widths)


def _table(table: dict[str, Any], actions: Mapping[int, Action]) -> Table:
    fields = tuple(
        MatchField(field["name"], field["bitwidth"], field["matchType"].lower())
        for field in table.get("matchFields", [])
    )
    own_actions = (actions[reference["id"]] for reference in table["actionRefs"])
    return Table(
        table["preamble"]["id"],
        table["preamble"]["name"],
        fields,
        {action.name: action for action in own_actions},
        table.get("isConstTable", False),
    )


def tables_of(p4info: dict[str, Any]) -> dict[str, Table]:
    actions = {action.id: action for action in map(_action, p4info.get("actions", []))}
    tables = (_table(table, actions) for table in p4info.get("tables", []))
    return {table.name: table for table in tables}


def _width(data_type: dict[str, Any], types: dict[str, Any]) -> int:
    """0 for a type that is not a number."""
    ((kind, content),) = data_type.items()
    match kind:
        case "bool":
            return 1
        case "bitstring":
            return int((content.get("bit") or content.get("int") or {}).get("bitwidth", 0))
        case "serializableEnum":
            return int(types["serializableEnums"][content["name"]]["underlyingType"]["bitwidth"])
        case "newType" if "originalType" in types["newTypes"][content["name"]]:
            return _width(types["newTypes"][content["name"]]["originalType"], types)
    return 0


def _digest(digest: dict[str, Any], types: dict[str, Any]) -> Digest:
    data_type = digest["typeSpec"]
    if "struct" in data_type:
        members = types["structs"][data_type["struct"]["name"]]["members"]
        fields = {member["name"]: member["typeSpec"] for member in members}
    else:
        members = data_type["tuple"]["members"] if "tuple" in data_type else [data_type]
        fields = {str(position): member for position, member in enumerate(members)}
    widths = {name: _width(field, types) for name, field in fields.items()}
    return Digest(digest["preamble"]["id"], digest["preamble"]["name"], widths)


def schema_of(p4info: dict[str, Any]) -> Schema:
    tables = tables_of(p4info)
    tables_by_id = {table.id: table for table in tables.values()}
    types = p4info.get("typeInfo", {})

    def arrays(*sections: str) -> dict[str, Array]:
        return {
            array["preamble"]["name"]: Array(
                array["preamble"]["id"],
                array["preamble"]["name"],
                int(array.get("size", 0)),
                array.get("spec", {}).get("unit", "").lower(),
                _width(array["typeSpec"], types) if "typeSpec" in array else 0,
                tables_by_id.get(array.get("directTableId")),
            )
            for section in sections
            for array in p4info.get(section, [])
        }

    digests = (_digest(digest, types) for digest in p4info.get("digests", []))
    return Schema(
        tables,
        arrays("counters", "directCounters"),
        arrays("meters", "directMeters"),
        arrays("registers"),
        {digest.name: digest for digest in digests},
    )


def built_program() -> ProgramFiles:
    """p4c's output for the program that `make` last built in: Weir's, or the user's own.

    WEIR_P4_JSON names another, to go with an executable that was built elsewhere.
    """
    if chosen := os.environ.get("WEIR_P4_JSON"):
        return ProgramFiles(Path(chosen))
    installed = built_file("share/weir/program.json")
    own = Path(__file__).parent / "compiled" / "weir.json"
    return ProgramFiles(installed if installed.exists() else own)


@functools.cache
def weir_schema() -> Schema:
    return schema_of(json.loads(built_program().p4info.read_text()))


def weir_tables() -> Mapping[str, Table]:
    return weir_schema().tables

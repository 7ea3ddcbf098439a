"""The control plane's view of a program's tables, read from p4c's P4Info."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class MatchField:
    name: str
    width: int
    kind: str  # "exact", "lpm" or "ternary"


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

    @functools.cached_property
    def has_priorities(self) -> bool:
        return any(field.kind == "ternary" for field in self.fields)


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
    )


def tables_of(p4info: dict[str, Any]) -> dict[str, Table]:
    actions = {action.id: action for action in map(_action, p4info.get("actions", []))}
    tables = (_table(table, actions) for table in p4info.get("tables", []))
    return {table.name: table for table in tables}


@functools.cache
def weir_tables() -> Mapping[str, Table]:
    path = Path(__file__).parent / "compiled" / "weir.p4info.json"
    return tables_of(json.loads(path.read_text()))

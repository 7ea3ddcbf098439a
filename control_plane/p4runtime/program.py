"""The P4 program that is built into the target."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from control_plane.p4_entries import Exact, Lpm, Match, Optional, Range, TableEntry, Ternary
from control_plane.p4runtime.schema import Field, Schema, Table
from control_plane.p4runtime.status import invalid
from control_plane.p4runtime.stubs import p4i, p4r
from p4src.p4info import built_program

# These say where and by what a program was compiled, and nothing of what it does.
_PROVENANCE = ("source_info", "program", "__meta__")


def _behaviour(bmv2_json: bytes) -> Any:
    return json.loads(
        bmv2_json,
        object_hook=lambda members: {k: v for k, v in members.items() if k not in _PROVENANCE},
    )


def _interface(p4info: p4i.P4Info) -> dict[tuple[int, str], object]:
    """What a controller relies on, without the notes that vary between releases of p4c."""
    shapes: list[tuple[p4i.Preamble, object]] = []
    for table in p4info.tables:
        fields = [(f.id, f.name, f.bitwidth, f.match_type) for f in table.match_fields]
        shapes.append((table.preamble, (fields, {a.id for a in table.action_refs}, table.size)))
    shapes += [(a.preamble, [(p.id, p.name, p.bitwidth) for p in a.params]) for a in p4info.actions]
    shapes += [(each.preamble, (each.spec.unit, each.size)) for each in p4info.counters]
    shapes += [(each.preamble, (each.spec.unit, each.size)) for each in p4info.meters]
    shapes += [(each.preamble, each.direct_table_id) for each in p4info.direct_counters]
    shapes += [(each.preamble, each.direct_table_id) for each in p4info.direct_meters]
    shapes += [(each.preamble, (each.type_spec, each.size)) for each in p4info.registers]
    shapes += [(each.preamble, each.type_spec) for each in p4info.digests]
    return {(preamble.id, preamble.name): shape for preamble, shape in shapes}


class Program(Schema):
    def __init__(self, p4info_json: Path, bmv2_json: Path) -> None:
        text = p4info_json.read_text()
        super().__init__(json_format.Parse(text, p4i.P4Info(), ignore_unknown_fields=True))
        self.device_config = bmv2_json.read_bytes()
        self.initial_entries = list(self._initial_entries(json.loads(self.device_config)))

    @classmethod
    def built_in(cls) -> "Program":
        program = built_program()
        return cls(program.p4info, program.bmv2_json)

    def verify(self, config: p4r.ForwardingPipelineConfig) -> None:
        remedy = "Weir runs only the pipeline that it was built with; `make P4=FILE` builds another"
        ours, theirs = _interface(self.p4info), _interface(config.p4info)
        for identity in ours | theirs:
            if ours.get(identity) != theirs.get(identity):
                raise invalid(f"the P4Info differs at {identity[1]!r}: {remedy}")
        if config.p4_device_config and not self._is_own(config.p4_device_config):
            raise invalid(f"the device config is neither empty nor Weir's bmv2 JSON: {remedy}")

    def _is_own(self, device_config: bytes) -> bool:
        try:
            return bool(_behaviour(device_config) == _behaviour(self.device_config))
        except (ValueError, RecursionError):
            return False

    def _initial_entries(self, bmv2: dict[str, Any]) -> Iterator[TableEntry]:
        """The default entries, and those in the source. A P4Info holds only the first, if new."""
        action_names = {action["id"]: action["name"] for action in bmv2["actions"]}
        for source in (each for pipeline in bmv2["pipelines"] for each in pipeline["tables"]):
            table = self.tables.by_name.get(source["name"])
            if table is None:
                continue
            if call := source.get("default_entry"):
                yield TableEntry(table.name, {}, *_call(table, call, action_names), is_default=True)
            entries = source.get("entries", [])
            # In bmv2 the lowest number wins.
            ceiling = max((each["priority"] for each in entries), default=0) + 1
            for entry in entries:
                keys = zip(table.fields.values(), entry["match_key"], strict=True)
                yield TableEntry(
                    table.name,
                    {field.name: match for field, key in keys if (match := _match(field, key))},
                    *_call(table, entry["action_entry"], action_names),
                    ceiling - entry["priority"] if table.has_priorities else 0,
                )


def _call(table: Table, call: dict[str, Any], names: dict[int, str]) -> tuple[str, dict[str, int]]:
    action = table.actions_by_name[names[call["action_id"]]]
    values = zip(action.parameters.values(), call["action_data"], strict=True)
    return action.name, {parameter.name: int(value, 16) for parameter, value in values}


def _match(field: Field, key: dict[str, Any]) -> Match | None:
    if field.kind == "range":
        return Range(int(key["start"], 16), int(key["end"], 16))
    value = int(key["key"], 16)
    if field.kind == "lpm":
        spare = field.width - key["prefix_length"]
        return Lpm(value >> spare << spare, key["prefix_length"])
    if field.kind == "ternary":
        return Ternary(value & int(key["mask"], 16), int(key["mask"], 16))
    if field.kind == "optional":
        return Optional(value) if int(key.get("mask", "1"), 16) else None
    return Exact(value)

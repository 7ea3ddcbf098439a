"""What the card's side needs to know of the compiled P4 program."""

import copy
import functools
import json
import sys
from pathlib import Path

from p4src.c_headers import Json

EXTERN_HEADERS = ("request", "host", "result")
_GARBAGE = int("a5" * 32, 16)


@functools.cache
def read_json(path: Path) -> Json:
    """The caller must not change it."""
    parsed: Json = json.loads(path.read_text())
    return parsed


def header_type(program: Json, instance: str) -> Json:
    (name,) = (each["header_type"] for each in program["headers"] if each["name"] == instance)
    types: dict[str, Json] = {each["name"]: each for each in program["header_types"]}
    return types[name]


def fields(program: Json, instance: str) -> list[tuple[str, int]]:
    """The names and widths, without a varbit."""
    members = header_type(program, instance)["fields"]
    return [(name, width) for name, width, *_ in members if width != "*"]


def with_garbage(program: Json) -> Json:
    """The program as the card runs it, where neither metadata nor a new header starts as zeros."""

    def spoil(operation: str, instance: str) -> list[Json]:
        return [
            {
                "op": operation,
                "parameters": [
                    {"type": "field", "value": [instance, name]},
                    {"type": "hexstr", "value": hex(_GARBAGE % (1 << width))},
                ],
            }
            for name, width in fields(program, instance)
        ]

    def spoil_after_adding(calls: list[Json], assignment: str) -> list[Json]:
        spoiled = []
        for call in calls:
            spoiled.append(call)
            primitive = call["parameters"][0] if call["op"] == "primitive" else call
            if primitive["op"] == "add_header" and primitive["parameters"][0]["value"] != "host":
                spoiled += spoil(assignment, primitive["parameters"][0]["value"])
        return spoiled

    program = copy.deepcopy(program)
    for action in program["actions"]:
        calls = action["primitives"]
        # An offer's host header is added again while it is valid, which changes nothing.
        if action["name"] == "add_host_header":
            calls[1:1] = spoil("assign", "host")
        if not any(call["op"].startswith("_jump") for call in calls):
            action["primitives"] = spoil_after_adding(calls, "assign")
    for parser in program["parsers"]:
        for state in parser["parse_states"]:
            state["parser_ops"] = spoil_after_adding(state["parser_ops"], "set")
            if state["name"] == parser["init_state"]:
                state["parser_ops"][:0] = spoil("set", "scalars")
    return program


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(with_garbage(read_json(Path(sys.argv[1])))))

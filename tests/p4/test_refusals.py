"""What lies outside the translator's subset is refused by name."""

import json
import re
import subprocess
import sys

import pytest

from p4src.compile import WEIR
from targets.dpdk.translator.translation import Translation
from targets.dpdk.translator.unsupported import UnsupportedError
from tests.p4.harness import ROOT, compiled


def named(items, name):
    return next(item for item in items if item["name"] == name)


def field(header, name):
    return {"type": "field", "value": [header, name]}


def operation(operator, left, right):
    return {"type": "expression", "value": {"op": operator, "left": left, "right": right}}


TTL = field("ipv4", "ttl")


def declaring(section):
    return lambda program: program[section].append({"name": "mine"})


def calling(primitive, *arguments):
    call = {"op": primitive, "parameters": list(arguments)}
    return lambda program: named(program["actions"], "send")["primitives"].append(call)


def assigning(value):
    return calling("assign", TTL, value)


def forward_table(program):
    return named(program["pipelines"][0]["tables"], "forward")


def keyed(**changes):
    return lambda program: forward_table(program)["key"][0].update(changes)


def state(program, name):
    return named(program["parsers"][0]["parse_states"], name)


def with_field(header_type, *declaration):
    return lambda program: named(program["header_types"], header_type)["fields"].append(declaration)


EDITS = {
    "header union: mine": declaring("header_unions"),
    "parser value set: mine": declaring("parse_vsets"),
    "extern object: mine": declaring("extern_instances"),
    "architecture": declaring("pipelines"),
    "action profile: mine": lambda p: declaring("action_profiles")(p["pipelines"][0]),
    "JSON format version": lambda p: p["__meta__"].update(version=[3, 0]),
    "primitive: recirculate": calling("recirculate"),
    "extern with an argument that is no header: mine": calling("mine", TTL),
    "overloaded extern: weir_dpi": calling("weir_dpi"),
    "extern argument with a varbit or over 64 bits: ipv6": calling(
        "mine", {"type": "header", "value": "ipv6"}
    ),
    "operator: %": assigning(operation("%", TTL, TTL)),
    "expression: with its sign": assigning(operation("<", operation("<<", TTL, TTL), TTL)),
    "standard metadata: enq_qdepth": calling(
        "assign", field("standard_metadata", "enq_qdepth"), TTL
    ),
    "access to a varbit: ipv4_options.options": assigning(field("ipv4_options", "options")),
    "field after a varbit: ipv4_options.mine": with_field("ipv4_options_t", "mine", 8),
    "width of 136 bits: scalars.mine": with_field("scalars_0", "mine", 136),
    "match kind selector: forward": keyed(match_type="selector"),
    "table whose key differs from its P4Info: forward": keyed(target=TTL["value"]),
    "idle timeout: forward": lambda p: forward_table(p).update(support_timeout=True),
    "parser operation: shift": lambda p: state(p, "tcp")["parser_ops"][0].update(op="shift"),
    "primitive in the deparser: mine": lambda p: p["deparsers"][0].update(
        primitives=[{"op": "mine"}]
    ),
}


@pytest.mark.parametrize("message", EDITS)
def test_refusal(message):
    program, interface = compiled(WEIR)
    EDITS[message](program)
    with pytest.raises(UnsupportedError, match=re.escape(f"unsupported {message}")):
        Translation(program, interface)


def test_the_command_refuses_in_one_line_and_writes_nothing(tmp_path):
    program, _ = compiled(WEIR)
    declaring("header_unions")(program)
    source = tmp_path / "mine.json"
    source.write_text(json.dumps(program))
    command = [sys.executable, "-m", "targets.dpdk.translator", source, WEIR.p4info]
    command += [tmp_path / "program.h", tmp_path / "program.c", "--structs", "structs.h"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"{source}: unsupported header union: mine\n")
    assert list(tmp_path.iterdir()) == [source]

"""Assembles program.h and program.c."""

from collections.abc import Iterator

from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator.actions import DROP_PORT, Actions
from targets.dpdk.translator.c_text import block, identifier, indented, ones
from targets.dpdk.translator.control import Control
from targets.dpdk.translator.counters import read_counters
from targets.dpdk.translator.deparser import deparse
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.headers import STANDARD_METADATA, ExternArgument, Headers
from targets.dpdk.translator.parser import Parser
from targets.dpdk.translator.tables import read_tables
from targets.dpdk.translator.unsupported import UnsupportedError, check_sections

_SOURCE_PRELUDE = """\
#include "targets/dpdk/p4/bytes.h"
#include "targets/dpdk/p4/state.h"

/* Everything is declared and tested, and the C compiler drops what this program does not need. */
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
"""

_RUN_PARAMETERS = """(struct p4_pipeline *pipeline, uint32_t ingress_port, const uint8_t *frame,
    uint32_t length, void *extern_context, struct p4_output *out)"""


def _call(function: str, port: object = "ingress_port") -> str:
    return f"return {function}(pipeline, {port}, frame, length, extern_context, out);"


class Translation:
    """Raises UnsupportedError for a program outside the subset."""

    def __init__(self, program: Json, interface: Json) -> None:
        check_sections(program)
        self._program = program
        self._banner = f"/* Generated from {program['program']}. */"
        self._headers = Headers(program)
        self._scope = Scope(self._headers)
        self._counters = read_counters(program, interface)
        self._tables = read_tables(program, p4info.tables_of(interface), self._scope)
        self._actions = Actions(self._headers, self._counters)
        self._parser = Parser(program, self._headers, self._actions)

        (deparser,) = program["deparsers"]
        for call in deparser.get("primitives", []):
            raise UnsupportedError("primitive in the deparser", call["op"])
        emitted = deparser["order"]
        self._intact = self._parser.intact_headers(emitted)
        rewritable = emitted[: len(emitted) - len(self._intact)]
        self._rewritable = [self._headers[name] for name in rewritable]
        self._run_body = list(self._run())

    def header(self, structs_include: str) -> str:
        tables = self._tables.values()
        sizes = {
            "P4_TABLE_SLOTS": len(tables),
            "P4_KEY_WORDS": max((table.key_words for table in tables), default=0),
            "P4_ACTION_WORDS": max((table.action_words for table in tables), default=0),
            "P4_COUNTER_CELLS": sum(counter.size for counter in self._counters.values()),
            "P4_HEAD_BYTES": sum(header.max_bytes for header in self._rewritable),
        }
        arguments = [header for header in self._headers if isinstance(header, ExternArgument)]
        lines = [self._banner, "#ifndef WEIR_P4_PROGRAM_H", "#define WEIR_P4_PROGRAM_H", ""]
        lines += [f'#include "{structs_include}"', ""]
        for name, counter in self._counters.items():
            lines.append(f"#define P4_COUNTER_{identifier(name).upper()} {counter.id:#x}")
        lines += ["", "/* Array sizes, so none is 0. */"]
        lines += [f"#define {name} {max(size, 1)}" for name, size in sizes.items()]
        members = (f"struct {header.struct} {header.variable};" for header in arguments)
        lines += ["", *block("struct p4_extern_arguments", members, "};"), ""]
        for name, structs in self._actions.externs.items():
            parameters = ["void *context", *(f"struct {struct} *" for struct in structs)]
            lines.append(f"void p4_extern_{name}({', '.join(parameters)});")
        return "\n".join([*lines, "", "#endif", ""])

    def source(self) -> str:
        longest = max(1, *(header.max_bytes for header in self._headers))
        lines = [self._banner, _SOURCE_PRELUDE, *self._description(), ""]
        lines += [f"static const uint8_t zeros[{longest}];", ""]
        lines.append(f"static inline __attribute__((always_inline)) bool run{_RUN_PARAMETERS}")
        return "\n".join([*lines, "{", *self._run_body, "}", *self._entry_points(), ""])

    def _entry_points(self) -> Iterator[str]:
        """A special port gets its own copy of the program, so the rest pay nothing for it."""
        port_mask = ones(self._headers[STANDARD_METADATA].field("ingress_port").width)
        body = [f"ingress_port &= {port_mask:#x};"]
        for port in self._parser.special_ports():
            name = f"run_from_{port}"
            signature = f"static __attribute__((noinline)) bool {name}{_RUN_PARAMETERS}"
            yield from block(signature, [_call("run", port)])
            body.append(f"if (ingress_port == {port}) {_call(name)}")
        yield from block(f"bool p4_pipeline_run{_RUN_PARAMETERS}", [*body, _call("run")])

    def _description(self) -> Iterator[str]:
        tables = self._tables.values()
        counters = [
            f"{{{counter.id:#x}, {counter.first_cell}, {counter.size}}},"
            for counter in self._counters.values()
        ]
        initial = [table.initial_entries() for table in tables]
        yield from block(
            "static const struct p4_table_description tables[] =",
            (line for table in tables for line in table.description()),
            "};",
        )
        yield from block("static const struct p4_counter_description counters[] =", counters, "};")
        yield from block(
            "static const uint8_t initial_entries[] =",
            ("".join(f"{byte}," for byte in entries) for entries in initial),
            "};",
        )
        yield "const struct p4_description p4_program = {"
        yield f"    tables, {len(tables)}, counters, {len(counters)},"
        yield f"    initial_entries, {sum(map(len, initial))},"
        yield "};"

    def _run(self) -> Iterator[str]:
        standard = self._headers.standard
        actions_by_id = {action["id"]: action for action in self._program["actions"]}
        ingress, egress = (
            Control(pipeline, actions_by_id, self._tables, self._actions, self._scope)
            for pipeline in self._program["pipelines"]
        )
        drop_if_marked = f"    if ({standard('egress_spec')} == {DROP_PORT}) return false;"

        yield "    size_t cursor = 0, intact_from = 0;"
        yield "    const uint64_t *hit, *action;"
        for header in self._headers:
            yield from indented(header.declare())
        yield f"    {standard('ingress_port')} = ingress_port;"
        yield f"    {standard('packet_length')} = length;"
        yield from self._parser.code(self._intact)
        yield from ingress.code()
        yield drop_if_marked
        # Egress can drop the packet, but no longer choose its port.
        yield f"    out->port = {standard('egress_port')} = {standard('egress_spec')};"
        yield f"    {standard('egress_spec')} = 0;"
        yield from egress.code()
        yield drop_if_marked
        yield from indented(deparse(self._rewritable))
        yield "    return true;"

"""Assembles program.h and program.c."""

from collections.abc import Iterator

from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator.arrays import Arrays
from targets.dpdk.translator.c_text import block, identifier
from targets.dpdk.translator.digests import digest_bytes
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.headers import STANDARD_METADATA, ExternArgument, Header
from targets.dpdk.translator.instances import Headers
from targets.dpdk.translator.packet import PacketCode
from targets.dpdk.translator.tables import read_tables
from targets.dpdk.translator.unsupported import check_sections

_SOURCE_PRELUDE = """\
#include "targets/dpdk/p4/hashes.h"
#include "targets/dpdk/p4/worker.h"

/* Everything is declared and tested, and the C compiler drops what this program does not need. */
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wdiv-by-zero"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
"""


class Translation:
    """Raises UnsupportedError for a program outside the subset."""

    def __init__(self, program: Json, interface: Json) -> None:
        check_sections(program)
        self._banner = f"/* Generated from {program['program']}. */"
        self._headers = Headers(program)
        self._schema = p4info.schema_of(interface)
        scope = Scope(self._headers)
        self._tables = read_tables(program, self._schema.tables, scope)
        self._arrays = Arrays(program, self._schema, self._tables)
        self._packet = PacketCode(program, self._schema, scope, self._tables, self._arrays)
        self._functions = list(self._packet.functions())

    def header(self, structs_include: str) -> str:
        tables = self._tables.values()
        arrays = self._arrays
        sizes = {
            "P4_TABLE_SLOTS": len(tables),
            "P4_KEY_WORDS": max((table.key_words for table in tables), default=0),
            "P4_ACTION_WORDS": max((table.action_words for table in tables), default=0),
            "P4_COUNTER_CELLS": sum(array.cells for array in arrays.counters.values()),
            "P4_METER_SLOTS": len(arrays.meters),
            "P4_METER_CELLS": sum(array.cells for array in arrays.meters.values()),
            "P4_REGISTER_CELLS": sum(array.cells for array in arrays.registers.values()),
            "P4_DIGEST_BYTES": max(map(digest_bytes, self._schema.digests.values()), default=0),
            "P4_COPY_SLOTS": self._packet.copies.slots,
            "P4_HEAD_BYTES": sum(header.max_bytes for header in self._packet.rewritable),
        }
        arguments = [header for header in self._headers if isinstance(header, ExternArgument)]
        lines = [self._banner, "#ifndef WEIR_P4_PROGRAM_H", "#define WEIR_P4_PROGRAM_H", ""]
        lines += ["#include <stdbool.h>", "#include <stddef.h>", ""]
        lines += [f'#include "{structs_include}"', '#include "targets/dpdk/p4/bytes.h"', ""]
        port = self._headers[STANDARD_METADATA].field("egress_port")
        lines.append(f"#define P4_PORT_WIDTH {port.width}")
        for name, counter in arrays.counters.items():
            lines.append(f"#define P4_COUNTER_{identifier(name).upper()} {counter.id:#x}")
        lines += ["", "/* Array sizes, so none is 0. */"]
        lines += [f"#define {name} {max(size, 1)}" for name, size in sizes.items()]
        members = (f"struct {header.struct} {header.variable};" for header in arguments)
        lines += ["", *block("struct p4_extern_arguments", members, "};"), ""]
        copies = (
            f"uint8_t {header.variable}[{header.max_bytes}];"
            for header in self._headers
            if type(header) is Header and header.name in self._headers.edited
        )
        lines += [*block("struct p4_edited_headers", copies, "};"), ""]
        lines += [*self._packet.copies.declare_saved(), ""]
        for name, structs in self._packet.actions.externs.items():
            parameters = ["void *context", *(f"struct {struct} *" for struct in structs)]
            lines.append(f"void p4_extern_{name}({', '.join(parameters)});")
        return "\n".join([*lines, "", "#endif", ""])

    def source(self) -> str:
        # With a byte to spare, no header of zeros can seem to end where a frame starts.
        longest = 1 + max(header.max_bytes for header in self._headers)
        lines = [self._banner, _SOURCE_PRELUDE, *self._description(), ""]
        lines += [f"static const uint8_t zeros[{longest}];", ""]
        return "\n".join([*lines, *self._functions, ""])

    def _description(self) -> Iterator[str]:
        tables = self._tables.values()
        initial = [table.initial_entries() for table in tables]
        yield from block(
            "static const struct p4_table_description tables[] =",
            (line for table in tables for line in table.description(self._arrays.has_cells(table))),
            "};",
        )
        lists = {
            "counters": self._arrays.counters,
            "meters": self._arrays.meters,
            "registers": self._arrays.registers,
        }
        for name, arrays in lists.items():
            items = (array.description() for array in arrays.values())
            yield from block(f"static const struct p4_array_description {name}[] =", items, "};")
        yield from block(
            "static const uint8_t initial_entries[] =",
            ("".join(f"{byte}," for byte in entries) for entries in initial),
            "};",
        )
        yield "const struct p4_description p4_program = {"
        yield f"    tables, {len(tables)},"
        yield from (f"    {{{name}, {len(arrays)}}}," for name, arrays in lists.items())
        yield f"    initial_entries, {sum(map(len, initial))},"
        yield "};"

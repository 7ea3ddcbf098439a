"""Generates the C side of a Layout: `python -m dfa_compiler.image_c MODULE HEADER [SOURCE]`.

For a layout `x` with a record `FooBar`, the C89 header has `struct x_foo_bar`, a macro
`X_ENUM_MEMBER` for each enum member, and `struct x_image` with the members `foo_bar` and
`foo_bar_count`. The source has `x_image_open`, which checks every Span, Index and enum.
"""

import dataclasses
import enum
import importlib
import re
import sys
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dfa_compiler.image import (
    I32,
    I64,
    SECTION_ALIGNMENT,
    U64,
    Byte,
    Half,
    Index,
    Layout,
    Span,
    field_types,
    record_size,
)

_C_SCALARS: dict[Any, str] = {
    Byte: "uint8_t",
    Half: "uint16_t",
    I32: "int32_t",
    U64: "uint64_t",
    I64: "int64_t",
}

_PRELUDE = """\
#include <stddef.h>
#include <stdint.h>

/* A platform whose pointers name a memory region defines this first. */
#ifndef WEIR_TABLE
#define WEIR_TABLE
#endif

#ifndef WEIR_SPAN_DEFINED
#define WEIR_SPAN_DEFINED
struct weir_span {
    uint32_t first;
    uint32_t count;
};
#endif
"""


def _snake(kind: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and dataclasses.is_dataclass(kind)


def _is_enum(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, enum.Enum)


def _records(layout: Layout) -> list[type]:
    """Each record type, after those nested in it."""

    def walk(kind: Any) -> Iterator[type]:
        if _is_record(kind):
            for member in field_types(kind).values():
                yield from walk(member)
            yield kind

    return list(dict.fromkeys(record for kind in layout.sections for record in walk(kind)))


def _c_type(layout: Layout, kind: Any) -> str:
    if typing.get_origin(kind) is Span:
        return "struct weir_span"
    if _is_record(kind):
        return f"struct {layout.name}_{_snake(kind)}"
    return _C_SCALARS.get(kind, "uint32_t")


def header(layout: Layout) -> Iterator[str]:
    name, prefix, records = layout.name, layout.name.upper(), _records(layout)
    yield f"#ifndef {prefix}_LAYOUT_H\n#define {prefix}_LAYOUT_H\n\n{_PRELUDE}"
    for constant, value in layout.constants.items():
        yield f"#define {prefix}_{constant} {value}u"
    used = [kind for record in records for kind in field_types(record).values() if _is_enum(kind)]
    for kind in dict.fromkeys([*layout.enums, *used]):
        for label, member in kind.__members__.items():
            yield f"#define {prefix}_{_snake(kind).upper()}_{label} {member.value}u"
    for record in records:
        yield f"\n{_c_type(layout, record)} {{"
        for label, kind in field_types(record).items():
            yield f"    {_c_type(layout, kind)} {label};"
        yield "};"
    if layout.sections:
        yield f"\nstruct {name}_image {{"
        for kind in layout.sections:
            yield f"    const WEIR_TABLE {_c_type(layout, kind)} *{_snake(kind)};"
            yield f"    uint32_t {_snake(kind)}_count;"
        yield "};\n\n/* Points `image` into `data`. Returns NULL, or what is wrong. */"
        yield f"const char *{name}_image_open(struct {name}_image *image, const void *data,"
        yield "    size_t size);"
    yield "\n#endif"


def _faults(kind: Any, value: str) -> Iterator[str]:
    """C conditions, each true when `value` is out of range."""
    origin = typing.get_origin(kind)
    if origin in (Span, Index):
        limit = f"image->{_snake(typing.get_args(kind)[0])}_count"
        yield (
            f"(uint64_t){value}.first + {value}.count > {limit}"
            if origin is Span
            else f"{value} >= {limit}"
        )
    elif _is_enum(kind) and not issubclass(kind, enum.Flag):
        yield f"{value} > {max(member.value for member in kind)}u"
    elif _is_record(kind):
        for label, member in field_types(kind).items():
            yield from _faults(member, f"{value}.{label}")


def source(layout: Layout, header_name: str) -> Iterator[str]:
    name, count = layout.name, len(layout.sections)
    yield f'#include "{header_name}"\n'
    for record in _records(layout):
        c_type = _c_type(layout, record)
        yield f'_Static_assert(sizeof({c_type}) == {record_size(record)}, "padding in {c_type}");'
    yield f"""
const char *{name}_image_open(struct {name}_image *image, const void *data, size_t size)
{{
    const uint32_t *words = data;
    if (size < {8 + 8 * count} || words[0] != {layout.signature}u || words[1] != {count})
        return "it was made by another build";"""
    for number, kind in enumerate(layout.sections):
        offset, length = f"words[{2 + 2 * number}]", f"words[{3 + 2 * number}]"
        yield f"""\
    if ({offset} % {SECTION_ALIGNMENT} ||
        {offset} + (uint64_t){length} * {record_size(kind)} > size)
        return "its {_snake(kind)} section is cut short";
    image->{_snake(kind)} = (const void *)((const uint8_t *)data + {offset});
    image->{_snake(kind)}_count = {length};"""
    for kind in layout.sections:
        if faults := list(_faults(kind, f"image->{_snake(kind)}[i]")):
            yield f"    for (uint32_t i = 0; i < image->{_snake(kind)}_count; i++)"
            yield "        if (" + " ||\n            ".join(faults) + ")"
            yield f'            return "a {_snake(kind)} record is out of range";'
    yield "    return NULL;\n}"


def main(module: str, header_path: str, source_path: str | None = None) -> None:
    layout = importlib.import_module(module).LAYOUT
    notice = f"/* Generated from {module}. */"
    Path(header_path).write_text("\n".join([notice, *header(layout), ""]))
    if source_path:
        lines = source(layout, Path(header_path).name)
        Path(source_path).write_text("\n".join([notice, *lines, ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])

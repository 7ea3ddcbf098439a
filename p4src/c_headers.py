"""Generates C89 for the P4 headers that externs take as arguments.

python -m p4src.c_headers structs PROGRAM.json OUTPUT.h
python -m p4src.c_headers codec PROGRAM.json OUTPUT.h HEADER_TYPE STRUCTS_INCLUDE
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# The primitives of bmv2 itself that take headers.
_HEADER_PRIMITIVES = {"add_header", "remove_header", "assign_header", "mark_to_drop"}

_MEMBER_WIDTHS = (8, 16, 32, 64)

_INLINE = """\
/* C89 has no `inline`, but every compiler that we use has it under some name. */
#ifdef __GNUC__
#define {0}_INLINE static __inline__
#else
#define {0}_INLINE static __inline
#endif
"""


def primitives(program: Json) -> Iterator[Json]:
    """Every primitive call, in actions and in parser states."""
    for action in program["actions"]:
        yield from action["primitives"]
    for parser in program["parsers"]:
        for state in parser["parse_states"]:
            for operation in state["parser_ops"]:
                if operation["op"] == "primitive":
                    yield operation["parameters"][0]


def extern_arguments(program: Json) -> set[str]:
    """The names of the header instances that some extern is called with."""
    return {
        argument["value"]
        for call in primitives(program)
        if call["op"] not in _HEADER_PRIMITIVES
        for argument in call["parameters"]
        if argument["type"] == "header"
    }


def struct_name(header_type: str) -> str:
    """`host_t` is `weir_host`, whichever program includes it."""
    return f"weir_{header_type.removesuffix('_t')}"


def _member_type(width: int) -> str:
    return f"uint{next(bits for bits in _MEMBER_WIDTHS if bits >= width)}_t"


def _fields(program: Json, header_type: str) -> list[tuple[str, int]]:
    (found,) = (kind for kind in program["header_types"] if kind["name"] == header_type)
    for name, width, *_ in found["fields"]:
        if width == "*" or width > _MEMBER_WIDTHS[-1]:
            raise ValueError(f"{header_type}.{name} fits no C integer, so no extern can take it")
    return [(name, width) for name, width, *_ in found["fields"]]


def structs(program: Json) -> Iterator[str]:
    arguments = extern_arguments(program)
    types = {header["header_type"] for header in program["headers"] if header["name"] in arguments}
    yield "#include <stdint.h>"
    for header_type in sorted(types):
        yield f"\nstruct {struct_name(header_type)} {{"
        for name, width in _fields(program, header_type):
            yield f"    {_member_type(width)} {name};"
        yield "};"


def codec(program: Json, header_type: str, structs_include: str) -> Iterator[str]:
    """Functions between a struct and its wire form, which work in either byte order."""
    struct = struct_name(header_type)
    reads, writes = [], []
    offset = 0
    for name, width in _fields(program, header_type):
        if width % 8 != 0:
            raise ValueError(f"{header_type}.{name} is not a whole number of bytes")
        member = _member_type(width)
        shifts = list(enumerate(range(width - 8, -1, -8), start=offset))
        parts = " | ".join(f"({member})bytes[{at}] << {shift}" for at, shift in shifts)
        reads.append(f"    header->{name} = ({member})({parts});")
        writes += [f"    bytes[{at}] = (uint8_t)(copy.{name} >> {shift});" for at, shift in shifts]
        offset += width // 8

    inline = f"{struct.upper()}_INLINE"
    yield f'#include "{structs_include}"\n'
    yield f"#define {struct.upper()}_BYTES {offset}\n"
    yield _INLINE.format(struct.upper())
    yield f"{inline} void {struct}_read(struct {struct} *header, const uint8_t *bytes)\n{{"
    yield from reads
    yield "}\n"
    yield f"{inline} void {struct}_write(const struct {struct} *header, uint8_t *bytes)\n{{"
    yield "    /* The bytes cannot alias a copy, so the compiler may merge the stores. */"
    yield f"    const struct {struct} copy = *header;"
    yield from writes
    yield "}"


def write_header(path: Path, program: Json, lines: Iterable[str]) -> None:
    guard = f"WEIR_{path.stem.upper()}_H"
    opening = f"/* Generated from {program['program']}. */\n#ifndef {guard}\n#define {guard}\n"
    path.write_text("\n".join([opening, *lines, "\n#endif\n"]))


def main() -> None:
    kind, source, output, *options = sys.argv[1:]
    program = json.loads(Path(source).read_text())
    try:
        lines = codec(program, *options) if kind == "codec" else structs(program)
        write_header(Path(output), program, lines)
    except ValueError as error:
        sys.exit(f"{source}: {error}")


if __name__ == "__main__":
    main()

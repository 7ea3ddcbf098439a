"""Generates a macro for each of the extern's headers that lists its fields in order.

python -m targets.bmv2.header_fields PROGRAM.json OUTPUT.h
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from p4src.c_headers import Json, extern_arguments, struct_name, write_header


def _macros(program: Json) -> Iterator[str]:
    arguments = extern_arguments(program)
    wanted = {each["header_type"] for each in program["headers"] if each["name"] in arguments}
    for kind in program["header_types"]:
        if kind["name"] in wanted:
            fields = " ".join(f"X({name})" for name, *_ in kind["fields"])
            yield f"#define {struct_name(kind['name']).upper()}_FIELDS(X) {fields}"


def main() -> None:
    source, output = map(Path, sys.argv[1:])
    program = json.loads(source.read_text())
    write_header(output, program, _macros(program))


if __name__ == "__main__":
    main()

"""Gives the build p4c's output for the program that WEIR_P4 names, or else for Weir's own.

python -m p4src.choose PROGRAM.json PROGRAM.p4info.json
"""

import json
import os
import sys
from pathlib import Path

from p4src.c_headers import primitives
from p4src.compile import WEIR, CompileError, Program, compile_program


def _users_program(source: Path) -> Program:
    program = Program(source)
    if not source.is_file():
        raise CompileError(f"there is no P4 program {source}")
    if program.is_stale():
        compile_program(program)
    calls = primitives(json.loads(program.bmv2_json.read_text()))
    if not any(call["op"] == "weir_dpi" for call in calls):
        raise CompileError(f"{source} never applies WeirInspect; see docs/translator.md")
    return program


def _copy_if_different(source: Path, target: Path) -> None:
    """An untouched file rebuilds nothing."""
    content = source.read_bytes()
    if not target.exists() or target.read_bytes() != content:
        target.write_bytes(content)


def main() -> None:
    bmv2_json, p4info = map(Path, sys.argv[1:])
    source = os.environ.get("WEIR_P4")
    try:
        program = _users_program(Path(source)) if source else WEIR
        _copy_if_different(program.bmv2_json, bmv2_json)
        _copy_if_different(program.p4info, p4info)
    except (CompileError, OSError, UnicodeDecodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

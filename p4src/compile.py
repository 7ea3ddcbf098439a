"""Refreshes p4c's output for a program, or for Weir's and the examples that include it."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INCLUDE_FOLDER = Path(__file__).resolve().parent
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Program:
    """A P4 program, and the files that p4c's output for it is kept in."""

    source: Path

    @property
    def bmv2_json(self) -> Path:
        return self._compiled("json")

    @property
    def p4info(self) -> Path:
        return self._compiled("p4info.json")

    @property
    def hash_file(self) -> Path:
        return self._compiled("sha256")

    def sources(self) -> set[Path]:
        """The program and all that it includes, but for p4c's own files."""
        found, pending = set(), [self.source.resolve()]
        while pending:
            path = pending.pop()
            if path not in found:
                found.add(path)
                for name in _INCLUDE.findall(path.read_text(encoding="utf-8")):
                    candidates = (path.parent / name, INCLUDE_FOLDER / name)
                    pending += [each.resolve() for each in candidates if each.is_file()][:1]
        return found

    def source_hash(self) -> str:
        digest = hashlib.sha256()
        for name, text in sorted((path.name, path.read_text("utf-8")) for path in self.sources()):
            digest.update(f"{name}\0{text}\0".encode())
        return digest.hexdigest()

    def is_stale(self) -> bool:
        if not all(path.exists() for path in (self.bmv2_json, self.p4info, self.hash_file)):
            return True
        return self.hash_file.read_text().strip() != self.source_hash()

    def _compiled(self, suffix: str) -> Path:
        return self.source.parent / "compiled" / f"{self.source.stem}.{suffix}"


WEIR = Program(Path(__file__).with_name("weir.p4"))


def examples() -> list[Program]:
    return [Program(path) for path in sorted(INCLUDE_FOLDER.parent.glob("examples/*/*.p4"))]


class CompileError(Exception):
    """p4c is missing, or refused the program."""


def _p4c_command(bmv2_json: Path) -> list[str]:
    if backend := shutil.which("p4c-bm2-ss"):
        return [backend, "-o", str(bmv2_json)]
    if driver := shutil.which("p4c"):
        return [driver, "--target", "bmv2", "--arch", "v1model", "-o", str(bmv2_json.parent)]
    raise CompileError("neither p4c-bm2-ss nor p4c is on PATH; see https://github.com/p4lang/p4c")


def _without_source_info(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if name != "source_info"}


def compile_program(program: Program) -> None:
    source_hash = program.source_hash()
    with tempfile.TemporaryDirectory() as scratch:
        bmv2_json = Path(scratch, program.bmv2_json.name)
        p4info = Path(scratch, program.p4info.name)
        command = [*_p4c_command(bmv2_json), "--emit-externs", "--p4runtime-files", str(p4info)]
        # The output records the path that p4c was given, so it gets only the name.
        command.append(program.source.name)
        # p4c gives -I to a shell unquoted. After a space in it, cpp takes the program for its
        # output file, and deletes it.
        environment = os.environ | {"CPATH": str(INCLUDE_FOLDER)}
        done = subprocess.run(command, cwd=program.source.parent, env=environment, check=False)
        if done.returncode != 0:
            raise CompileError(f"p4c refused {program.source}")
        pipeline = json.loads(bmv2_json.read_text(), object_hook=_without_source_info)
        interface = json.loads(p4info.read_text())
    pipeline["program"] = program.source.name

    program.bmv2_json.parent.mkdir(exist_ok=True)
    program.bmv2_json.write_text(json.dumps(pipeline, indent=1) + "\n")
    program.p4info.write_text(json.dumps(interface, indent=1) + "\n")
    program.hash_file.write_text(source_hash + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", type=Path)
    source = parser.parse_args().source
    try:
        for program in [Program(source)] if source else [WEIR, *examples()]:
            compile_program(program)
    except (CompileError, OSError, UnicodeDecodeError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

"""Holds the extern to the Micro-C rules, and prints what it takes of a card's budgets.

A 32-bit PowerPC stands in for the NFP: it has fixed-size instructions and 32 registers.
"""

import argparse
import functools
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = sorted((ROOT / "microc").glob("*.c"))
CROSS = "powerpc-linux-gnu-"
ENTRY = "weir_dpi"

LOCAL_BYTES = 512
INSTRUCTIONS = 6000

STRICT_C89 = ["-std=c89", "-pedantic-errors", "-Wall", "-Wextra", "-Wvla", "-Werror"]
REGIONS = [
    "-DWEIR_MEM=__attribute__((address_space(1)))",
    "-DWEIR_LOCAL=__attribute__((address_space(2)))",
]


class BrokenRuleError(Exception):
    pass


def run(*command: str | Path, source: str | None = None) -> str:
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BrokenRuleError(done.stderr)
    return done.stdout


def deepest_stack(call_graph: str) -> tuple[int, tuple[str, ...]]:
    """Reads gcc's -fcallgraph-info. Returns the bytes and the calls of the deepest chain."""
    frames = {
        name: int(size)
        for name, size in re.findall(r'title: "([^"]+)".*\\n(\d+) bytes \(static\)', call_graph)
    }
    calls = defaultdict(set)
    for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', call_graph):
        calls[caller].add(callee)
    if "(dynamic" in call_graph or "__indirect_call" in call_graph:
        raise BrokenRuleError("a frame of variable size, or a call through a pointer")
    active: set[str] = set()

    @functools.cache
    def deepest(name: str) -> tuple[int, tuple[str, ...]]:
        if name in active:
            raise BrokenRuleError(f"{name} is recursive")
        active.add(name)
        size, chain = max(map(deepest, calls[name]), default=(0, ()))
        active.remove(name)
        return frames.get(name, 0) + size, (name.rpartition(":")[2], *chain)

    return deepest(ENTRY)


def check_symbols(table: str) -> int:
    """Reads `nm -S`. Returns the size of the job, the only data that there may be."""
    job_bytes = 0
    for *numbers, kind, name in map(str.split, table.splitlines()):
        if name == "job":
            job_bytes = int(numbers[1], 16)
        elif kind == "U" and not name.startswith(("weir_", "_savegpr", "_restgpr")):
            raise BrokenRuleError(f"{name} is used: no library, heap, floats or wide division")
        elif kind in "bBdDgGsS":
            raise BrokenRuleError(f"{name} is a global, which a card would copy for each thread")
    return job_bytes


def measure(build: Path, folder: Path) -> tuple[int, int, int, tuple[str, ...]]:
    includes = [f"-I{path}" for path in (ROOT, build, ROOT / "tests/microc")]
    run(f"{CROSS}gcc", "-fsyntax-only", *STRICT_C89, *includes, *SOURCES)
    run("clang", "-fsyntax-only", *STRICT_C89, *REGIONS, *includes, *SOURCES)

    # One unit, as the card's compiler sees the whole program at once.
    whole = "".join(f'#include "{source}"\n' for source in SOURCES) + "struct weir_job job;\n"
    flags = ["-Os", "-msoft-float", "-fno-pic", "-fno-jump-tables", "-fcallgraph-info=su"]
    output = folder / "dpi.o"
    run(f"{CROSS}gcc", "-xc", "-c", *flags, *includes, "-", "-o", output, source=whole)

    listing = run(f"{CROSS}objdump", "-d", output)
    instructions = len(re.findall(r"^ +[0-9a-f]+:\t", listing, re.MULTILINE))
    job_bytes = check_symbols(run(f"{CROSS}nm", "-S", output))
    return instructions, job_bytes, *deepest_stack(output.with_suffix(".ci").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build folder, for generated headers")
    try:
        with tempfile.TemporaryDirectory() as folder:
            instructions, job, stack, chain = measure(parser.parse_args().build, Path(folder))
    except (BrokenRuleError, FileNotFoundError) as error:
        print(f"Micro-C: {error}", file=sys.stderr)
        return 1
    print(f"Micro-C instructions: {instructions} of {INSTRUCTIONS} (32-bit PowerPC, -Os)")
    print(f"Micro-C local state:  {job + stack} of {LOCAL_BYTES} bytes (job {job}, stack {stack})")
    print(f"Deepest calls:        {' > '.join(chain)}")
    return int(instructions > INSTRUCTIONS or job + stack > LOCAL_BYTES)


if __name__ == "__main__":
    sys.exit(main())

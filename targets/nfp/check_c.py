"""Rejects C that Micro-C does not allow, and measures what is left on a proxy.

A 32-bit PowerPC stands in for the NFP: it has fixed-size instructions and 32 registers.
"Sheet N" is line N of the fact sheet, agilio-sdk.md.
"""

import functools
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from targets.nfp.sources import PLUGIN, STAND_IN_SDK

_CROSS = "powerpc-linux-gnu-"
_STRICT_C89 = ("-std=c89", "-pedantic-errors", "-Wall", "-Wextra", "-Wvla", "-Werror")

# Sheet 210.
_FORBIDDEN = {
    r"\b(?:float|double)\b": "floating point",
    r"\.\.\.": "a function with variable arguments",
    r"\(\s*\*\s*\w*\s*(?:\[[^]]*\]\s*)?\)\s*\(": "a function pointer",
}


class BrokenRuleError(Exception):
    pass


@dataclass(frozen=True)
class Measures:
    instructions: int
    stack_bytes: int
    deepest_calls: tuple[str, ...]
    data: dict[str, int]
    """The size of each global."""


def check_source(unit: Path, flags: Sequence[str]) -> None:
    """The rules that show in the text and its types."""
    _run(f"{_CROSS}gcc", "-fsyntax-only", *_STRICT_C89, "-Wno-int-to-pointer-cast", *flags, unit)
    # Sheet 190: with 64-bit pointers, this also refuses an address that passes through 32 bits.
    _run("clang", "-fsyntax-only", *_STRICT_C89, "-DWEIR_CHECK_REGIONS", *flags, unit)
    text = _own_text(_run("gcc", "-E", "-DWEIR_CHECK_TRANSFERS", *flags, unit))
    for pattern, what in _FORBIDDEN.items():
        if found := re.search(pattern, text):
            raise BrokenRuleError(f"{what} (sheet 210): {_line_of(text, found.start())}")
    _check_transfer_registers(text)


def measure(
    unit: Path, flags: Sequence[str], entry: str, globals_: Collection[str], calls: Collection[str]
) -> Measures:
    """The rules that show in the object code. It may have only these globals and outside calls."""
    proxy = ["-Os", "-msoft-float", "-fno-pic", "-fno-jump-tables", "-fcallgraph-info=su", "-w"]
    with tempfile.TemporaryDirectory() as folder:
        output, reached = Path(folder, "unit.o"), Path(folder, "reached.o")
        _run(f"{_CROSS}gcc", "-c", "-ffunction-sections", *proxy, *flags, unit, "-o", output)
        # The card's compiler sees the whole program, so what nothing calls takes no room.
        roots = (f"-u{name}" for name in (entry, "pif_plugin_init", "pif_plugin_init_master"))
        _run(f"{_CROSS}ld", "-r", "--gc-sections", *roots, output, "-o", reached)
        listing = _run(f"{_CROSS}objdump", "-d", reached)
        data = _check_symbols(_run(f"{_CROSS}nm", "-S", output), globals_, calls)
        stack = _deepest_stack(output.with_suffix(".ci").read_text(), entry)
    return Measures(len(re.findall(r"^ +[0-9a-f]+:\t", listing, re.MULTILINE)), *stack, data)


def wide_pointers(unit: Path, flags: Sequence[str], struct: str) -> int:
    """How many of its members are 40-bit pointers, which take a word more than on the proxy."""
    layouts = ("-Xclang", "-fdump-record-layouts-canonical", "-Xclang", "-fdump-record-layouts")
    dump = _run("clang", "-S", "-o/dev/null", "-w", "-DWEIR_CHECK_REGIONS", *layouts, *flags, unit)
    members = dump.partition(f" 0 | struct {struct}\n")[2].partition("[sizeof=")[0]
    if not members:
        raise BrokenRuleError(f"clang shows no layout of struct {struct}")
    lengths = re.findall(r"address_space\(1\)[^*\n]*\*(?:\[(\d+)\])?", members)
    return sum(int(length or 1) for length in lengths)


def sdk_names() -> set[str]:
    """All that our declarations of the SDK name."""
    texts = (path.read_text() for path in STAND_IN_SDK.rglob("*.h"))
    return {name for text in texts for name in re.findall(r"\w+", _without_comments(text))}


def plugin_globals() -> set[str]:
    return set(re.findall(r"X\(.* (weir_\w+)[\[)]", (PLUGIN / "storage.h").read_text()))


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BrokenRuleError(done.stderr)
    return done.stdout


def _without_comments(text: str) -> str:
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def _own_text(preprocessed: str) -> str:
    """Without the system's headers."""
    parts = re.split(r'^# \d+ "([^"]*)".*\n', preprocessed, flags=re.MULTILINE)
    files = zip(parts[1::2], parts[2::2], strict=True)
    return "".join(text for name, text in files if not name.startswith("/usr/"))


def _line_of(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : text.find("\n", position)].strip()


def _closing(text: str, start: int, pair: str) -> int:
    """The position of the first closing bracket after `start` that has no partner."""
    depth = 0
    for bracket in re.compile(f"[{re.escape(pair)}]").finditer(text, start):
        depth += 1 if bracket[0] == pair[0] else -1
        if depth < 0:
            return bracket.start()
    return len(text)


def _check_transfer_registers(text: str) -> None:
    for declared in re.finditer(
        r"\b__x(read|write|rw)\s+\w+\s+(\w+)\s*(?:\[[^]]*\]\s*)?[;=]", text
    ):
        kind, name = declared.groups()
        scope = text[declared.end() : _closing(text, declared.end(), "{}")]
        for use in re.finditer(rf"(sizeof\s*\(?\s*|&\s*)?(?<![\w.>]){name}\b\s*(\[)?", scope):
            end = _closing(scope, use.end(), "[]") + 1 if use[2] else use.end()
            index = re.sub(r"__builtin_offsetof\s*\([^)]*\)", "", scope[use.end() : end])
            is_whole = use[1] or (not use[2] and "[" in declared[0])
            is_written = re.match(r"\s*=(?!=)", scope[end:])
            if re.search(r"\b[A-Za-z_]", index):
                fault = "is indexed by a variable"
            elif kind == "write" and not is_whole and not is_written:
                fault = "is read back"
            elif kind == "read" and is_written:
                fault = "is written"
            else:
                continue
            raise BrokenRuleError(f"the transfer register {name} {fault} (sheet 210)")


def _check_symbols(table: str, globals_: Collection[str], calls: Collection[str]) -> dict[str, int]:
    data = {}
    for *numbers, kind, name in map(str.split, table.splitlines()):
        if kind == "U":
            if name not in calls and not name.startswith(("_savegpr", "_restgpr")):
                raise BrokenRuleError(f"{name} is used: no library, heap, floats or wide division")
        elif kind not in "tT":
            if name not in globals_:
                raise BrokenRuleError(
                    f"{name} is a global, which a card would copy for each thread"
                )
            data[name] = int(numbers[1], 16)
    return data


def _deepest_stack(call_graph: str, entry: str) -> tuple[int, tuple[str, ...]]:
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

    for name in frames:
        deepest(name)
    return deepest(entry)

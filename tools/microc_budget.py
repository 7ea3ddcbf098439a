"""Holds the extern, the plugin and the P4 to the SDK's rules, and prints their budgets."""

import argparse
import itertools
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dfa_compiler.nic.features import FEATURES
from p4src.compile import WEIR
from targets.nfp import check_c, check_p4, sources
from targets.nfp.cards import CARDS
from targets.nfp.check_c import BrokenRuleError, Measures
from targets.nfp.placement import Parameters, place
from targets.nfp.program import read_json
from targets.nfp.symbols import ROOT

ENGINE_INSTRUCTIONS = 6000
ENGINE_LOCAL_BYTES = 512
# The SDK's own code takes up to half of a shared code store.
FIRMWARE_INSTRUCTIONS = 8192

CARD = CARDS["beryllium"]


def measure_engine(build: Path, folder: Path) -> Measures:
    """By itself, with each platform primitive as one call."""
    platform = ROOT / "tests/microc"
    unit = folder / "engine.c"
    includes = "".join(f'#include "{source}"\n' for source in sources.engine_sources())
    unit.write_text(includes + "struct weir_job job;\n")
    primitives = re.findall(r"weir_\w+", (platform / "weir_platform.h").read_text())
    flags = [f"-I{path}" for path in (ROOT, build, platform)]
    return check_c.measure(unit, flags, "weir_dpi", {"job"}, primitives)


def firmware_source(features: tuple[str, ...], folder: Path) -> tuple[Path, list[str]]:
    unit = sources.write_firmware_sources(folder)
    folders = [*sources.include_folders(folder), sources.STAND_IN_SDK]
    folders.append(sources.write_stand_in_headers(folder / "stand-in"))
    flags = [f"-I{path}" for path in folders]
    flags += [f"-D{define}" for define in place(CARD, Parameters(features=features)).c_defines()]
    return unit, flags


def measure_firmware(features: tuple[str, ...], folder: Path) -> Measures:
    unit, flags = firmware_source(features, folder)
    if features in (FEATURES, ()):
        check_c.check_source(unit, flags)
    return check_c.measure(
        unit, flags, "pif_plugin_weir_inspect", check_c.plugin_globals(), check_c.sdk_names()
    )


def smaller_choices(every: bool) -> Iterator[tuple[str, ...]]:
    sizes = range(len(FEATURES) - 1, -1, -1) if every else (len(FEATURES) - 1, 0)
    for size in sizes:
        yield from itertools.combinations(FEATURES, size)


def check_program() -> None:
    defines = place(CARD, Parameters(host_vfs=4, mac_command=True, honeypots=True)).p4_defines()
    faults = [
        *check_p4.source_faults(check_p4.preprocess(WEIR.source, defines)),
        *check_p4.program_faults(read_json(WEIR.bmv2_json)),
    ]
    if faults:
        raise BrokenRuleError("\n".join(faults))


def budgets(build: Path, folder: Path, every: bool) -> Iterator[tuple[str, int, int, str]]:
    """What, how much, the limit, and a remark."""
    engine = measure_engine(build, folder)
    job, stack = engine.data["job"], engine.stack_bytes
    calls = " > ".join(engine.deepest_calls)
    yield "Engine, instructions", engine.instructions, ENGINE_INSTRUCTIONS, "32-bit PowerPC, -Os"
    yield "Engine, local bytes", job + stack, ENGINE_LOCAL_BYTES, f"stack {stack}: {calls}"

    firmware = measure_firmware(FEATURES, folder)
    own = firmware.data["weir_thread"] // 4
    own += check_c.wide_pointers(*firmware_source(FEATURES, folder), "weir_thread")
    remark = f"besides a stack of {firmware.stack_bytes // 4}"
    yield "With the plugin, local words", own, check_p4.PLUGIN_LOCAL_WORDS, remark
    title = "With the plugin, instructions"
    yield title, firmware.instructions, FIRMWARE_INSTRUCTIONS, "all features"
    for features in smaller_choices(every):
        left_out = ", ".join(name for name in FEATURES if name not in features)
        count = measure_firmware(features, folder).instructions
        yield title, count, FIRMWARE_INSTRUCTIONS, f"without {left_out}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build folder, for generated headers")
    parser.add_argument("--every-choice", action="store_true", help="count every set of features")
    arguments = parser.parse_args()
    is_over = False
    try:
        check_program()
        with tempfile.TemporaryDirectory() as folder:
            rows = budgets(arguments.build, Path(folder), arguments.every_choice)
            for what, used, limit, remark in rows:
                print(f"{what + ':':31}{used:5} of {limit:<5} ({remark})")
                is_over |= used > limit
    except (BrokenRuleError, FileNotFoundError) as error:
        print(f"Agilio: {error}", file=sys.stderr)
        return 1
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())

"""Runs a capture through the plugin on a test double of the card, and counts its accesses.

The translated P4 program and the host matcher are the real ones.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dfa_compiler.bundle import Buffer, CompiledRules
from dfa_compiler.image import ByteOrder
from targets.installed import built_file
from targets.nfp import images, sources, symbols
from targets.nfp.cards import LATENCY_CYCLES, Region
from targets.nfp.placement import Placement

_DOUBLE = symbols.ROOT / "targets/nfp/double"
_DOUBLE_SOURCES = ("card.c", "intrinsics.c", "memory.c", "threads.c")
_COMMAND_WRITE = 1


class RehearsalError(Exception):
    """The double could not be built, or it caught the plugin breaking a limit."""


@dataclass(frozen=True)
class Double:
    placement: Placement
    command: tuple[str, ...]
    order: ByteOrder


@dataclass(frozen=True)
class Load:
    """A generation. The first is generation 0, and each later one is a reload."""

    rules: CompiledRules
    entries: bytes
    """Encoded P4 changes, which must also switch `settings` to this generation."""
    classifiers: Buffer = b""
    host_policy: bytes = b""
    before_frame: int = 0


@dataclass(frozen=True)
class Options:
    threads: int = 1
    """With 1, no count includes a wait for another thread."""
    seed: int = 0
    midstream: bool = False
    trust_checksums: bool = False
    send_everything: bool = False
    mac_checks: bool = True
    """Whether the MAC reports on checksums."""
    latencies: tuple[int, ...] = tuple(sum(LATENCY_CYCLES[region]) // 2 for region in Region)


def build_double(
    placement: Placement, folder: Path, *, big_endian: bool = False, unit: Path | None = None
) -> Double:
    """`unit` is compiled in place of the firmware's source. Big-endian is PowerPC under qemu."""
    firmware = sources.write_firmware_sources(folder)
    folders = [*sources.include_folders(folder), sources.STAND_IN_SDK]
    folders.append(sources.write_stand_in_headers(folder / "stand-in"))
    compiler = ["powerpc-linux-gnu-gcc" if big_endian else "gcc", "-O1", "-fno-pie"]
    if not big_endian and os.uname().machine == "x86_64":
        compiler.append("-mcmodel=medium")
    compiler += ["-Wall", "-Wextra", "-Werror", "-Wno-int-to-pointer-cast"]
    compiler += [f"-I{path}" for path in folders] + [f"-D{it}" for it in placement.c_defines()]

    plugin, program = folder / "plugin.o", folder / "card"
    hooks = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"]
    _run(*compiler, "-std=c89", *hooks, "-c", unit or firmware, "-o", plugin)
    # Not position-independent, so that an MU buffer's address fits the chip's 40 bits.
    linking = ["-static", "-Wl,--no-warn-rwx-segments"] if big_endian else ["-no-pie"]
    _run(*compiler, *(_DOUBLE / name for name in _DOUBLE_SOURCES), plugin, *linking, "-o", program)
    if big_endian:
        return Double(placement, ("qemu-ppc", str(program)), ">")
    return Double(placement, (str(program),), "<" if sys.byteorder == "little" else ">")


def card_command(double: Double, options: Options, report: Path) -> list[str]:
    islands = double.placement.card.islands
    numbers = (options.threads, islands, options.seed, int(options.mac_checks), *options.latencies)
    return [*double.command, str(report), *map(str, numbers)]


def encode_writes(writes: Iterable[symbols.Write]) -> bytes:
    """As double/protocol.h has them."""
    return b"".join(
        struct.pack(">II", _COMMAND_WRITE, len(write.symbol))
        + write.symbol.encode()
        + struct.pack(">II", write.offset, len(write.data))
        + write.data
        for write in writes
    )


def rehearse(
    double: Double, loads: Sequence[Load], capture: Path, logs: Path, options: Options | None = None
) -> dict[str, Any]:
    """Writes eve.json, fast.log and forwarded.pcap to `logs`. Returns the statistics.

    They are those of `weir run`, and under `card`: `calls` of the plugin, `accesses` by region and
    `areas` by symbol, and `waited_cycles`, in which reads that overlap count once. Of those,
    `pool_lock_cycles` pass with the block pool's lock held.
    """
    options = options or Options()
    logs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for generation, load in enumerate(loads):
            _write_load(double, options, generation, load, folder)
        numbers = (options.threads, double.placement.host_vfs, double.placement.flow_handles)
        frames = [load.before_frame for load in loads]
        card = card_command(double, options, folder / "card.json")
        _run(_replayer(), capture, logs, folder, *numbers, *frames, "--", *card)
        stats: dict[str, Any] = json.loads((folder / "stats.json").read_text())
        report = json.loads((folder / "card.json").read_text())

    firmware = symbols.decode_firmware(report["firmware"])
    stats |= symbols.decode_counters(firmware, report["engine"])
    stats["card"] = {
        "calls": report["packets"],
        "split_frames": report["split"],
        "thread_switches": report["switches"],
        "waited_cycles": report["waited_cycles"],
        "pool_lock_cycles": report["pool_lock_cycles"],
        "accesses": {
            region.value: sum(count for _, where, count in report["areas"] if where == region)
            for region in Region
        },
        "areas": {area: count for area, _, count in report["areas"]},
        "firmware": firmware,
    }
    return stats


def _write_load(
    double: Double, options: Options, generation: int, load: Load, folder: Path
) -> None:
    settings = images.settings_write(
        midstream=options.midstream,
        trust_checksums=options.trust_checksums,
        send_everything=options.send_everything,
        order=double.order,
    )
    writes = images.bank_writes(
        double.placement,
        generation,
        generation + 1,
        load.rules.nic_tables,
        load.classifiers,
        double.order,
    )
    parts = {
        "card": encode_writes(writes if generation else [settings, *writes]),
        "entries": load.entries,
        "database": load.rules.host_database,
        "policy": load.host_policy,
    }
    for part, data in parts.items():
        (folder / f"{generation}.{part}").write_bytes(data)


def _replayer() -> Path:
    return built_file("bin/weir-nfp-replay")


def _run(*command: object) -> None:
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise RehearsalError(f"{command[0]} is missing; `make` provides it") from None
    if done.returncode:
        raise RehearsalError(done.stderr.strip() or f"{command[0]} ended with {done.returncode}")

"""What the user asks for. targets.mk turns make's variables into these flags."""

import argparse
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from control_plane.agilio.firmware_flags import DEFAULT_CARD, add_firmware_flags, placement_from
from control_plane.agilio.sdk import Sdk
from control_plane.arguments import parse_arguments
from control_plane.config_file import read_config
from control_plane.errors import UsageError
from control_plane.settings import RunSettings, merge_settings
from p4src.compile import WEIR, Program
from targets.nfp.placement import Placement
from targets.nfp.symbols import ROOT

KERNEL = "kernel"

_EXAMPLE_RULES = ROOT / "examples/example.rules"
_DEFAULT_PORTS = ("wire0", "wire1")


@dataclass(frozen=True)
class Options:
    placement: Placement
    sdk: Sdk
    program: Path
    folder: Path
    """The build's, and where files for the SDK's commands go."""
    image: Path | None
    config: Path | None
    log_dir: Path
    bind: str
    lowest_priority_wins: bool
    is_dry: bool
    patience: float


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, allow_abbrev=False, argument_default=argparse.SUPPRESS
    )
    add_firmware_flags(parser, "the card's model")
    parser.add_argument("--host-vfs", type=int, default=1)
    parser.add_argument("--config", type=Path, default=None)
    parser.add_argument("--firmware", type=Path, default=None)
    parser.add_argument("--log-dir", type=Path, default=Path("logs"))
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build/nfp")
    parser.add_argument("--sdk-dir", default=None)
    parser.add_argument("--sdk-prefix", type=shlex.split, default=[])
    parser.add_argument("--bind", choices=("vfio-pci", "igb_uio", KERNEL), default="vfio-pci")
    parser.add_argument("--priority", choices=("highest", "lowest"), default="highest")
    parser.add_argument("--patience", type=float, default=60, help="for each wait, in seconds")
    for switch in "--dry-run", "--mac-command", "--honeypots":
        parser.add_argument(switch, action="store_true", default=False)
    return parser


def options_from(flags: Mapping[str, Any]) -> Options:
    program = Program(Path(os.environ.get("WEIR_P4") or WEIR.source))
    if not program.source.is_file():
        raise UsageError(f"P4={program.source}: there is no such file")
    # A dry run builds nothing, so another program may be the one that is installed.
    if flags["dry_run"] and program.bmv2_json.exists():
        os.environ["WEIR_P4_JSON"] = str(program.bmv2_json)
    switches = {name: flags[name] for name in ("host_vfs", "mac_command", "honeypots")}
    return Options(
        placement_from(flags, flags.get("card", DEFAULT_CARD), **switches),
        Sdk.find(flags["sdk_dir"], flags["sdk_prefix"]),
        program.source,
        flags["build_dir"].absolute(),
        flags["firmware"] and flags["firmware"].absolute(),
        flags["config"] and flags["config"].absolute(),
        flags["log_dir"].absolute(),
        flags["bind"],
        flags["priority"] == "lowest",
        flags["dry_run"],
        flags["patience"],
    )


def run_arguments(options: Options) -> list[str]:
    """Those of `weir`. The examples stand in for what the config file leaves out."""
    given = read_config(options.config) if options.config else {}
    arguments = ["run", "--target", "nfp"]
    arguments += ["--config", str(options.config)] if options.config else ["--ips"]
    arguments += [] if "rules" in given else ["-S", str(_EXAMPLE_RULES)]
    arguments += [] if "log_dir" in given else ["-l", str(options.log_dir)]
    return arguments + [word for it in given.get("ports", _DEFAULT_PORTS) for word in ("-i", it)]


def settings_of(arguments: Sequence[str]) -> RunSettings:
    flags = parse_arguments(arguments)
    del flags["command"]
    return merge_settings(read_config(flags["config"]) if "config" in flags else {}, flags)


def weir_command(arguments: Sequence[object]) -> list[str]:
    return [str(Path(sys.executable).with_name("weir")), *map(str, arguments)]

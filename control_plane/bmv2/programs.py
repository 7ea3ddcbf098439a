"""Finds bmv2 and our module, and says how to start them."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from control_plane.errors import CommandError
from targets.installed import built_file

SWITCH = "simple_switch_grpc"


def find_switch() -> str:
    if program := shutil.which(SWITCH):
        return program
    raise CommandError(f"bmv2's {SWITCH} is not on PATH; docs/bmv2.md says where to get it")


def find_module() -> Path:
    module = built_file("lib/weir/weir-bmv2.so")
    if not module.is_file():
        raise CommandError(
            f"{module}: the module for bmv2 is missing; "
            "`make bmv2-module` builds it, with a C++ compiler and bmv2's headers"
        )
    return module


def switch_command(
    socket: Path, module: Path, flags: Sequence[str] = (), target_flags: Sequence[str] = ()
) -> list[str]:
    """The switch dies with the thread that starts it. By default it would listen on 0.0.0.0."""
    command = ["setpriv", "--pdeathsig", "KILL", find_switch(), "--no-p4", *flags, "--"]
    return [
        *command,
        f"--grpc-server-addr=unix:{socket}",
        f"--load-modules={module}",
        *target_flags,
    ]


def main() -> None:
    try:
        find_switch()
        if "--module" in sys.argv:
            find_module()
    except CommandError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

"""Builds the firmware with nfp4build, or finds the parts of one that was built elsewhere."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from control_plane.agilio.design import Design
from control_plane.agilio.sdk import last_lines
from control_plane.errors import CommandError
from targets.nfp import sources
from targets.nfp.deploy.options import Options
from targets.nfp.deploy.shell import Shell

_DESIGN = "pif_design.json"
_FLOW_CACHE_HEADERS = "p4/components/flowcache/me/lib/flowcache"


class Firmware(NamedTuple):
    image: Path
    design: Path


def provide_firmware(shell: Shell, options: Options) -> Firmware:
    if options.image:
        remedy = f"copy both weir.nffw and {_DESIGN} from where `make firmware` left them"
        with shell.step("find the firmware", remedy):
            return _find(shell, options.image)
    remedy = (
        f"read {options.folder / 'build.log'}. If the code store is full, name fewer FEATURES=; "
        "docs/agilio.md lists what the sources assume of the SDK"
    )
    with shell.step("build the firmware", remedy):
        return _build(shell, options)


def _find(shell: Shell, image: Path) -> Firmware:
    places = [image.with_name(_DESIGN), image.parent / "pif" / _DESIGN]
    firmware = Firmware(image, next((it for it in places if it.exists()), places[0]))
    shell.say(f"{firmware.image} and {firmware.design} were built elsewhere.")
    if not shell.is_dry:
        image.stat()
        Design.read(firmware.design)
    return firmware


def _build(shell: Shell, options: Options) -> Firmware:
    folder, sdk = options.folder, options.sdk
    firmware = Firmware(folder / "weir.nffw", folder / _DESIGN)
    generated, outputs, log = folder / "sources", folder / "pif", folder / "build.log"
    # `env`, because our own environment does not reach behind a prefix. The SDK runs make too, and
    # the variables of ours would override its own.
    variables = [f"P4C_BIN_DIR={sdk.folder}/p4/bin", f"SDKDIR={sdk.folder}", "MAKEFLAGS="]
    command = [*sdk.prefix, "env", *variables, sdk.path("nfp4build")]
    command += ["-o", str(firmware.image), "-p", str(outputs)]
    command += ["-m", str(folder / "Makefile-nfp4build")]
    command += ["-I", f"{sdk.folder}/{_FLOW_CACHE_HEADERS}"]
    command += sources.build_arguments(options.placement, generated, options.program)

    shell.say(f"Weir writes the plugin's generated sources to {generated}.")
    shell.show(command)
    if shell.is_dry:
        return firmware
    # The SDK's makefile does not know that a changed -D makes its objects stale.
    shutil.rmtree(outputs, ignore_errors=True)
    for stale in [*firmware, *folder.glob("*.list")]:
        stale.unlink(missing_ok=True)
    sources.write_firmware_sources(generated)
    with log.open("wb") as file:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file, check=False
        )
    if done.returncode:
        said = last_lines(log.read_text(errors="replace"))
        raise CommandError(f"nfp4build ended with status {done.returncode}: {said}")
    firmware.image.stat()
    shutil.copyfile(outputs / _DESIGN, firmware.design)
    Design.read(firmware.design)
    return firmware

"""Builds the firmware of an Agilio card, deploys Weir to the card, or undoes that."""

import dataclasses
import sys

from control_plane.agilio.record import Record, find_record
from control_plane.cli import guarded
from control_plane.errors import UsageError
from control_plane.terminal import note, warn
from dfa_compiler.model import CompileError
from targets.nfp.deploy import machine
from targets.nfp.deploy.firmware import provide_firmware
from targets.nfp.deploy.options import KERNEL, Options, make_parser, options_from, run_arguments
from targets.nfp.deploy.shell import Shell
from targets.nfp.deploy.steps import Deployment
from targets.nfp.deploy.undoing import undeploy


def _firmware(shell: Shell, options: Options) -> None:
    if not shell.is_dry:
        with shell.step("check the machine", "install the SDK"):
            machine.check_sdk(options.sdk, ["nfp4build"])
    firmware = provide_firmware(shell, dataclasses.replace(options, image=None))
    shell.say(f"FIRMWARE= takes {firmware.image}, with {firmware.design.name} beside it.")


def _deploy(shell: Shell, options: Options) -> None:
    Deployment(shell, options, run_arguments(options)).run()


def _undeploy(shell: Shell, options: Options) -> None:
    record = find_record()
    if record is None and shell.is_dry:
        shell.say("Nothing is deployed. After a deployment, these would undo it.")
        count = 0 if options.bind == KERNEL else options.placement.host_vfs
        record = Record(options.placement.card.name, options.sdk, str(options.folder))
        record.swapped_driver = record.started_service = record.is_loaded = True
        record.bound = [f"$VF{number}" for number in range(count)]
    if record is None:
        note("this user has deployed nothing since the machine started")
        return
    warn("this ends all traffic through the card")
    undeploy(shell, record)


def _main() -> int:
    commands = {"firmware": _firmware, "deploy": _deploy, "undeploy": _undeploy}
    parser = make_parser(__doc__)
    parser.add_argument("command", choices=commands)
    flags = vars(parser.parse_args())
    try:
        options = options_from(flags)
    except CompileError as error:
        raise UsageError(error) from None
    shell = Shell(is_dry=options.is_dry, patience=options.patience)
    card = options.placement.card
    shell.say(f"For an {card.product} (CARD={card.name}).")
    if shell.is_dry:
        shell.say("This is a dry run: nothing is built, loaded or changed.")
    commands[flags["command"]](shell, options)
    return 0


if __name__ == "__main__":
    sys.exit(guarded(_main))

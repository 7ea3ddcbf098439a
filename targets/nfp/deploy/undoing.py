"""Takes back what the record says was done. It can be run again after any failure."""

import signal
from pathlib import Path

from control_plane.agilio.record import Record, remove_record
from control_plane.errors import CommandError
from control_plane.live.processes import adopt
from control_plane.live.run_folder import ROLES, RunFolder
from targets.nfp.deploy import machine
from targets.nfp.deploy.loading import SERVICE, SERVICE_LOG
from targets.nfp.deploy.shell import Shell

_STOP_SECONDS = 90


def release_card(shell: Shell, record: Record) -> None:
    """A load removes the VFs, and waits for ever for one that is in use."""
    with shell.step(
        "stop the host matcher and the control plane", "end that process, and try again"
    ):
        shell.say("SIGTERM goes to `weir run`, which writes its stats.json.")
        if record.run_folder and not shell.is_dry:
            _stop(RunFolder(Path(record.run_folder)))
    with shell.step("unbind the VFs", "end the programs that have the VFs open, and try again"):
        for address in record.bound:
            if shell.is_dry or machine.driver_of(address):
                shell.do([machine.DEVBIND, "-u", address])
        record.bound, record.host_ports = [], []
        _save(shell, record)


def undeploy(shell: Shell, record: Record) -> None:
    sdk = record.sdk
    release_card(shell, record)
    if record.is_loaded:
        remedy = f"read {SERVICE_LOG}; `systemctl start {SERVICE}` if the server has ended"
        with shell.step("unload the firmware", remedy):
            # After a load that failed there may be nothing to unload.
            unload = shell.do if record.card_ports else shell.do_if_possible
            unload(sdk.command("rtecli", "design-unload"), "rtecli")
            record.is_loaded = False
            _save(shell, record)
    with shell.step("give the card back to the kernel", "read `dmesg`, and try again"):
        if record.started_service:
            shell.do_if_possible([*sdk.prefix, "systemctl", "stop", SERVICE], "systemctl")
        if record.swapped_driver:
            shell.do(["modprobe", "-r", "nfp"])
            shell.do(["modprobe", "nfp"])
        if not shell.is_dry:
            remove_record()


def _stop(folder: RunFolder) -> None:
    """The supervisor comes first, and stops the others. They may also have outlived it."""
    for role in ROLES:
        if process := adopt(folder, role):
            process.send_signal(signal.SIGTERM)
            if not process.has_ended(_STOP_SECONDS):
                raise CommandError(f"the {role} (pid {process.pid}) does not stop")
            process.reap()
    folder.remove()


def _save(shell: Shell, record: Record) -> None:
    if not shell.is_dry:
        record.save()

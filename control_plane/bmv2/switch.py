"""The NIC's process on bmv2. It makes the link to the host matcher, and runs the switch."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from control_plane.bmv2 import links, programs
from control_plane.bmv2.target import host_link
from control_plane.cli import guarded
from control_plane.drivers import bmv2
from control_plane.drivers.bmv2_links import note_links
from control_plane.drivers.bmv2_session import Session
from control_plane.errors import CommandError
from control_plane.files import write_atomically
from control_plane.live.processes import adopt, describe_end
from control_plane.live.run_folder import HOST_MATCHER, NIC, RunFolder
from p4src import constants
from p4src.p4info import built_program

_ENDINGS = {signal.SIGTERM, signal.SIGINT}
_WATCH_SECONDS = 0.2
_HOST_STOP_SECONDS = 10
# The host also sends datagrams that it has put together from fragments.
_SMALLEST_HOST_MTU = 9000
_ROOM_FOR_HOST_HEADER = 512
_LARGEST_MTU = 65535


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", dest="ports", action="append", required=True)
    parser.add_argument("--no-checksums", action="store_true")
    parser.add_argument("--no-prefilter", action="store_true")
    return parser.parse_args()


def _host_mtu(ports: Sequence[str]) -> int:
    interfaces = links.interfaces()
    largest: int = max(_SMALLEST_HOST_MTU, *(interfaces[port]["mtu"] for port in ports))
    return min(largest + _ROOM_FOR_HOST_HEADER, _LARGEST_MTU)


def _start(options: argparse.Namespace, host_port: str, log: Path) -> subprocess.Popen[bytes]:
    ports = [*enumerate(options.ports), (constants.HOST_PORT, host_port)]
    flags = [f"--interface={number}@{name}" for number, name in ports]
    flags += ["--log-console"] if os.environ.get("WEIR_BMV2_TRACE") else []
    command = programs.switch_command(
        options.folder / bmv2.SOCKET_NAME, programs.find_module(), flags
    )
    environment = {**os.environ, "WEIR_BMV2_FOLDER": str(options.folder)}
    for name in "no_checksums", "no_prefilter":
        if getattr(options, name):
            environment[f"WEIR_BMV2_{name.upper()}"] = "1"
    with log.open("wb") as output:
        return subprocess.Popen(command, env=environment, stdout=output, stderr=output)


def _watch(switch: subprocess.Popen[bytes], log: Path) -> None:
    """Returns when we are asked to stop."""
    while not signal.sigtimedwait(_ENDINGS, _WATCH_SECONDS):
        if switch.poll() is not None:
            *_, last_words = ["", *log.read_text(errors="replace").splitlines()]
            raise CommandError(f"{programs.SWITCH} {describe_end(switch.returncode)}: {last_words}")
        # bmv2 only warns of a module that it cannot load, in its first line.
        with log.open(errors="replace") as output:
            if "Skipping module" in (line := output.readline().strip()):
                raise CommandError(f"{programs.SWITCH}: {line}")


def _leave_stats(folder: RunFolder) -> None:
    time.sleep(bmv2.DRAIN_SECONDS)
    session = Session(folder.path / bmv2.SOCKET_NAME, built_program())
    with contextlib.closing(session), contextlib.suppress(CommandError):
        stats = bmv2.Bmv2Driver(folder.path, session).stats()
        write_atomically(folder.final_stats(NIC), [json.dumps(stats).encode()])


def _stop_host_matcher(folder: RunFolder) -> None:
    """It would take the removal of its port for a fault."""
    if host := adopt(folder, HOST_MATCHER):
        host.send_signal(signal.SIGTERM)
        host.send_signal(signal.SIGCONT)
        host.has_ended(_HOST_STOP_SECONDS)


def _main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    options = _arguments()
    folder = RunFolder(options.folder)
    switch_end, host_end = host_link(folder)
    log = Path(os.environ.get("WEIR_BMV2_TRACE") or folder.path / "bmv2.log")

    with contextlib.ExitStack() as stack:
        # One that was killed has left its link.
        links.remove_pair(switch_end)
        stack.callback(links.remove_pair, switch_end)
        links.add_pair(switch_end, host_end, _host_mtu(options.ports))
        note_links(folder.path, options.ports, switch_end)
        switch = stack.enter_context(_start(options, switch_end, log))
        stack.callback(switch.kill)
        _watch(switch, log)
        _leave_stats(folder)
        _stop_host_matcher(folder)
    return 0


if __name__ == "__main__":
    sys.exit(guarded(_main))

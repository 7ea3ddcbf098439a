"""`make bmv2`: runs Weir on bmv2 between two veth pairs, and sends a capture across.

It must be started in a network namespace of its own, which takes the pairs away at the end.
"""

import argparse
import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from scapy.error import Scapy_Exception
from scapy.utils import RawPcapReader

from control_plane.bmv2 import links
from control_plane.cli import guarded
from control_plane.errors import CommandError
from control_plane.live.run_folder import make_run_folder
from control_plane.terminal import note

_WEIR = str(Path(sysconfig.get_path("scripts"), "weir"))
_PORTS = "wire0", "wire1"
_MTU = 9000
_ETH_P_ALL = 3
_SECONDS_FOR_A_FRAME = 0.25
_POLL_SECONDS = 0.05


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for `weir run`")
    return parser.parse_args()


def _packet_socket(interface: str) -> socket.socket:
    made = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    made.bind((interface, _ETH_P_ALL))
    return made


def _replay(capture: Path) -> None:
    """One frame at a time, since bmv2 drops what its short queues cannot hold."""
    sent = arrived = 0
    with (
        _packet_socket("client") as client,
        _packet_socket("server") as server,
        RawPcapReader(str(capture)) as frames,
    ):
        for frame, _ in frames:
            sent += bool(client.send(frame))
            patience = _SECONDS_FOR_A_FRAME
            while select.select([server], [], [], patience)[0]:
                arrived += bool(server.recv(1))
                patience = 0
    note(f"sent the {sent:,} frames of {capture} from `client`; {arrived:,} reached `server`")


def _wait_for_user(weir: subprocess.Popen[bytes]) -> None:
    enter = "" if _is_real_root() else " --user --preserve-credentials"
    note("Weir keeps running until Ctrl-C. From another terminal, try")
    note(f"  WEIR_RUN_DIR={os.environ['WEIR_RUN_DIR']} {_WEIR} status")
    note(f"  nsenter --target {weir.pid}{enter} --net tcpreplay -i client FILE")
    weir.wait()


def _is_real_root() -> bool:
    return Path("/proc/self/uid_map").read_text().split()[2] != "1"


def _main() -> int:
    options = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    if any("UP" in each["flags"] for each in links.interfaces().values()):
        raise CommandError("this needs a new network namespace; `make bmv2` makes one")
    for port, end in zip(_PORTS, ("client", "server"), strict=True):
        links.add_pair(port, end, _MTU)

    with tempfile.TemporaryDirectory(prefix="weir") as run_dir:
        os.environ["WEIR_RUN_DIR"] = run_dir
        folder = make_run_folder(_PORTS)
        command = [_WEIR, "run", "--target", "bmv2", "--ips", "-i", _PORTS[0], "-i", _PORTS[1]]
        with subprocess.Popen([*command, *options.flags], start_new_session=True) as weir:
            try:
                with contextlib.suppress(KeyboardInterrupt):
                    while weir.poll() is None and not folder.ready.exists():
                        time.sleep(_POLL_SECONDS)
                    if weir.poll() is None:
                        _replay(options.capture)
                        if sys.stdin.isatty():
                            _wait_for_user(weir)
            except Scapy_Exception as error:
                raise CommandError(f"{options.capture}: {error}") from None
            finally:
                weir.terminate()
    return weir.returncode


if __name__ == "__main__":
    sys.exit(guarded(_main))

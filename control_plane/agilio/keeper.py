"""The process that stands for the card among those of `weir run`.

It resets the card, tells it whether the host matcher is up, and on SIGTERM stops its forwarding.
"""

import argparse
import json
import signal
import sys
from pathlib import Path

from control_plane.agilio.card import Card, filling_tables
from control_plane.agilio.record import loaded_record
from control_plane.cli import guarded
from control_plane.drivers.agilio import OPEN_FILE, RESET_FILE, AgilioDriver
from control_plane.files import write_atomically
from control_plane.live.host_watch import HostWatch
from control_plane.live.run_folder import NIC, RunFolder
from targets.nfp import images

SWITCHES = ("midstream", "trust_checksums", "send_everything")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_LOOK_SECONDS = 0.05


def _watch_until_stopped(card: Card, folder: RunFolder) -> None:
    while not (folder.path / OPEN_FILE).exists():
        if signal.sigtimedwait(_SIGNALS, _LOOK_SECONDS):
            return
    HostWatch(folder.path, AgilioDriver(card, folder.path, transmits=False)).start()
    signal.sigwait(_SIGNALS)


def _main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", action="append", required=True)
    parser.add_argument("--on", action="append", choices=[*SWITCHES, "transmit"], default=[])
    flags = parser.parse_args()
    folder = RunFolder(flags.folder)
    card = Card(loaded_record(), flags.port)

    settings = images.settings_write(**{it: it in flags.on for it in SWITCHES}, order=">")
    with filling_tables():
        card.tables.replace_all([])
        card.memory.write([settings])
    (folder.path / RESET_FILE).touch()

    try:
        _watch_until_stopped(card, folder)
    finally:
        card.tables.replace_all([])
    write_atomically(folder.final_stats(NIC), [json.dumps(card.stats()).encode()])
    return 0


if __name__ == "__main__":
    sys.exit(guarded(_main))

"""What `make deploy` did to the card, for `weir run --target nfp` and for `make undeploy`.

It lies with the run folders, and so ends with a reboot, as the firmware does.
"""

import dataclasses
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from control_plane.agilio.sdk import Sdk
from control_plane.errors import CommandError
from control_plane.files import write_atomically
from control_plane.live.run_folder import runs_folder

_FILE = "record.json"


def record_folder() -> Path:
    return runs_folder() / "card"


def design_path() -> Path:
    """A copy of pif_design.json, which the next build would replace."""
    return record_folder() / "pif_design.json"


@dataclass
class Record:
    card: str
    sdk: Sdk
    exchange: str
    """A folder that the SDK's commands see too."""
    lowest_priority_wins: bool = False
    swapped_driver: bool = False
    started_service: bool = False
    is_loaded: bool = False
    card_ports: list[str] = field(default_factory=list)
    """As rtecli lists them: p0, v0.0 and so on."""
    bound: list[str] = field(default_factory=list)
    """The PCI addresses of the VFs that were taken from the kernel."""
    host_ports: list[str] = field(default_factory=list)
    """Where the host matcher finds its VFs."""
    run_folder: str | None = None

    def save(self) -> None:
        runs_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        record_folder().mkdir(mode=0o700, exist_ok=True)
        write_atomically(record_folder() / _FILE, [json.dumps(dataclasses.asdict(self)).encode()])


def find_record() -> Record | None:
    try:
        members = json.loads((record_folder() / _FILE).read_bytes())
    except (FileNotFoundError, PermissionError):
        return None
    return Record(**{**members, "sdk": Sdk(**members["sdk"])})


def loaded_record() -> Record:
    record = find_record()
    if record is None or not record.host_ports:
        raise CommandError("no card has Weir's firmware; `make deploy` loads it")
    return record


def remove_record() -> None:
    shutil.rmtree(record_folder(), ignore_errors=True)

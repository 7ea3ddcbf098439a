"""bmv2's counts of frames. Its P4Runtime has none, so they are those of its Linux interfaces."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from control_plane.files import write_atomically

_FILE_NAME = "bmv2-links.json"
# Of /proc/net/dev.
_COLUMNS = {"bytes_received": 0, "received": 1, "bytes_sent": 8, "sent": 9, "unsent": 11}


def _counts() -> dict[str, dict[str, int]]:
    counts = {}
    for line in Path("/proc/thread-self/net/dev").read_text().splitlines()[2:]:
        name, numbers = line.rsplit(":", 1)
        counts[name.strip()] = {key: int(numbers.split()[at]) for key, at in _COLUMNS.items()}
    return counts


def note_links(folder: Path, ports: Sequence[str], host_port: str) -> None:
    """Counting starts here."""
    counts = _counts()
    links = {name: counts[name] for name in (*ports, host_port)}
    write_atomically(folder / _FILE_NAME, [json.dumps(links).encode()])


def read_link_counts(folder: Path) -> dict[str, Any]:
    """As in stats.json."""
    now = _counts()
    *ports, host = (
        {"name": name, **{key: now.get(name, start)[key] - start[key] for key in start}}
        for name, start in json.loads((folder / _FILE_NAME).read_text()).items()
    )
    return {
        "packets": sum(port["received"] for port in ports),
        "bytes": sum(port["bytes_received"] for port in ports),
        "host_packets": host["sent"],
        "host_bytes": host["bytes_sent"],
        "port_drops": sum(port["unsent"] for port in (*ports, host)),
        "ports": [{key: p[key] for key in ("name", "received", "sent", "unsent")} for p in ports],
    }

"""Suricata as the peer: one thread, Hyperscan and alerts only.

Loading takes several times as long as a capture, and its jitter would drown the measurement. So
one process loads the rules, and is given each capture over its Unix socket.
"""

import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from bench.measurement import Measurement, read_alerts
from bench.processes import cpu_seconds_so_far, peak_bytes_so_far
from bench.traces import write_empty_trace
from dfa_compiler.rules.variables import STOCK_ADDRESSES, STOCK_PORTS

_POLL_SECONDS = 0.1

_HTTP = {
    "personality": "IDS",
    "request-body-limit": "100kb",
    "response-body-limit": "100kb",
    "request-body-minimal-inspect-size": "32kb",
    "request-body-inspect-window": "4kb",
    "response-body-minimal-inspect-size": "40kb",
    "response-body-inspect-window": "16kb",
    "response-body-decompress-layer-limit": 2,
    "http-body-inline": "auto",
    "randomize-inspection-sizes": False,
}
_MIME = {"decode-mime": True, "decode-base64": True, "decode-quoted-printable": True}

# Memory caps are raised so that none bites, and chunk sizes are fixed so that runs repeat.
SETTINGS: dict[str, Any] = {
    "vars": {"address-groups": STOCK_ADDRESSES, "port-groups": STOCK_PORTS},
    "runmode": "single",
    "mpm-algo": "hs",
    "spm-algo": "hs",
    "unix-command": {"enabled": False},
    "stats": {"enabled": False},
    "outputs": [{"eve-log": {"enabled": True, "filename": "eve.json", "types": ["alert"]}}],
    "flow": {"memcap": "1gb"},
    "defrag": {"memcap": "256mb"},
    "stream": {
        "memcap": "1gb",
        "reassembly": {"memcap": "2gb", "depth": "1mb", "randomize-chunk-size": False},
    },
    "app-layer": {
        "protocols": {
            **{name: {"enabled": True} for name in ("ssh", "ftp", "dcerpc")},
            "tls": {"enabled": True, "detection-ports": {"dp": 443}},
            "dns": {
                transport: {"enabled": True, "detection-ports": {"dp": 53}}
                for transport in ("tcp", "udp")
            },
            "smtp": {"enabled": True, "mime": _MIME},
            "smb": {"enabled": True, "detection-ports": {"dp": "139, 445"}},
            "http": {"enabled": True, "libhtp": {"default-config": _HTTP}},
        }
    },
}


class Suricata:
    def __init__(self, rules: Path, folder: Path) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        settings, address = self._folder / "suricata.yaml", self._folder / "socket"
        settings.write_text(yaml.safe_dump(SETTINGS, version=(1, 1)))
        command: list[str | Path] = ["suricata", "-c", settings, "-S", rules, "-l", self._folder]
        with (self._folder / "output").open("wb") as output:
            self._process = subprocess.Popen(
                [*command, "-k", "none", f"--unix-socket={address}"], stdout=output, stderr=output
            )
        self._socket = socket.socket(socket.AF_UNIX)
        self._replies = self._socket.makefile()
        try:
            while self._socket.connect_ex(str(address)):
                self._pause()
            self._ask(version="0.2")
            empty = write_empty_trace(self._folder / "empty.pcap")
            self._inspect(empty)
            self.load_seconds = cpu_seconds_so_far(self._process.pid)
            self._seconds_for_nothing = self._inspect(empty)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._replies.close()
        self._socket.close()
        self._process.kill()
        self._process.wait()

    def measure(self, capture: Path) -> Measurement:
        """The peak is that of the process so far."""
        start = time.perf_counter()
        seconds = self._inspect(capture) - self._seconds_for_nothing
        return Measurement(
            seconds,
            time.perf_counter() - start,
            peak_bytes_so_far(self._process.pid),
            read_alerts(self._folder),
        )

    def _inspect(self, capture: Path) -> float:
        (self._folder / "eve.json").unlink(missing_ok=True)
        before = cpu_seconds_so_far(self._process.pid)
        files = {"filename": str(capture.absolute()), "output-dir": str(self._folder)}
        self._ask(command="pcap-file", arguments=files)
        while self._ask(command="pcap-file-number") or self._ask(command="pcap-current") != "None":
            self._pause()
        return cpu_seconds_so_far(self._process.pid) - before

    def _ask(self, **request: object) -> object:
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(self._replies.readline() or "{}")
        if reply.get("return") != "OK":
            raise self._failure(str(reply.get("message", "")))
        return reply.get("message")

    def _pause(self) -> None:
        if self._process.poll() is not None:
            raise self._failure("")
        time.sleep(_POLL_SECONDS)

    def _failure(self, message: str) -> subprocess.CalledProcessError:
        output = message.encode() or (self._folder / "output").read_bytes()[-2000:]
        return subprocess.CalledProcessError(1, ["suricata"], stderr=output)

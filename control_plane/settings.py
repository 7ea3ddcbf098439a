"""The settings of `weir run`. A field's name is that of its long flag and of its config key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from control_plane.bounds import BOUNDS, NIC_BOUNDS
from control_plane.errors import UsageError

CHECKSUM_MODES = ("all", "none")
FAILURE_MODES = ("open", "closed")
TARGETS = ("dpdk", "bmv2", "nfp")
STANDARD_INPUT = Path("-")
EVE_LOG = "eve.json"
STATS_FILE = "stats.json"

_MOST_WORKERS = 64
_ONLY_LIVE = ("eal", "p4runtime", "tls_cert", "tls_key", "tls_ca", "metrics")


@dataclass(frozen=True)
class RunSettings:
    rules: Sequence[Path]
    read: Path | None
    log_dir: Path
    write: Path | None = None
    vars: Mapping[str, str] = field(default_factory=dict)
    ips: bool = False
    midstream: bool = False
    checksums: str = "all"
    prefilter: bool = True
    log_payload: bool = False
    log_packet: bool = False
    workers: int = 1
    config: Path | None = None
    ports: Sequence[str] = ()
    eal: Sequence[str] = ()
    policy: Path | None = None
    host_failure: str = "closed"
    flow_table_full: str = "closed"
    p4runtime: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None
    metrics: str | None = None
    target: str = "dpdk"
    max_flows: int | None = None
    store_mib: int | None = None
    parser_mib: int | None = None
    fragment_mib: int | None = None
    host_mib: int | None = None

    @property
    def eve_path(self) -> Path:
        return self.log_dir / EVE_LOG

    @property
    def fast_log_path(self) -> Path:
        return self.log_dir / "fast.log"

    @property
    def stats_path(self) -> Path:
        return self.log_dir / STATS_FILE

    @property
    def refusals_path(self) -> Path:
        return self.log_dir / "refused.log"


def merge_settings(from_file: Mapping[str, Any], flags: Mapping[str, Any]) -> RunSettings:
    """A flag replaces the file's setting, except that variables are replaced one by one."""
    variables = {**from_file.get("vars", {}), **dict(flags.get("vars", ()))}
    # One file can serve the wire, and a trial of its rules and policy on a capture.
    set_aside: Sequence[str] = ()
    if "read" in flags:
        set_aside = ("ports", "target", *_ONLY_LIVE, *(["workers"] if "ports" in from_file else []))
    elif "ports" in flags:
        set_aside = ("read", "write")
    kept = {name: value for name, value in from_file.items() if name not in set_aside}
    merged = {"read": None, **kept, **flags, "vars": variables}

    given = {
        "-S RULES": merged.get("rules"),
        "-i PORT or -r CAPTURE": merged["read"] or merged.get("ports"),
        "-l LOGDIR": merged.get("log_dir"),
    }
    if missing := [flag for flag, value in given.items() if not value]:
        raise UsageError(f"run needs {' and '.join(missing)}")

    settings = RunSettings(**merged)
    if not 1 <= settings.workers <= _MOST_WORKERS:
        raise UsageError(f"--workers {settings.workers}: expected 1 to {_MOST_WORKERS}")
    _check_bounds(settings)
    (_check_live if settings.ports else _check_capture)(settings)
    return settings


def _check_bounds(settings: RunSettings) -> None:
    for bound in BOUNDS:
        if (value := getattr(settings, bound.field)) is None:
            continue
        if not bound.least <= value <= bound.most:
            raise UsageError(f"--{bound.name} {value}: expected {bound.least} to {bound.most}")
        if bound in NIC_BOUNDS and settings.target != "dpdk":
            raise UsageError(f"--{bound.name} is not for --target {settings.target}")


def _check_capture(settings: RunSettings) -> None:
    if settings.target != "dpdk":
        raise UsageError(f"--target {settings.target} is for live ports, not for -r")
    if settings.write == STANDARD_INPUT:
        raise UsageError("-w needs a file or a named pipe: the summary goes to standard output")
    for name in _ONLY_LIVE:
        if getattr(settings, name):
            raise UsageError(f"--{name.replace('_', '-')} is for live ports, not for -r")


def _check_live(settings: RunSettings) -> None:
    if settings.read:
        raise UsageError("run takes -i PORT or -r CAPTURE, not both")
    if settings.write:
        raise UsageError("-w is for a capture, not for -i")
    for port in settings.ports:
        if settings.ports.count(port) > 1:
            raise UsageError(f"-i {port} is given twice")
    if settings.ips and len(settings.ports) < 2:
        raise UsageError("--ips needs two ports to stand between: -i PORT -i PORT")
    if settings.metrics:
        split_address(settings.metrics)


def split_address(address: str) -> tuple[str, int]:
    """Takes HOST:PORT, [IPV6]:PORT, or only a PORT of the loopback address."""
    host, _, port = address.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 1 << 16):
        raise UsageError(f"{address}: expected HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)

"""The settings of `weir run`. A field's name is that of its long flag and of its config key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from control_plane.errors import UsageError

CHECKSUM_MODES = ("all", "none")
STANDARD_INPUT = Path("-")

_REQUIRED = {"rules": "-S RULES", "read": "-r CAPTURE", "log_dir": "-l LOGDIR"}


@dataclass(frozen=True)
class RunSettings:
    rules: Sequence[Path]
    read: Path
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

    @property
    def eve_path(self) -> Path:
        return self.log_dir / "eve.json"

    @property
    def fast_log_path(self) -> Path:
        return self.log_dir / "fast.log"

    @property
    def stats_path(self) -> Path:
        return self.log_dir / "stats.json"

    @property
    def refusals_path(self) -> Path:
        return self.log_dir / "refused.log"


def merge_settings(from_file: Mapping[str, Any], flags: Mapping[str, Any]) -> RunSettings:
    """A flag replaces the file's setting, except that variables are replaced one by one."""
    variables = {**from_file.get("vars", {}), **dict(flags.get("vars", ()))}
    merged = {**from_file, **flags, "vars": variables}
    if missing := [flag for name, flag in _REQUIRED.items() if not merged.get(name)]:
        raise UsageError(f"run needs {' and '.join(missing)}")

    settings = RunSettings(**merged)
    if settings.workers != 1:
        raise UsageError(f"--workers {settings.workers}: a capture is read by exactly 1 worker")
    if settings.write == STANDARD_INPUT:
        raise UsageError("-w needs a file or a named pipe: the summary goes to standard output")
    return settings

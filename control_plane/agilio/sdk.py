"""Runs the SDK's commands, here or behind a prefix such as a container's."""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from control_plane.drivers.interface import DriverError, UnreachableError

DEFAULT_FOLDER = "/opt/netronome"
DEVICE = ("-n", "0")

_P4_TOOLS = ("nfp4build", "rtecli")
_OTHER_TOOLS = ("nfp-rtsym", "nfp-mem", "nfp-nffw", "nfp-hwinfo")
_PATIENCE_SECONDS = 600
_LINES_QUOTED = 3


class ToolError(DriverError):
    """A command is missing, or ended badly."""


@dataclass(frozen=True)
class Sdk:
    folder: str = DEFAULT_FOLDER
    prefix: Sequence[str] = ()
    elsewhere: Mapping[str, str] = field(default_factory=dict)
    """Commands that are not in the folder."""

    @classmethod
    def find(cls, folder: str | None, prefix: Sequence[str]) -> Self:
        """Without a folder or a prefix, the PATH comes before the usual place."""
        tools = () if folder or prefix else (*_P4_TOOLS, *_OTHER_TOOLS)
        found = {tool: path for tool in tools if (path := shutil.which(tool))}
        if "nfp4build" in found:
            beside = Path(found["nfp4build"]).resolve().parent
            folder = str(beside.parents[1]) if beside.match("p4/bin") else None
        # The build and the control plane run in other folders.
        place = Path(folder or DEFAULT_FOLDER).absolute()
        return cls(str(place if prefix else place.resolve()), prefix, found)

    def path(self, tool: str) -> str:
        usual = f"{self.folder}/{'p4/bin' if tool in _P4_TOOLS else 'bin'}/{tool}"
        return self.elsewhere.get(tool, usual)

    def command(self, tool: str, *arguments: object) -> list[str]:
        return [*self.prefix, self.path(tool), *map(str, arguments)]

    def run(self, tool: str, *arguments: object) -> str:
        return run(self.command(tool, *arguments), tool)

    def ask(self, *arguments: object) -> Any:
        """rtecli's answer, as JSON."""
        output = self.run("rtecli", "-j", *arguments)
        for document in json_documents(output):
            return document
        raise not_understood(f"rtecli -j {' '.join(map(str, arguments))}", output)


def run(command: Sequence[str], name: str, timeout: float = _PATIENCE_SECONDS) -> str:
    """Returns its output."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"{name} did not end within {timeout:g} s") from None
    except OSError as error:
        raise ToolError(f"{shlex.quote(command[0])}: {error.strerror}") from None
    if done.returncode:
        said = last_lines(done.stdout + done.stderr) or "it said nothing"
        raise ToolError(f"{name} ended with status {done.returncode}: {said}")
    return done.stdout


def last_lines(text: str) -> str:
    return " / ".join([line.strip() for line in text.splitlines() if line.strip()][-_LINES_QUOTED:])


def json_documents(output: str) -> Iterator[Any]:
    """Those that begin a line, whatever text stands between them."""
    decoder, end = json.JSONDecoder(), 0
    for start in re.finditer(r"(?m)^[\[{]", output):
        if start.start() >= end:
            try:
                document, end = decoder.raw_decode(output, start.start())
            except ValueError:
                continue
            yield document


def not_understood(command: str, answer: object) -> DriverError:
    return DriverError(f"the answer of `{command}` is not what Weir expects: {answer!r:.200}")

"""All that a data plane is loaded with, and the process that builds it.

Compiling takes seconds and hundreds of megabytes. In a process of its own it stalls no thread and
leaves no memory behind. Pickles pass only between our own processes and the private run folder.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from control_plane.errors import CommandError
from control_plane.files import write_atomically
from control_plane.live.memory import FRUGAL_ENVIRONMENT
from control_plane.live.processes import describe_end
from control_plane.policy.compiler import CompiledPolicy
from control_plane.policy.model import Installed, Policy
from control_plane.settings import RunSettings
from dfa_compiler.bundle import CompiledRules


@dataclass(frozen=True)
class Sources:
    """A path is absolute."""

    rules: Sequence[Path]
    variables: Mapping[str, str]
    policy_name: str | None


def sources_of(settings: RunSettings) -> Sources:
    return Sources(settings.rules, settings.vars, str(settings.policy) if settings.policy else None)


@dataclass(frozen=True)
class Loadout:
    sources: Sources
    rules: CompiledRules
    policy: Policy
    compiled_policy: CompiledPolicy
    classifiers: bytes
    built: float
    """When the rules were read, in seconds since 1970."""

    def save(self, path: Path) -> None:
        write_atomically(path, [pickle.dumps(self)])


def read_loadout(path: Path) -> Loadout:
    with path.open("rb") as file:
        loadout: Loadout = pickle.load(file)
    return loadout


@dataclass(frozen=True)
class Order:
    sources: Sources
    policy: Policy
    ports: Sequence[str]
    refusals_path: Path
    installed: Sequence[Installed] = ()
    keep_rules_of: Path | None = None
    """A saved loadout, when only the policy changes."""


def build(order: Order, notes: list[str] | None = None) -> Loadout:
    """What the compiler says is added to `notes`, or without them goes to stderr."""
    done = subprocess.run(
        [sys.executable, "-Pm", "control_plane.live.builder"],
        env={key: value for key, value in os.environ.items() if key not in FRUGAL_ENVIRONMENT},
        input=pickle.dumps(order),
        stdout=subprocess.PIPE,
        stderr=None if notes is None else subprocess.PIPE,
        # The shell's descriptors stay open, or `-S <(zcat FILE)` would name nothing.
        close_fds=notes is not None,
    )
    if notes is not None:
        notes += done.stderr.decode(errors="replace").splitlines()
    if done.returncode:
        raise CommandError(f"the compiler {describe_end(done.returncode)}")
    result: Loadout | str = pickle.loads(done.stdout)
    if isinstance(result, str):
        raise CommandError(result)
    return result

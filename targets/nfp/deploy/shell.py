"""Announces steps and commands, and carries them out unless this is a dry run.

The output is a shell script: all but the commands are comments.
"""

import contextlib
import re
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from control_plane.agilio import sdk
from control_plane.errors import CommandError, describe_os_error
from control_plane.terminal import harmless
from dfa_compiler.model import CompileError

_Result = TypeVar("_Result")

_POLL_SECONDS = 0.1
_VARIABLE = re.compile(r"\$[A-Z_]+\d*")


class RemediedError(CommandError):
    """A failure whose remedy is more exact than its step's."""

    def __init__(self, cause: object, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


class StepError(CommandError):
    def __init__(self, step: str, cause: object, remedy: str) -> None:
        super().__init__(f'the step "{step}" failed: {cause}. Remedy: {remedy}')


def as_line(command: Sequence[str]) -> str:
    return " ".join(it if _VARIABLE.fullmatch(it) else shlex.quote(it) for it in command)


class Shell:
    def __init__(self, *, is_dry: bool, patience: float) -> None:
        self.is_dry, self.patience = is_dry, patience

    @contextlib.contextmanager
    def step(self, name: str, remedy: str) -> Iterator[None]:
        print(f"\n# Step: {name}", flush=True)
        try:
            yield
        except StepError:
            raise
        except RemediedError as error:
            raise StepError(name, error, error.remedy) from None
        except (CommandError, CompileError) as error:
            raise StepError(name, error, remedy) from None
        except OSError as error:
            raise StepError(name, describe_os_error(error), remedy) from None

    def say(self, text: str) -> None:
        print(f"# {harmless(text)}", flush=True)

    def show(self, command: Sequence[str], ending: str = "") -> None:
        print(harmless(as_line(command) + ending), flush=True)

    def do(self, command: Sequence[str], tool: str = "") -> str:
        """`tool` names it in errors, where the first word is a prefix."""
        self.show(command)
        return "" if self.is_dry else sdk.run(command, tool or Path(command[0]).name)

    def do_if_possible(self, command: Sequence[str], tool: str = "") -> str:
        try:
            return self.do(command, tool)
        except sdk.ToolError as error:
            self.say(f"Going on without that: {error}")
            return ""

    def retry(self, attempt: Callable[[], _Result]) -> _Result:
        """Raises the last failure when the patience is over."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return attempt()
            except (CommandError, CompileError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(_POLL_SECONDS)

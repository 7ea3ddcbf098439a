"""Writing outputs without harm to other files."""

import os
from collections.abc import Iterable
from pathlib import Path

from control_plane.errors import CommandError, UsageError


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        # /dev/null and terminals may be shared.
        return one.samefile(other) and not one.is_char_device()
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def refuse_to_overwrite(output: Path, role: str, others: Iterable[Path]) -> None:
    if any(_is_same_file(output, other) for other in others):
        raise UsageError(f"{output}: writing this would overwrite {role}")


def write_atomically(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    """A reader finds the old contents or the new, whenever this is stopped."""
    try:
        if path.exists() and not path.is_file():
            # A rename would replace the device or pipe itself.
            with path.open("wb") as file:
                file.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(path)), pieces)
    except OSError as error:
        raise CommandError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    draft = path.with_name(f".weir-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

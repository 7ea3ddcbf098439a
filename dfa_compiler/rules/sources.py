"""Finds and reads the files of a rule set."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules import limits
from dfa_compiler.rules.classification import CLASSIFICATION_FILE
from dfa_compiler.rules.threshold_config import THRESHOLD_FILES

_CONFIG_FILES = (CLASSIFICATION_FILE, *THRESHOLD_FILES)
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0")
_UNREADABLE = {b"PK\x03\x04": "a zip archive", b"\x28\xb5\x2f\xfd": "compressed with zstd"}
_TAR_MAGIC, _TAR_MAGIC_OFFSET = (b"ustar\0", b"ustar  \0"), 257
_CHUNK_BYTES = 1 << 20


def read_sources(paths: Sequence[Path]) -> list[SourceFile]:
    """Each file, each folder's or archive's *.rules, and the *.config files beside them, once."""
    reader = _Reader()
    sources: dict[Path, list[SourceFile]] = {}
    for path in paths:
        try:
            for file in _files_at(path):
                if (key := Path(os.path.realpath(file))) not in sources:
                    sources[key] = reader.sources_in(file)
        except OSError as error:
            raise CompileError(f"cannot read {error.filename or path}: {error.strerror}") from error
    return [source for some in sources.values() for source in some]


class _Reader:
    """Keeps all the files together within the limits."""

    def __init__(self) -> None:
        self._bytes = 0
        self._lines = 0

    def sources_in(self, path: Path) -> list[SourceFile]:
        with path.open("rb") as file:
            source = SourceFile(str(path), self._read(path, file))
        if source.data.startswith(_COMPRESSED):
            # Imported here and below because it is slow to import, and seldom needed.
            from dfa_compiler.rules.archives import decompressed

            source = decompressed(source, lambda file: self._read(path, file))
        if kind := _UNREADABLE.get(source.data[:4]):
            raise CompileError(f"{path}: is {kind}; unpack it, or use a .tar.gz")
        self._bytes += len(source.data)
        returns = source.data.count(b"\r") if b"\r" in source.data else 0
        self._lines += max(source.data.count(b"\n"), returns)
        if self._lines > limits.LINES:
            raise CompileError(f"{path}: the rule files have more than {limits.LINES:,} lines")
        if not source.data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET):
            return [source]

        from dfa_compiler.rules.archives import members

        found = members(source, lambda name: _is_rule_file(name) or name in _CONFIG_FILES)
        if not any(member.name.lower().endswith(".rules") for member in found):
            raise CompileError(f"the archive {path} holds no *.rules file")
        return found

    def _read(self, path: Path, file: io.BufferedIOBase) -> bytes:
        data = io.BytesIO()
        while data.write(file.read(_CHUNK_BYTES)):
            if self._bytes + data.tell() > limits.SOURCE_BYTES:
                most = limits.SOURCE_BYTES >> 20
                raise CompileError(f"{path}: the rule files come to more than {most} MiB")
        return data.getvalue()


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _is_rule_file(file.name))
        files = [file for file in files if not file.is_dir()]
        if not files:
            inner = next((file.parent for file in sorted(path.glob("*/*.rules"))), None)
            hint = f"; {inner} does" if inner else ""
            raise CompileError(f"the folder {path} holds no *.rules file{hint}")
    else:
        files = [path]
    beside = (files[0].parent / name for name in _CONFIG_FILES)
    return [*files, *filter(Path.is_file, beside)]


def _is_rule_file(name: str) -> bool:
    # Hidden names are editors' lock files and macOS's "._" companions.
    return name.lower().endswith(".rules") and not name.startswith(".")

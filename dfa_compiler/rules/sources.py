"""Finds and reads the files of a rule set."""

from collections.abc import Sequence
from pathlib import Path

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules.classification import CLASSIFICATION_FILE
from dfa_compiler.rules.threshold_config import THRESHOLD_FILES


def read_sources(paths: Sequence[Path]) -> list[SourceFile]:
    """Each file, each folder's *.rules, and the *.config files beside them, once."""
    sources: dict[Path, SourceFile] = {}
    for path in paths:
        try:
            for file in _files_at(path):
                source = SourceFile(str(file), file.read_bytes())
                sources.setdefault(file.resolve(), source)
        except OSError as error:
            raise CompileError(f"cannot read {error.filename or path}: {error.strerror}") from error
    return list(sources.values())


def _files_at(path: Path) -> list[Path]:
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _is_rule_file(file))
        if not files:
            raise CompileError(f"the folder {path} holds no *.rules file")
    else:
        files = [path]
    beside = (files[0].parent / name for name in (CLASSIFICATION_FILE, *THRESHOLD_FILES))
    return [*files, *filter(Path.is_file, beside)]


def _is_rule_file(path: Path) -> bool:
    # Hidden names are editors' lock files and macOS's "._" companions.
    return path.suffix == ".rules" and not path.name.startswith(".") and not path.is_dir()

"""The file that lets a restarted control plane find the same tables.

After a heading, each batch is one line of JSON, written before the target sees it, and the line
`ok` once the target has it. Only the last batch can lack its `ok`. Nothing is synced to disk: the
entries matter only while the target runs.
"""

import dataclasses
import json
import operator
import os
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from control_plane.drivers.interface import CloneSession, Count, Rates, Replica
from control_plane.errors import CommandError
from control_plane.files import write_atomically
from control_plane.p4_entries import Match, TableEntry
from control_plane.p4runtime.cells import Cell
from control_plane.p4runtime.entries import Key

Assignment = tuple[int, Key, Cell | None]

_FORMAT = 1
_CONFIRMATION = b"ok\n"

_CLASSES: dict[str, Any] = {
    f"@{each.__name__}": each
    for each in (
        *typing.get_args(Cell),
        *typing.get_args(Match),
        *(TableEntry, CloneSession, Count, Rates, Replica),
    )
}
_GETTERS = {
    each: (tag, operator.attrgetter(*(field.name for field in dataclasses.fields(each))))
    for tag, each in _CLASSES.items()
}


def _to_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return {"@bytes": value.hex()}
    if type(value) not in _GETTERS:
        return dict(value)
    tag, getter = _GETTERS[type(value)]
    return {tag: getter(value)}


def _from_json(members: dict[str, Any]) -> Any:
    tag = next(iter(members), "")
    if tag == "@bytes":
        return bytes.fromhex(members[tag])
    if tag not in _CLASSES:
        return members
    values = members[tag] if isinstance(members[tag], list) else [members[tag]]
    return _CLASSES[tag](*(tuple(each) if isinstance(each, list) else each for each in values))


def _line(batch: Iterable[Assignment]) -> bytes:
    text = json.dumps(list(batch), default=_to_json, separators=(",", ":"), check_circular=False)
    return f"{text}\n".encode()


def _batch(line: bytes) -> list[Assignment]:
    assignments = json.loads(line, object_hook=_from_json)
    return [(object_id, tuple(key), cell) for object_id, key, cell in assignments]


class Journal:
    def __init__(self, path: Path, program_hash: str) -> None:
        self.path = path
        self._heading = f"weir tables {_FORMAT} {program_hash}\n".encode()
        self._confirmed_size = 0

    def load(self) -> tuple[list[Assignment], list[Assignment]]:
        """Returns what the target has, and what it may have besides."""
        confirmed: list[Assignment] = []
        with self.path.open("rb") as file:
            if file.readline() != self._heading:
                raise CommandError(f"{self.path}: saved by another P4 program or release of Weir")
            while True:
                self._confirmed_size = file.tell()
                line, mark = file.readline(), file.readline()
                try:
                    batch = _batch(line) if line.endswith(b"\n") else []
                except (ValueError, TypeError):
                    raise CommandError(f"{self.path}: the saved tables are damaged") from None
                if not _CONFIRMATION.startswith(mark):
                    raise CommandError(f"{self.path}: the saved tables are damaged")
                if mark != _CONFIRMATION:
                    return confirmed, batch
                confirmed += batch

    def rewrite(self, cells: Iterable[Assignment]) -> None:
        pieces = [self._heading, _line(cells), _CONFIRMATION]
        write_atomically(self.path, pieces)
        self._confirmed_size = sum(map(len, pieces))

    def announce(self, batch: Iterable[Assignment]) -> None:
        self.withdraw()
        self._append(_line(batch))

    def confirm(self) -> None:
        self._confirmed_size = self._append(_CONFIRMATION)

    def withdraw(self) -> None:
        """Forgets a batch that was not confirmed."""
        try:
            os.truncate(self.path, self._confirmed_size)
        except OSError as error:
            raise self._unwritable(error) from None

    def _append(self, data: bytes) -> int:
        try:
            with self.path.open("ab") as file:
                file.write(data)
                return file.tell()
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> CommandError:
        return CommandError(f"{self.path}: cannot be written: {error.strerror}")

"""Leaves the idle bank's address groups on the card, where no packet meets them.

ET Open has over 11,000, each a call of its own, and the next rules mostly want the same ones. What
they do not want is deleted before `settings` switches to that bank.
"""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from control_plane.drivers.interface import Change, Operation
from control_plane.files import write_atomically
from control_plane.p4_entries import Exact, TableEntry
from control_plane.pipeline_entries import GROUP_TABLES

_SWITCH = "settings"


def concerns_banks(changes: Sequence[Change]) -> bool:
    return any(each.entry.table in (*GROUP_TABLES, _SWITCH) for each in changes)


@dataclass
class IdleBank:
    number: int = 1
    leftovers: dict[object, TableEntry] = field(default_factory=dict)
    """On the card, but in no table of the P4Runtime server."""

    def stock(self, changes: Sequence[Change]) -> list[Change]:
        """Copies of a new card's groups, which cost nothing while all entries go in one call."""
        for each in changes:
            if each.entry.table in GROUP_TABLES and each.operation != Operation.DELETE:
                copy = replace(each.entry, match={**each.entry.match, "bank": Exact(self.number)})
                self.leftovers[_key(copy)] = copy
        return [Change(Operation.INSERT, entry) for entry in self.leftovers.values()]

    def filter(self, changes: Sequence[Change]) -> list[Change]:
        """Returns what the card must be told."""
        told: list[Change] = []
        for each in changes:
            entry = each.entry
            if entry.table == _SWITCH and entry.parameters["generation"] % 2 == self.number:
                told += (Change(Operation.DELETE, it) for it in self.leftovers.values())
                self.number, self.leftovers = 1 - self.number, {}
            elif entry.table in GROUP_TABLES and entry.match.get("bank") == Exact(self.number):
                if each.operation == Operation.DELETE:
                    self.leftovers[_key(entry)] = entry
                    continue
                self.leftovers.pop(_key(entry), None)
            told.append(each)
        return told

    def save(self, path: Path) -> None:
        write_atomically(path, [pickle.dumps(self)])


def read_idle_bank(path: Path) -> IdleBank:
    idle: IdleBank = pickle.loads(path.read_bytes())
    return idle


def _key(entry: TableEntry) -> object:
    return entry.table, entry.match.get("address")

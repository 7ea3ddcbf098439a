"""The driver of an Agilio card, whose SDK does not speak P4Runtime v1.

No table call of the SDK is batched, and a card's ports cannot be closed. So until `open_ports` the
changes wait in the run folder, and `forward` stays empty. They then go in one call, before it.
"""

import math
import pickle
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from control_plane.agilio.card import ONLY_FOR_THE_HOST, Card, filling_tables, numbers_in
from control_plane.agilio.idle_bank import IdleBank, concerns_banks, read_idle_bank
from control_plane.agilio.sdk import json_documents
from control_plane.drivers.interface import (
    Change,
    CloneSession,
    Count,
    Digest,
    Driver,
    DriverError,
    Operation,
    Rates,
    Replica,
    UnreachableError,
    UnsupportedError,
)
from control_plane.p4_entries import EntryError, TableEntry
from p4src import constants
from p4src.p4info import Array, weir_schema

RESET_FILE = "card-reset"
"""The keeper makes it in the run folder, once nothing of an earlier run is on the card."""
OPEN_FILE = "card-open"
GATE = "forward"

_WAITING_FILE = "card-waiting"
_IDLE_BANK_FILE = "card-idle-bank"
_SHORTEST_POLL_SECONDS = 2
"""Each poll starts a process."""
_OPENING = threading.Lock()


def host_state_change(state: int) -> Change:
    entry = TableEntry("host_state", {}, "set_host_state", {"condition": state}, is_default=True)
    return Change(Operation.MODIFY, entry)


class AgilioDriver(Driver):
    def __init__(self, card: Card, folder: Path, *, transmits: bool) -> None:
        self._card, self._folder, self._transmits = card, folder, transmits

    def write(self, changes: Sequence[Change]) -> None:
        unsent = ONLY_FOR_THE_HOST if self._transmits else (*ONLY_FOR_THE_HOST, GATE)
        sent = [each for each in changes if each.entry.table not in unsent]
        try:
            edits = self._card.edits(sent)
        except EntryError as error:
            raise DriverError(str(error)) from None
        if self._leave_waiting(sent):
            return
        if not concerns_banks(sent):
            self._card.tables.change(edits)
            return
        idle = read_idle_bank(self._folder / _IDLE_BANK_FILE)
        self._card.tables.change(self._card.edits(idle.filter(sent)))
        idle.save(self._folder / _IDLE_BANK_FILE)

    def set_meters(self, meter: int, indices: range, rates: Rates | None) -> None:
        setting = _with_id(weir_schema().meters, meter).name, indices, rates
        if not self._leave_waiting(setting):
            self._card.set_meters(*setting)

    def open_ports(self) -> None:
        with _OPENING, filling_tables():
            if self._is_open():
                return
            waiting, idle = self._waiting(), IdleBank()
            changes = [each for batch in waiting if isinstance(batch, list) for each in batch]
            changes = [host_state_change(constants.HOST_UP), *idle.filter(changes)]
            changes += idle.stock(changes)
            card = self._card
            card.tables.replace_all(card.edits(it for it in changes if it.entry.table != GATE))
            for setting in waiting:
                if isinstance(setting, tuple):
                    card.set_meters(*setting)
            for change in changes:
                if change.entry.table == GATE:
                    card.tables.change(card.edits([change]))
            idle.save(self._folder / _IDLE_BANK_FILE)
            (self._folder / OPEN_FILE).touch()
            (self._folder / _WAITING_FILE).unlink(missing_ok=True)

    def load_bank(self, generation: int, nic_tables: bytes, classifiers: bytes) -> None:
        with filling_tables():
            self._card.load_bank(generation, nic_tables, classifiers)

    def free_bank(self, generation: int) -> None:
        """A bank's memory is the firmware's for good, so there is only the wait."""
        if self._is_open():
            self._card.drain()

    def stats(self) -> Mapping[str, Any]:
        if not (self._folder / RESET_FILE).exists():
            raise UnreachableError("the card is being reset")
        return self._card.stats()

    def read_counters(self, counter: int, indices: range) -> Sequence[Count]:
        counts = self._card.counts(_with_id(weir_schema().counters, counter))
        return [counts[index] for index in indices]

    def read_registers(self, register: int, indices: range) -> Sequence[int]:
        return self._card.numbers(len(indices), "registers", "get", *self._cells(register, indices))

    def write_registers(self, register: int, indices: range, value: int) -> None:
        cells = self._cells(register, indices)
        self._card.sdk.run("rtecli", "registers", "set", *cells, "-s", hex(value))

    def set_clone_session(self, session: int, clone: CloneSession | None) -> None:
        """A card's program names the port itself, which comes to the sessions of a policy."""
        if clone not in (None, CloneSession((Replica(session - constants.FIRST_CLONE_SESSION),))):
            first = constants.FIRST_CLONE_SESSION
            raise UnsupportedError(f"on a card, session {first} + N can only copy to port N")

    def take_digests(self, timeout: float) -> Sequence[Digest]:
        seconds = max(math.ceil(timeout), _SHORTEST_POLL_SECONDS)
        output = self._card.sdk.run("rtecli", "-j", "digests", "poll", "-t", seconds)
        digests = []
        for document in json_documents(output):
            for kind in weir_schema().digests.values():
                if values := numbers_in(document, len(kind.field_widths)):
                    digests.append(Digest(kind.id, tuple(values)))
                    break
        return digests

    def _cells(self, register: int, indices: range) -> list[object]:
        name = self._card.design.register(_with_id(weir_schema().registers, register).name)
        return ["-r", name, "-i", indices.start, "-c", len(indices)]

    def _is_open(self) -> bool:
        return (self._folder / OPEN_FILE).exists()

    def _leave_waiting(self, change: list[Change] | tuple[str, range, Rates | None]) -> bool:
        with _OPENING:
            if self._is_open():
                return False
            with (self._folder / _WAITING_FILE).open("ab") as file:
                pickle.dump(change, file)
            return True

    def _waiting(self) -> list[Any]:
        waiting = []
        with (self._folder / _WAITING_FILE).open("a+b") as file:
            file.seek(0)
            while file.peek(1):
                waiting.append(pickle.load(file))
        return waiting


def _with_id(arrays: Mapping[str, Array], wanted: int) -> Array:
    return next(array for array in arrays.values() if array.id == wanted)

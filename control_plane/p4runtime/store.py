"""The cells, kept equal in memory, in the journal and on the target."""

import contextlib
import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from control_plane.drivers.interface import (
    Change,
    Driver,
    DriverError,
    Operation,
    Rates,
    UnreachableError,
)
from control_plane.errors import CommandError
from control_plane.p4_entries import EntryError
from control_plane.p4runtime import WEIR_ROLE
from control_plane.p4runtime.cells import (
    CLONE_SESSIONS,
    MULTICAST_GROUPS,
    WHOLE,
    Cell,
    Edit,
    Record,
)
from control_plane.p4runtime.entries import DEFAULT_KEY, Key, entry_key
from control_plane.p4runtime.journal import Assignment, Journal
from control_plane.p4runtime.program import Program
from control_plane.p4runtime.schema import Table
from control_plane.terminal import warn

_JOURNAL_SLACK = 50_000
"""How many stale cells the journal may hold, beyond one for each live cell."""


class Store:
    """Its users hold the switch's lock."""

    def __init__(self, program: Program, driver: Driver, path: Path) -> None:
        self.program = program
        self.driver = driver
        self.cells: defaultdict[int, dict[Key, Any]] = defaultdict(dict)
        self.watchers: defaultdict[int, list[Callable[[], None]]] = defaultdict(list)
        self._originals: dict[tuple[int, Key], Cell | None] = {}
        self._initial_defaults = {
            entry.table: Record(entry) for entry in program.initial_entries if entry.is_default
        }
        self._journal = Journal(path, hashlib.sha256(program.device_config).hexdigest())
        self._journalled = 0
        self._repairs: list[Edit] = []
        if path.exists():
            self._recover()
        else:
            self._start()

    def records(self, table: Table) -> list[Record]:
        return [record for key, record in self.cells[table.id].items() if key != DEFAULT_KEY]

    def entry_count(self, table: Table) -> int:
        return len(self.cells[table.id]) - (DEFAULT_KEY in self.cells[table.id])

    def record(self, table: Table, key: Key) -> Record | None:
        record: Record | None = self.cells[table.id].get(key)
        return self.initial_default(table) if record is None and key == DEFAULT_KEY else record

    def initial_default(self, table: Table) -> Record:
        return self._initial_defaults[table.name]

    def is_on_target(self, table: Table, key: Key) -> bool:
        """Whether the entry existed before this transaction."""
        now = self.cells[table.id].get(key)
        return key == DEFAULT_KEY or self._originals.get((table.id, key), now) is not None

    def put(self, object_id: int, key: Key, cell: Cell | None) -> None:
        """Only within a transaction. A cell stays with the role that made it, or goes to Weir."""
        before = self.cells[object_id].get(key)
        self._originals.setdefault((object_id, key), before)
        if before is not None and cell is not None and cell.role != WEIR_ROLE:
            cell.role = before.role
        self._assign(object_id, key, cell)

    def put_rates(self, meter: int, key: Key, cell: Cell) -> None:
        if key == WHOLE:
            for own in self.cells[meter].keys() - {WHOLE}:
                self.put(meter, own, None)
        self.put(meter, key, cell)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """What is put takes effect at the end, or not at all."""
        self._repair()
        try:
            yield
            edits = self._edits()
            self._commit(edits)
        except BaseException:
            for (object_id, key), before in self._originals.items():
                self._assign(object_id, key, before)
            with contextlib.suppress(CommandError):
                self._repair()
            raise
        finally:
            self._originals = {}
        self._compact_if_due(len(edits))
        for object_id in {edit.object_id for edit in edits}:
            for watcher in self.watchers[object_id]:
                try:
                    watcher()
                except CommandError as error:
                    warn(str(error))

    def _assign(self, object_id: int, key: Key, cell: Cell | None) -> None:
        if cell is None:
            self.cells[object_id].pop(key, None)
        else:
            self.cells[object_id][key] = cell

    def _edits(self) -> list[Edit]:
        return [
            Edit(object_id, key, before, after)
            for (object_id, key), before in self._originals.items()
            if (after := self.cells[object_id].get(key)) is not before
        ]

    def _commit(self, edits: Sequence[Edit]) -> None:
        if not edits:
            return
        self._journal.announce((edit.object_id, edit.key, edit.after) for edit in edits)
        self._repairs = [edit.undone() for edit in edits]
        for step in self._steps(edits):
            step()
        self._journal.confirm()
        self._repairs = []

    def _repair(self) -> None:
        """Takes back a batch that the target may have, in whole or in part."""
        if not self._repairs:
            return
        for step in self._steps(self._repairs):
            try:
                step()
            except UnreachableError:
                raise
            except DriverError:
                # What the target cannot take back, it never took.
                continue
        self._journal.withdraw()
        self._repairs = []

    def _steps(self, edits: Sequence[Edit]) -> Iterator[Callable[[], None]]:
        """The driver's calls, once memory has the edits. Entries follow what they may refer to."""
        tables = self.program.tables.by_id
        meters = defaultdict(set)
        for object_id, key, _, cell in edits:
            if object_id == CLONE_SESSIONS:
                yield partial(self.driver.set_clone_session, key[0], cell and cell.session)
            elif object_id == MULTICAST_GROUPS:
                yield partial(self.driver.set_multicast_group, key[0], cell and cell.replicas)
            elif object_id in self.program.meters.by_id:
                meters[object_id].add(key)
        for meter, keys in meters.items():
            for indices, rates in self._meter_runs(meter, keys):
                yield partial(self.driver.set_meters, meter, indices, rates)
        of_entries = [edit for edit in edits if edit.object_id in tables]
        if of_entries:
            yield partial(self._send_entries, of_entries)
        for edit in of_entries:
            if tables[edit.object_id].has_meter:
                yield partial(self._send_direct_meter, edit)

    def _send_entries(self, edits: Sequence[Edit]) -> None:
        deletions, others = [], []
        for object_id, key, before, after in edits:
            if key == DEFAULT_KEY:
                record = after or self.initial_default(self.program.tables.by_id[object_id])
                others.append(Change(Operation.MODIFY, record.entry))
            elif after is None:
                deletions.append(Change(Operation.DELETE, before.entry))
            else:
                others.append(Change(Operation.MODIFY if before else Operation.INSERT, after.entry))
        try:
            # Deletions make room.
            self.driver.write(deletions + others)
        except EntryError as error:
            raise DriverError(str(error)) from None

    def _send_direct_meter(self, edit: Edit) -> None:
        before, after = (cell and cell.rates for cell in (edit.before, edit.after))
        if before != after and (edit.after or edit.key == DEFAULT_KEY):
            self.driver.set_direct_meter((edit.after or edit.before).entry, after)

    def _meter_runs(self, meter: int, keys: set[Key]) -> Iterator[tuple[range, Rates | None]]:
        """Neighbours with the same rates take one call."""
        cells = self.cells[meter]
        if WHOLE in keys:
            whole = cells.get(WHOLE)
            yield range(self.program.meters.get(meter).size), whole and whole.rates
            keys = cells.keys() - {WHOLE}
        indices = enumerate(sorted(index for (index,) in keys))
        runs = itertools.groupby(indices, lambda at: (at[1] - at[0], rates_at(cells, at[1])))
        for (_, rates), run in runs:
            members = [index for _, index in run]
            yield range(members[0], members[-1] + 1), rates

    def _start(self) -> None:
        for entry in self.program.initial_entries:
            if not entry.is_default:
                table = self.program.tables.named(entry.table)
                self.cells[table.id].setdefault(entry_key(table, entry), Record(entry))
        self._compact()

    def _recover(self) -> None:
        confirmed, doubtful = self._journal.load()
        for assignment in confirmed:
            self._assign(*assignment)
        self._journalled = len(confirmed)
        # Its writer never got an answer, so the batch may as well not have happened.
        self._repairs = [
            Edit(object_id, key, cell, self.cells[object_id].get(key))
            for object_id, key, cell in doubtful
        ]
        self._repair()

    def _compact_if_due(self, added: int) -> None:
        self._journalled += added
        if self._journalled > 2 * sum(map(len, self.cells.values())) + _JOURNAL_SLACK:
            try:
                self._compact()
            except CommandError as error:
                warn(str(error))

    def _compact(self) -> None:
        live: list[Assignment] = [
            (object_id, key, cell)
            for object_id, cells in self.cells.items()
            for key, cell in cells.items()
        ]
        self._journal.rewrite(live)
        self._journalled = len(live)


def rates_at(cells: dict[Key, Any], index: int) -> Rates | None:
    cell = cells.get((index,)) or cells.get(WHOLE)
    return cell.rates if cell else None

"""Changes the rules and the policy of a running data plane.

The `settings` table says which generation is active, and each bank's loadout is saved before the
bank is filled. So wherever a change fails or is killed, `_settle` can undo or finish it.
"""

import dataclasses
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from control_plane import pipeline_entries
from control_plane.compilation import describe_load
from control_plane.drivers.interface import Change, Driver, Operation
from control_plane.files import write_atomically
from control_plane.live.host_keeper import HostKeeper
from control_plane.live.loadout import Loadout, Order, Sources, build, read_loadout
from control_plane.live.run_folder import RunFolder
from control_plane.p4_entries import Exact, TableEntry
from control_plane.p4runtime.client import Client
from control_plane.p4runtime.switch import Switch
from control_plane.policy.difference import Difference, difference
from control_plane.policy.model import POLICY_TABLES, Installed, Policy
from control_plane.policy.numbering import LEDGER_TABLE
from control_plane.settings import RunSettings

_GENERATIONS = 256


class Deployment:
    def __init__(
        self,
        folder: RunFolder,
        settings: RunSettings,
        switch: Switch,
        driver: Driver,
        host: HostKeeper,
    ) -> None:
        """`driver` is not the switch's, so that a bank's load or drain holds up no table write."""
        self._folder, self._settings = folder, settings
        self._switch, self._driver, self._host = switch, driver, host
        self._lock = threading.Lock()
        self.generation = switch.default_entry("settings").entry.parameters["generation"]
        self.active = read_loadout(folder.loadout(self.generation))

    def resume(self) -> None:
        """Fills a new data plane, or takes up one that runs."""
        if not self._folder.installed.exists():
            self._fill_nic(self.generation, self.active)
            self._folder.unsettled.touch()
        self._upsert([pipeline_entries.failure_entry(self._settings)])
        self._activate(self.generation, self.active)
        if self._folder.unsettled.exists():
            self._settle()

    def join_ports(self) -> None:
        """The last step for a new data plane, since some cannot keep their ports closed."""
        if not self._folder.installed.exists():
            self._upsert(pipeline_entries.wire_entries(len(self._settings.ports)))
            self._folder.installed.touch()

    def reload(
        self, paths: Sequence[Path], variables: Mapping[str, str], notes: list[str]
    ) -> tuple[int, Loadout]:
        """Without paths, those of the active rules are read again."""
        with self._lock:
            old = self.active.sources
            sources = Sources(paths or old.rules, {**old.variables, **variables}, old.policy_name)
            self.replace(sources, self.active.policy, notes)
            return self.generation, self.active

    def replace(self, sources: Sources, policy: Policy, notes: list[str]) -> None:
        loadout = build(self._order(sources, policy), notes)
        self._change_to(loadout, self._plan(loadout, notes), self._switch, flips=True)

    def apply(
        self, name: str, policy: Policy, notes: list[str], *, dry_run: bool
    ) -> tuple[Difference, bool]:
        """Returns what differed, and whether the classifiers did."""
        with self._lock:
            sources = dataclasses.replace(self.active.sources, policy_name=name)
            kept = self._folder.loadout(self.generation)
            loadout = build(self._order(sources, policy, kept), notes)
            plan = self._plan(loadout, notes)
            flips = loadout.classifiers != self.active.classifiers
            if not dry_run:
                with Client(str(self._folder.p4runtime_socket)) as client:
                    self._change_to(loadout, plan, client, flips=flips)
            return plan, flips

    def _order(self, sources: Sources, policy: Policy, keep_rules_of: Path | None = None) -> Order:
        ports, refusals = self._settings.ports, self._settings.refusals_path
        return Order(sources, policy, ports, refusals, self._installed(), keep_rules_of)

    def _installed(self) -> list[Installed]:
        records = [record for table in POLICY_TABLES for record in self._switch.entries(table)]
        records.append(self._switch.default_entry(LEDGER_TABLE))
        return [Installed(record.entry, record.metadata) for record in records]

    def _plan(self, loadout: Loadout, notes: list[str]) -> Difference:
        plan = difference(loadout.compiled_policy, self._installed())
        warnings = [*loadout.compiled_policy.warnings, *plan.warnings]
        notes += (f"weir: warning: {warning}" for warning in warnings)
        return plan

    def _change_to(
        self, loadout: Loadout, plan: Difference, writer: Switch | Client, *, flips: bool
    ) -> None:
        generation = (self.generation + flips) % _GENERATIONS
        if self._folder.unsettled.exists():
            self._empty_idle_bank()
        self._folder.unsettled.touch()
        try:
            if flips:
                loadout.save(self._folder.loadout(generation))
                self._host.load_bank(generation, loadout.rules.host_database)
                self._fill_nic(generation, loadout)
                # Until the old bank has drained, its rules need their classes too.
                changes = [each for each in plan.changes if not _unclasses_a_rule(each)]
                _write(writer, dataclasses.replace(plan, changes=changes))
            else:
                _write(writer, plan)
                loadout.save(self._folder.loadout(generation))
            self._activate(generation, loadout)
        finally:
            self._settle()

    def _activate(self, generation: int, loadout: Loadout) -> None:
        self._upsert([pipeline_entries.settings_entry(self._settings.ips, generation)])
        self.generation, self.active = generation, loadout
        self._host.expect(generation, loadout.rules.host_database)
        write_atomically(self._folder.rules_summary, [describe_load(loadout.rules).encode()])

    def _settle(self) -> None:
        """Leaves the active loadout in the data plane, and nothing of any other."""
        self._empty_idle_bank()
        _write(self._switch, difference(self.active.compiled_policy, self._installed()))
        self._folder.unsettled.unlink()

    def _fill_nic(self, generation: int, loadout: Loadout) -> None:
        self._driver.load_bank(generation, bytes(loadout.rules.nic_tables), loadout.classifiers)
        self._upsert(pipeline_entries.group_entries(loadout.rules, generation))

    def _empty_idle_bank(self) -> None:
        # It holds the generation before the active one, or the one that was to follow.
        for step in -1, 1:
            self._driver.free_bank((self.generation + step) % _GENERATIONS)
        for step in -1, 1:
            self._host.free_bank((self.generation + step) % _GENERATIONS)
        idle = Exact(1 - self.generation % 2)
        self._switch.write(
            [
                Change(Operation.DELETE, record.entry)
                for table in pipeline_entries.GROUP_TABLES
                for record in self._switch.entries(table)
                if record.entry.match["bank"] == idle
            ]
        )
        self._folder.loadout(self.generation + 1).unlink(missing_ok=True)

    def _upsert(self, entries: Iterable[TableEntry]) -> None:
        self._switch.write([Change(Operation.MODIFY, entry) for entry in entries])


def _unclasses_a_rule(change: Change) -> bool:
    return change.operation == Operation.DELETE and change.entry.table == "rule_classes"


def _write(writer: Switch | Client, plan: Difference) -> None:
    for meter in plan.meters:
        writer.set_meter("limits", meter.indices, meter.rates)
    for number, session in plan.clone_sessions.items():
        writer.set_clone_session(number, session)
    if plan.changes:
        writer.write(plan.changes)

"""What must be written to take a switch from its entries to a policy's."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from control_plane.drivers.interface import Change, CloneSession, Operation
from control_plane.p4_entries import TableEntry
from control_plane.policy.compiler import CompiledPolicy
from control_plane.policy.model import POLICY_TABLES, Installed
from control_plane.policy.numbering import OURS
from control_plane.policy.targets import MeterSetting


@dataclass(frozen=True)
class Difference:
    """The meters and sessions are written first. Writing them again does no harm."""

    changes: Sequence[Change]
    meters: Sequence[MeterSetting]
    clone_sessions: Mapping[int, CloneSession]
    warnings: Sequence[str]


def _identity(entry: TableEntry) -> Hashable:
    return entry.table, entry.is_default, entry.priority, frozenset(entry.match.items())


def _call(entry: TableEntry) -> object:
    return entry.action, dict(entry.parameters)


def difference(compiled: CompiledPolicy, installed: Sequence[Installed]) -> Difference:
    """New entries come before deletions, so that nothing slips through between two batches."""
    present = {_identity(each.entry): each for each in installed}
    changes, warnings = [], []
    for entry, metadata in compiled.entries:
        old = present.pop(_identity(entry), None)
        if old is None:
            operation = Operation.MODIFY if entry.is_default else Operation.INSERT
            changes.append(Change(operation, entry, metadata))
        elif entry.is_default or old.metadata.startswith(OURS):
            if (_call(old.entry), old.metadata) != (_call(entry), metadata):
                changes.append(Change(Operation.MODIFY, entry, metadata))
        elif _call(old.entry) != _call(entry):
            fields = ", ".join(f"{name} {match}" for name, match in entry.match.items())
            warnings.append(f"another controller's entry in {entry.table} stays: {fields}")

    stale = [
        Change(Operation.DELETE, entry, metadata)
        for entry, metadata in present.values()
        if metadata.startswith(OURS) and entry.table in POLICY_TABLES and not entry.is_default
    ]
    stale.sort(key=lambda change: -POLICY_TABLES.index(change.entry.table))

    written = [change.entry for change in changes]
    if not written:
        return Difference(stale, [], {}, warnings)
    return Difference(
        changes + stale, _meters(compiled, written), compiled.clone_sessions, warnings
    )


def _meters(compiled: CompiledPolicy, written: Sequence[TableEntry]) -> list[MeterSetting]:
    """Setting a meter refills its bucket, so those that an unchanged entry uses are left alone."""
    cells = {entry.parameters.get("cell") for entry in written}
    return [setting for setting in compiled.meters if setting.indices.start in cells]

"""A Write's batch, under each kind of atomicity."""

from collections.abc import Sequence

from grpc import StatusCode

from control_plane.drivers.interface import DriverError, UnreachableError
from control_plane.errors import CommandError
from control_plane.p4runtime.arbitration import Access
from control_plane.p4runtime.status import StatusError, invalid, unimplemented
from control_plane.p4runtime.store import Store
from control_plane.p4runtime.stubs import p4r
from control_plane.p4runtime.updates import Updater

Outcomes = list[CommandError | None]


class _BatchFailedError(Exception):
    pass


def write(store: Store, access: Access, request: p4r.WriteRequest) -> Outcomes:
    """Returns an outcome for each update, or raises an error that concerns them all."""
    updater, updates = Updater(store, access), list(request.updates)
    if request.atomicity == request.CONTINUE_ON_ERROR:
        return _write_each(store, updater, updates)
    kinds = {update.entity.WhichOneof("entity") for update in updates}
    if request.atomicity == request.DATAPLANE_ATOMIC:
        if not store.driver.writes_at_once:
            raise unimplemented("this target has no DATAPLANE_ATOMIC; use ROLLBACK_ON_ERROR")
        if kinds - {"table_entry"} or any(_has_direct_meter(store, each) for each in updates):
            raise unimplemented("DATAPLANE_ATOMIC is for table entries without direct meters")
    elif request.atomicity != request.ROLLBACK_ON_ERROR:
        raise invalid(f"no atomicity has the number {request.atomicity}")
    if "register_entry" in kinds:
        raise unimplemented("a write to a register cannot be rolled back")
    return _write_all(store, updater, updates)


def _has_direct_meter(store: Store, update: p4r.Update) -> bool:
    table = store.program.tables.by_id.get(update.entity.table_entry.table_id)
    return table is not None and table.has_meter


def _attempt(updater: Updater, update: p4r.Update) -> CommandError | None:
    try:
        updater.apply(update)
    except CommandError as error:
        return error.with_traceback(None)
    return None


def _write_each(store: Store, updater: Updater, updates: Sequence[p4r.Update]) -> Outcomes:
    """The target takes a batch whole or not at all, so one that it refuses is tried in halves."""
    try:
        with store.transaction():
            return [_attempt(updater, update) for update in updates]
    except CommandError as error:
        is_refusal = isinstance(error, DriverError) and not isinstance(error, UnreachableError)
        if len(updates) <= 1 or not is_refusal:
            return [error] * len(updates)
    half = len(updates) // 2
    return _write_each(store, updater, updates[:half]) + _write_each(store, updater, updates[half:])


def _write_all(store: Store, updater: Updater, updates: Sequence[p4r.Update]) -> Outcomes:
    try:
        with store.transaction():
            outcomes = [_attempt(updater, update) for update in updates]
            if any(outcomes):
                raise _BatchFailedError
    except _BatchFailedError:
        aborted = StatusError(StatusCode.ABORTED, "rolled back")
        return [outcome or aborted for outcome in outcomes]
    return outcomes

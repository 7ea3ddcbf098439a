"""Failures as P4Runtime reports them."""

from collections.abc import Sequence
from typing import NoReturn

import grpc
from grpc import StatusCode

from control_plane.drivers.interface import (
    DriverError,
    TargetFullError,
    UnreachableError,
    UnsupportedError,
)
from control_plane.errors import CommandError
from control_plane.p4runtime.stubs import p4r, rpc_status

DETAILS_KEY = "grpc-status-details-bin"

_DRIVER_CODES: dict[type[DriverError], StatusCode] = {
    TargetFullError: StatusCode.RESOURCE_EXHAUSTED,
    UnsupportedError: StatusCode.UNIMPLEMENTED,
    UnreachableError: StatusCode.UNAVAILABLE,
}


class StatusError(CommandError):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def invalid(message: str) -> StatusError:
    return StatusError(StatusCode.INVALID_ARGUMENT, message)


def denied(message: str) -> StatusError:
    return StatusError(StatusCode.PERMISSION_DENIED, message)


def not_found(message: str) -> StatusError:
    return StatusError(StatusCode.NOT_FOUND, message)


def unimplemented(message: str) -> StatusError:
    return StatusError(StatusCode.UNIMPLEMENTED, message)


def number_of(code: StatusCode) -> int:
    return int(code.value[0])


def code_of(error: CommandError) -> StatusCode:
    if isinstance(error, StatusError):
        return error.code
    if isinstance(error, DriverError):
        return _DRIVER_CODES.get(type(error), StatusCode.INVALID_ARGUMENT)
    return StatusCode.INTERNAL


def abort_batch(context: grpc.ServicerContext, errors: Sequence[CommandError | None]) -> NoReturn:
    """Ends a call with one p4.Error for each item of its batch."""
    causes = [error for error in errors if error and code_of(error) != StatusCode.ABORTED]
    # Some clients show only the summary.
    summary = f"{len(causes)} of {len(errors)} failed; the first: {causes[0]}"
    status = rpc_status.Status(code=number_of(StatusCode.UNKNOWN), message=summary)
    for error in errors:
        detail = p4r.Error()
        if error:
            detail = p4r.Error(canonical_code=number_of(code_of(error)), message=str(error))
        status.details.add().Pack(detail)
    context.set_trailing_metadata(((DETAILS_KEY, status.SerializeToString()),))
    context.abort(StatusCode.UNKNOWN, summary)

"""The commands that talk to a running instance."""

import base64
import json
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import grpc

from control_plane.errors import CommandError
from control_plane.live import reports
from control_plane.live.run_folder import CONTROL_PLANE, SUPERVISOR, find_instance
from control_plane.live.service import Message, call
from control_plane.live.tls import tls_from
from control_plane.p4runtime.addresses import open_channel
from control_plane.terminal import note, show

Flags = Mapping[str, Any]

_ANSWER_SECONDS = 60
_START_SECONDS = 30
_POLL_SECONDS = 0.05
_FLOWS_LISTED = 1000


def _address(flags: Flags) -> str:
    if "p4runtime" in flags:
        return str(flags["p4runtime"])
    folder = find_instance()
    deadline = time.monotonic() + _START_SECONDS
    while not (folder.ready.exists() and folder.pid_of(CONTROL_PLANE)):
        if not folder.pid_of(SUPERVISOR):
            raise CommandError("the control plane is not running; the same `weir run` restarts it")
        if time.monotonic() > deadline:
            raise CommandError("the control plane is still starting")
        time.sleep(_POLL_SECONDS)
    return f"unix:{folder.p4runtime_socket}"


def _ask(flags: Flags, method: str, timeout: float | None, **request: Any) -> Message:
    tls, address = tls_from(flags), _address(flags)
    with open_channel(address, tls) as channel:
        try:
            return call(channel, method, timeout, **request)
        except grpc.RpcError as error:
            cause = error.details()
            raise CommandError(f"{address}: the control plane did not answer: {cause}") from None


def _print(flags: Flags, result: object, lines: Iterator[str]) -> None:
    if "json" in flags:
        print(json.dumps(result))
    else:
        for line in lines:
            show(line)


def _status(flags: Flags) -> int:
    status = _ask(flags, "Status", _ANSWER_SECONDS)
    _print(flags, status, reports.status_lines(status))
    return 0


def _flows(flags: Flags) -> int:
    limit = flags.get("limit", _FLOWS_LISTED)
    flows = _ask(flags, "Flows", _ANSWER_SECONDS, limit=limit + 1)["flows"]
    _print(flags, flows[:limit], reports.flow_lines(flows[:limit]))
    if len(flows) > limit:
        note(f"there are more than {limit:,} flows; --limit lists more")
    return 0


def _tables(flags: Flags) -> int:
    from control_plane.p4runtime.client import Client
    from control_plane.p4runtime.tables_command import show_tables

    with Client(_address(flags), tls_from(flags)) as client:
        show_tables(client, flags.get("tables", ()), as_json="json" in flags)
    return 0


def _reload(flags: Flags) -> int:
    # Links are not resolved, so a later reload follows them anew.
    paths = [str(path.absolute()) for path in flags.get("rules", ())]
    reply = _ask(flags, "Reload", None, paths=paths, variables=dict(flags.get("vars", ())))
    show(f"Generation {reply['generation']} is active. Rules: {reply['rules']}.")
    return 0


def _apply(flags: Flags) -> int:
    from control_plane.policy.loading import load_policy

    files = {}

    def read(path: Path) -> bytes:
        contents = path.read_bytes()
        files[str(path)] = base64.b64encode(contents).decode()
        return contents

    path, dry_run = flags["file"].absolute(), "dry_run" in flags
    load_policy(path, read)
    reply = _ask(flags, "ApplyPolicy", None, name=str(path), files=files, dry_run=dry_run)
    _print(flags, reply, reports.change_lines(reply, dry_run=dry_run))
    return 0


COMMANDS: Mapping[str, Callable[[Flags], int]] = {
    "status": _status,
    "flows": _flows,
    "tables": _tables,
    "reload": _reload,
    "apply": _apply,
}

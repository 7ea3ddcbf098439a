"""`weir run -i`."""

import contextlib
import dataclasses
import json
import os
import pickle
import re
import signal
import socket
from pathlib import Path
from types import FrameType
from typing import Any

from control_plane.dpdk_target import merge_stats
from control_plane.errors import FAILURE, SIGNALLED, CommandError
from control_plane.files import write_atomically
from control_plane.live.loadout import Order, build, sources_of
from control_plane.live.memory import return_freed_memory
from control_plane.live.run_folder import (
    CONTROL_PLANE,
    HOST_MATCHER,
    NIC,
    SUPERVISOR,
    RunFolder,
    make_run_folder,
    neighbours,
)
from control_plane.live.supervisor import ExplainedError, StopRequestedError, Supervisor
from control_plane.live.target import choose_target
from control_plane.live.tls import tls_from
from control_plane.p4runtime.addresses import check_address
from control_plane.policy_inputs import read_policy
from control_plane.rule_inputs import RuleInputs
from control_plane.run_files import check_paths, prepare_log_dir
from control_plane.settings import RunSettings
from control_plane.summary import summarize
from control_plane.terminal import note, warn


def run(settings: RunSettings) -> int:
    """Returns the exit status."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _request_stop)
    try:
        _run(_with_absolute_paths(settings))
    except StopRequestedError as stop:
        return 0 if stop.number == signal.SIGTERM else SIGNALLED + stop.number
    except ExplainedError:
        pass
    return FAILURE


def _request_stop(number: int, _frame: FrameType | None) -> None:
    raise StopRequestedError(number)


def _with_absolute_paths(settings: RunSettings) -> RunSettings:
    paths: dict[str, Any] = {
        name: value.absolute() for name, value in vars(settings).items() if isinstance(value, Path)
    }
    return dataclasses.replace(
        settings, rules=[each.absolute() for each in settings.rules], **paths
    )


def _run(settings: RunSettings) -> None:
    # Compiling can take seconds, so all that can be checked before it is.
    tls = tls_from(vars(settings))
    if settings.p4runtime:
        check_address(settings.p4runtime, tls)
    check_paths(settings, RuleInputs(settings.rules, settings.vars))
    folder = make_run_folder(settings.ports)
    try:
        target = choose_target(settings, folder)
        target.check_ports()
        _claim(folder, settings)
    except CommandError:
        with contextlib.suppress(OSError):
            folder.path.rmdir()
        raise

    supervisor = Supervisor(folder, target)
    had_nic = supervisor.has(NIC)
    try:
        prepare_log_dir(settings)
        had_nic = takes_over = _prepare(supervisor, folder, settings)
        supervisor.start()
        _announce(folder, settings, takes_over=takes_over)
        _notify_systemd()
        supervisor.watch()
    except BaseException as error:
        # A run that fails to start leaves an earlier run's NIC forwarding.
        leaves_nic = had_nic and supervisor.has(NIC) and not supervisor.is_ready
        if isinstance(error, StopRequestedError) or not leaves_nic:
            _finish(supervisor, folder, settings)
        raise


def _claim(folder: RunFolder, settings: RunSettings) -> None:
    for other in neighbours():
        if other != folder and (shared := set(other.ports()) & set(settings.ports)):
            pid = other.pid_of(SUPERVISOR) or other.pid_of(NIC)
            raise CommandError(f"-i {min(shared)}: another instance has this port (pid {pid})")
    claim = folder.claim(SUPERVISOR)
    if claim is None:
        raise CommandError(f"Weir already runs on these ports (pid {folder.pid_of(SUPERVISOR)})")
    os.write(claim, f"{os.getpid()}\n".encode())
    folder.note_ports(settings.ports)


def _prepare(supervisor: Supervisor, folder: RunFolder, settings: RunSettings) -> bool:
    """Stops what an earlier run left and this one cannot use. Says whether its NIC goes on."""
    takes_over = False
    if supervisor.has(NIC) and folder.installed.exists():
        takes_over = supervisor.runs_as_asked(NIC)
        if not takes_over:
            note("the NIC that still runs has other settings or another build, so it is replaced")
    if takes_over:
        supervisor.stop(CONTROL_PLANE)
        if not supervisor.runs_as_asked(HOST_MATCHER):
            supervisor.stop(HOST_MATCHER)
    else:
        sources, policy = sources_of(settings), read_policy(settings.policy)
        loadout = build(Order(sources, policy, settings.ports, settings.refusals_path))
        for warning in loadout.compiled_policy.warnings:
            warn(warning)
        supervisor.stop()
        folder.clear()
        loadout.save(folder.loadout(0))
        write_atomically(folder.started_with, [pickle.dumps(sources)])
    write_atomically(folder.settings, [pickle.dumps(settings)])
    return takes_over


def _announce(folder: RunFolder, settings: RunSettings, *, takes_over: bool) -> None:
    return_freed_memory()
    state = "ready, having taken over" if takes_over else "ready"
    mode = "inline" if settings.ips else "a tap"
    address = settings.p4runtime or f"unix:{folder.p4runtime_socket}"
    note(
        f"{state}: {mode} on {', '.join(settings.ports)}; "
        f"rules: {folder.rules_summary.read_text()}; P4Runtime at {address}"
    )


def _notify_systemd() -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(b"READY=1", re.sub("^@", "\0", address))


def _finish(supervisor: Supervisor, folder: RunFolder, settings: RunSettings) -> None:
    supervisor.stop()
    try:
        if supervisor.is_ready and (nic := _final_stats(folder, NIC)):
            host = _final_stats(folder, HOST_MATCHER)
            if not host:
                warn("the host matcher left no counters")
            stats = merge_stats(nic, host)
            try:
                write_atomically(settings.stats_path, [json.dumps(stats, indent=2).encode(), b"\n"])
            finally:
                summarize(stats, folder.rules_summary.read_text(), settings)
    finally:
        folder.remove()


def _final_stats(folder: RunFolder, role: str) -> dict[str, Any]:
    try:
        return dict(json.loads(folder.final_stats(role).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}

"""The control plane's process: P4Runtime, the operator's commands, and metrics.

It keeps its state in the run folder and the data plane, so it can be killed at any moment.
"""

import contextlib
import functools
import os
import pickle
import signal
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from control_plane import classifier_log
from control_plane.cli import guarded
from control_plane.errors import CommandError, describe_os_error
from control_plane.files import write_atomically
from control_plane.host_policy import MIRRORED_TABLES
from control_plane.live.deployment import Deployment
from control_plane.live.host_keeper import HostKeeper
from control_plane.live.loadout import sources_of
from control_plane.live.memory import return_freed_memory
from control_plane.live.methods import Methods
from control_plane.live.processes import adopt
from control_plane.live.run_folder import HOST_MATCHER, NIC, SUPERVISOR, RunFolder
from control_plane.live.service import service_handler
from control_plane.live.target import choose_target
from control_plane.live.tls import tls_from
from control_plane.p4runtime.server import serve
from control_plane.p4runtime.switch import Switch
from control_plane.policy_inputs import read_policy
from control_plane.settings import RunSettings
from control_plane.shared_log import SharedLog
from control_plane.terminal import tell, warn

_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_WATCH_SECONDS = 0.1
_HOST_END_SECONDS = 10


class _MatchLog:
    def __init__(self, settings: RunSettings, deployment: Deployment) -> None:
        self._settings, self._deployment = settings, deployment
        self._file = SharedLog(settings.eve_path)
        self._has_warned = False

    def reopen(self) -> None:
        try:
            self._file = SharedLog(self._settings.eve_path)
        except OSError as error:
            warn(describe_os_error(error))

    def has_classifiers(self) -> bool:
        return bool(self._deployment.active.compiled_policy.log_classes)

    def write(self, digest: str, report: Mapping[str, int]) -> None:
        if digest != classifier_log.MATCH_DIGEST:
            return
        policy, enforced = self._deployment.active.compiled_policy, self._settings.ips
        try:
            for line in classifier_log.records(report, policy, time.time_ns(), enforced=enforced):
                self._file.write(line)
                self._has_warned = False
        except OSError as error:
            if not self._has_warned:
                warn(classifier_log.describe_loss(self._settings.eve_path, error))
            self._has_warned = True


def _follow_new_sources(folder: RunFolder, settings: RunSettings, deployment: Deployment) -> None:
    """A run that takes over with other rules or another policy reloads."""
    sources = sources_of(settings)
    if pickle.loads(folder.started_with.read_bytes()) == sources:
        return
    notes: list[str] = []
    try:
        deployment.replace(sources, read_policy(settings.policy), notes)
    finally:
        for line in notes:
            tell(line)
    write_atomically(folder.started_with, [pickle.dumps(sources)])


def _main() -> int:
    # Before any thread starts, so that only the loop below takes them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    folder = RunFolder(Path(sys.argv[1]))
    settings: RunSettings = pickle.loads(folder.settings.read_bytes())
    target = choose_target(settings, folder)
    nic = folder.pid_of(NIC)
    is_new = not folder.installed.exists()

    with contextlib.ExitStack() as stack:
        switch = stack.enter_context(contextlib.closing(Switch(target.connect(), folder.journal)))
        host = HostKeeper(folder)
        for table in MIRRORED_TABLES:
            switch.watch(table, functools.partial(host.mirror, table))
        deployment = Deployment(folder, settings, switch, target.connect(), host)
        deployment.resume()
        _follow_new_sources(folder, settings, deployment)
        match_log = _MatchLog(settings, deployment)
        switch.subscribe(match_log.write, match_log.has_classifiers)

        methods = Methods(folder, settings, switch, target.connect(), host, deployment)
        if settings.metrics:
            from control_plane.live.metrics import serve_metrics

            serve_metrics(settings.metrics, methods.current_status)
        addresses = [str(folder.p4runtime_socket), *filter(None, [settings.p4runtime])]
        handlers = [service_handler(methods.by_name())]
        server = serve(switch, addresses, tls=tls_from(vars(settings)), handlers=handlers)
        stack.callback(server.stop)

        try:
            host.wait_to_catch_up()
        except CommandError:
            # A NIC that already forwards needs its control plane, host matcher or not.
            if is_new:
                raise
        deployment.join_ports()
        target.open_ports()
        return_freed_memory()
        folder.ready.touch()

        while folder.pid_of(NIC) == nic:
            received = signal.sigtimedwait(_SIGNALS, _WATCH_SECONDS)
            if received is None:
                host.try_to_catch_up()
            elif received.si_signo == signal.SIGHUP:
                match_log.reopen()
                host.reopen_logs()
            else:
                return 0
    # The NIC has gone. With no supervisor, nobody else would tidy up.
    if folder.claim(SUPERVISOR) is not None:
        # One that never joined the NIC does not notice its end.
        if host_matcher := adopt(folder, HOST_MATCHER):
            host_matcher.send_signal(signal.SIGTERM)
            # It writes its counters into the folder as it ends.
            host_matcher.has_ended(_HOST_END_SECONDS)
        folder.remove()
    return 0


if __name__ == "__main__":
    # An ordinary exit would wait for the thread of a reload.
    os._exit(guarded(_main))

"""Starts and watches `weir-dpdk`, which holds the software NIC and the host matcher."""

import contextlib
import os
import selectors
import signal
import subprocess
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from control_plane.errors import FAILURE, SIGNALLED, CommandError
from control_plane.pipeline_entries import initial_entries
from control_plane.progress import Report
from control_plane.settings import RunSettings
from control_plane.terminal import tell
from dfa_compiler.bundle import Buffer, CompiledRules


def find_program() -> Path:
    program = Path(os.environ.get("WEIR_DPDK") or Path(sysconfig.get_path("scripts"), "weir-dpdk"))
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise CommandError(f"{program}: the data plane is missing; `make` builds it")
    return program.absolute()


def nic_command(
    program: Path,
    folder: Path,
    settings: RunSettings,
    *,
    ports: Sequence[str],
    stats: Path,
    eal: Sequence[str] = (),
) -> list[str]:
    """The NIC on live ports, which are numbered from 0. It waits for `DpdkDriver.start`."""
    command = [str(program), "--role=nic", f"--folder={folder}", f"--stats={stats}"]
    command += ["--transmit"] if settings.ips else []
    return command + _nic_flags(settings) + _port_flags(settings, ports, eal)


def host_command(
    program: Path,
    folder: Path,
    settings: RunSettings,
    *,
    stats: Path,
    ports: Sequence[str] = (),
    eal: Sequence[str] = (),
) -> list[str]:
    """The host matcher of the folder's software NIC, or of another target at the far end of
    `ports`. It waits for `HostMatcher.start`."""
    command = [str(program), "--role=host", f"--folder={folder}", f"--stats={stats}"]
    return command + _host_flags(settings) + _port_flags(settings, ports, eal)


def merge_stats(nic: Mapping[str, Any], host: Mapping[str, Any]) -> dict[str, Any]:
    """Joins the two parts of stats.json. Either may be empty."""
    merged = {**host, **nic}
    for key in nic.keys() & host.keys():
        if isinstance(nic[key], dict):
            merged[key] = {**nic[key], **host[key]}
    return merged


def run_capture(program: Path, rules: CompiledRules, settings: RunSettings, report: Report) -> int:
    """Returns the command's exit status. The program has explained any failure."""
    images = {
        "--nic-tables": rules.nic_tables,
        "--host-database": rules.host_database,
        "--entries": initial_entries(rules, enforce=settings.ips),
    }
    progress, progress_input = os.pipe()
    inherited = [progress_input]
    command = [str(program), *_flags(settings), "--progress-fd", str(progress_input)]
    for flag, image in images.items():
        inherited.append(_memory_file(image))
        command += [flag, f"/proc/self/fd/{inherited[-1]}"]
    for descriptor in inherited:
        os.set_inheritable(descriptor, True)

    # The shell's descriptors stay open too, or `-r <(zcat FILE)` would name nothing.
    process = subprocess.Popen(command, stderr=subprocess.PIPE, close_fds=False)
    with _signals_forwarded(process) as signals, process:
        for descriptor in inherited:
            os.close(descriptor)
        assert process.stderr is not None
        _read_lines(
            {process.stderr.fileno(): tell, progress: lambda line: report(*map(int, line.split()))}
        )
    os.close(progress)

    if signals and process.returncode in (0, -signals[0]):
        return SIGNALLED + signals[0]
    if process.returncode < 0:
        raise CommandError(f"the data plane died: {signal.strsignal(-process.returncode)}")
    return FAILURE if process.returncode else 0


def _flags(settings: RunSettings) -> list[str]:
    flags = [f"--read={settings.read}", f"--stats={settings.stats_path}"]
    flags += [f"--write={settings.write}"] if settings.write else []
    return flags + _nic_flags(settings) + _host_flags(settings)


def _nic_flags(settings: RunSettings) -> list[str]:
    switches = {
        "--midstream": settings.midstream or settings.ips,
        "--no-checksums": settings.checksums == "none",
        "--no-prefilter": not settings.prefilter,
    }
    return [flag for flag, wanted in switches.items() if wanted]


def _host_flags(settings: RunSettings) -> list[str]:
    switches = {"--log-payload": settings.log_payload, "--log-packet": settings.log_packet}
    logs = [f"--eve={settings.eve_path}", f"--fast-log={settings.fast_log_path}"]
    return logs + [flag for flag, wanted in switches.items() if wanted]


def _port_flags(settings: RunSettings, ports: Sequence[str], eal: Sequence[str]) -> list[str]:
    flags = [f"--workers={settings.workers}"]
    return flags + [f"--port={port}" for port in ports] + [f"--eal={word}" for word in eal]


def _memory_file(contents: Buffer) -> int:
    descriptor = os.memfd_create("weir")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(contents)
    return descriptor


@contextlib.contextmanager
def _signals_forwarded(process: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    """Lets the program finish its logs before we stop. Yields the signals received so far."""
    received: list[int] = []

    def forward(number: int, _frame: FrameType | None) -> None:
        process.send_signal(number)
        received.append(number)

    previous = {each: signal.signal(each, forward) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _read_lines(listeners: Mapping[int, Callable[[str], None]]) -> None:
    """Gives each descriptor's lines to its listener, until all of them are at their end."""
    unfinished = dict.fromkeys(listeners, b"")
    with selectors.DefaultSelector() as selector:
        for descriptor in listeners:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map():
            for key, _ in selector.select():
                data = os.read(key.fd, 65536)
                if not data:
                    selector.unregister(key.fd)
                *lines, unfinished[key.fd] = (unfinished[key.fd] + (data or b"\n")).split(b"\n")
                for line in filter(None, lines):
                    listeners[key.fd](os.fsdecode(line))

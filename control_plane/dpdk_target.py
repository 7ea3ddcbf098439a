"""Starts `weir-dpdk`, which is the software NIC, the host matcher, or on a capture both."""

import contextlib
import functools
import os
import selectors
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from control_plane.bounds import HOST_BOUNDS, NIC_BOUNDS, Bound
from control_plane.control_socket import Script
from control_plane.drivers.dpdk import DpdkDriver, timed_digests
from control_plane.drivers.interface import Digest
from control_plane.errors import FAILURE, SIGNALLED, CommandError
from control_plane.host_matcher import HostMatcher
from control_plane.libraries import check_libraries
from control_plane.pipeline_entries import initial_entries
from control_plane.progress import Report
from control_plane.settings import RunSettings
from control_plane.terminal import tell
from dfa_compiler.bundle import Buffer, CompiledRules
from targets.installed import built_file

DigestListener = Callable[[Digest, int, int], None]
"""Takes a digest, its frame's time in nanoseconds, and the frame's number in the capture."""


def find_program() -> Path:
    program = Path(os.environ.get("WEIR_DPDK") or built_file("bin/weir-dpdk"))
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise CommandError(f"{program}: the data plane is missing; `make` builds it")
    check_libraries(program.absolute())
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
    wire_names: Sequence[str] = (),
    eal: Sequence[str] = (),
) -> list[str]:
    """The host matcher of the folder's software NIC, or of another target at the far end of
    `ports`. It waits for `HostMatcher.start`. Alerts name the NIC's ports by `wire_names`."""
    command = [str(program), "--role=host", f"--folder={folder}", f"--stats={stats}"]
    command += [f"--wire-name={name}" for name in wire_names]
    return command + _host_flags(settings) + _port_flags(settings, ports, eal)


def merge_stats(nic: Mapping[str, Any], host: Mapping[str, Any]) -> dict[str, Any]:
    """Joins the two parts of stats.json. Either may be empty."""
    merged = {**host, **nic}
    for key in nic.keys() & host.keys():
        if isinstance(nic[key], dict):
            merged[key] = {**nic[key], **host[key]}
    return merged


def run_capture(
    program: Path,
    rules: CompiledRules,
    settings: RunSettings,
    report: Report,
    *,
    entries: Buffer | None = None,
    classifiers: Buffer = b"",
    host_policy: Buffer | None = None,
    configure: Callable[[DpdkDriver], None] | None = None,
    on_digest: DigestListener | None = None,
    survey: Path | None = None,
) -> int:
    """Returns the command's exit status. The program has explained any failure.

    `entries` replaces the initial ones. `configure` may then write to the NIC, but not read.
    `survey` gets a sample of the payloads that reach the host, and the stats get their `reasons`.
    """
    script = Script()
    nic, host = DpdkDriver(script), HostMatcher(script)
    nic.load_bank(0, rules.nic_tables, classifiers)
    nic.write_encoded(initial_entries(rules, enforce=settings.ips) if entries is None else entries)
    if configure is not None:
        configure(nic)
    host.load_bank(0, rules.host_database)
    if host_policy is not None:
        host.set_policy(host_policy)

    inherited = [_memory_file(script.parts)]
    command = [str(program), *_flags(settings), f"--requests=/proc/self/fd/{inherited[0]}"]
    command += [f"--survey={survey}"] if survey else []
    listeners: dict[int, Callable[[str], None]] = {}

    def listen(flag: str, listener: Callable[[str], None]) -> None:
        output, its_input = os.pipe()
        listeners[output] = listener
        inherited.append(its_input)
        command.append(f"{flag}={its_input}")

    listen("--progress-fd", lambda line: report(*map(int, line.split())))
    if on_digest is not None:
        listen("--digest-fd", functools.partial(_pass_digests, on_digest))
    for descriptor in inherited:
        os.set_inheritable(descriptor, True)

    # The shell's descriptors stay open too, or `-r <(zcat FILE)` would name nothing.
    process = subprocess.Popen(command, stderr=subprocess.PIPE, close_fds=False)
    with _signals_forwarded(process) as signals, process:
        for descriptor in inherited:
            os.close(descriptor)
        assert process.stderr is not None
        try:
            _read_lines({process.stderr.fileno(): tell, **listeners})
        finally:
            for descriptor in listeners:
                os.close(descriptor)

    if signals and process.returncode in (0, -signals[0]):
        return SIGNALLED + signals[0]
    if process.returncode < 0:
        raise CommandError(f"the data plane died: {signal.strsignal(-process.returncode)}")
    return FAILURE if process.returncode else 0


def _pass_digests(listener: DigestListener, line: str) -> None:
    frame_number, taken = line.split()
    for digest, nanoseconds in timed_digests(bytes.fromhex(taken)):
        listener(digest, nanoseconds, int(frame_number))


def _flags(settings: RunSettings) -> list[str]:
    flags = [f"--read={settings.read}", f"--stats={settings.stats_path}"]
    flags += [f"--write={settings.write}"] if settings.write else []
    return flags + _nic_flags(settings) + _host_flags(settings) + _port_flags(settings, (), ())


def _nic_flags(settings: RunSettings) -> list[str]:
    switches = {
        "--midstream": settings.midstream or settings.ips,
        "--no-checksums": settings.checksums == "none",
        "--no-prefilter": not settings.prefilter,
    }
    flags = [flag for flag, wanted in switches.items() if wanted]
    return flags + _bound_flags(settings, NIC_BOUNDS)


def _host_flags(settings: RunSettings) -> list[str]:
    switches = {"--log-payload": settings.log_payload, "--log-packet": settings.log_packet}
    logs = [f"--eve={settings.eve_path}", f"--fast-log={settings.fast_log_path}"]
    flags = logs + [flag for flag, wanted in switches.items() if wanted]
    return flags + _bound_flags(settings, HOST_BOUNDS)


def _bound_flags(settings: RunSettings, bounds: Sequence[Bound]) -> list[str]:
    return [f"--{it.name}={value}" for it in bounds if (value := vars(settings).get(it.field))]


def _port_flags(settings: RunSettings, ports: Sequence[str], eal: Sequence[str]) -> list[str]:
    flags = [f"--workers={settings.workers}"]
    return flags + [f"--port={port}" for port in ports] + [f"--eal={word}" for word in eal]


def _memory_file(parts: Sequence[Buffer]) -> int:
    descriptor = os.memfd_create("weir")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.writelines(parts)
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

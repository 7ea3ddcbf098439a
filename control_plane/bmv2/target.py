"""What `weir run --target bmv2` starts."""

import functools
import subprocess
import sys
from collections.abc import Sequence

from control_plane import dpdk_target
from control_plane.bmv2 import links, programs
from control_plane.drivers import bmv2
from control_plane.drivers.bmv2_session import Session
from control_plane.errors import CommandError, UsageError
from control_plane.live.host_watch import HostWatch
from control_plane.live.run_folder import HOST_MATCHER, RunFolder
from control_plane.settings import RunSettings
from p4src.p4info import built_program


def host_link(folder: RunFolder) -> tuple[str, str]:
    """The switch's end of a veth pair, and the host matcher's."""
    instance = folder.path.name[-8:]
    return f"weir{instance}s", f"weir{instance}h"


class Bmv2Target:
    def __init__(self, settings: RunSettings, folder: RunFolder) -> None:
        self._settings, self._folder = settings, folder
        self._watch: HostWatch | None = None

    def check_ports(self) -> None:
        if not self._settings.ips:
            raise UsageError("--target bmv2 needs --ips: a switch cannot be kept from sending")
        if self._settings.workers != 1 or self._settings.eal:
            raise UsageError("--workers and --eal are not for --target bmv2")
        switch = programs.find_switch()
        programs.find_module()

        interfaces = links.interfaces()
        for port in self._settings.ports:
            if port not in interfaces:
                raise CommandError(f"-i {port}: there is no such interface")
            if "UP" not in interfaces[port]["flags"]:
                raise CommandError(f"-i {port}: is down; run `ip link set dev {port} up`")
        addressed = [
            name for name, each in interfaces.items() if each["addr_info"] and name != "lo"
        ]
        if addressed and _has_thrift(switch):
            raise CommandError(
                f"this {programs.SWITCH} would take Thrift commands from anyone on {addressed[0]}; "
                "run it in a network namespace without addresses, as `make bmv2` does"
            )

    def nic_command(self) -> Sequence[str]:
        settings = self._settings
        command = [sys.executable, "-Pm", "control_plane.bmv2.switch", str(self._folder.path)]
        command += [f"--port={port}" for port in settings.ports]
        command += ["--no-checksums"] if settings.checksums == "none" else []
        return command + ([] if settings.prefilter else ["--no-prefilter"])

    def host_command(self) -> Sequence[str]:
        return dpdk_target.host_command(
            dpdk_target.find_program(),
            self._folder.path,
            self._settings,
            stats=self._folder.final_stats(HOST_MATCHER),
            ports=host_link(self._folder)[1:],
            wire_names=self._settings.ports,
        )

    def connect(self) -> bmv2.Bmv2Driver:
        return bmv2.Bmv2Driver(self._folder.path, self._session)

    def open_ports(self) -> None:
        """They are open already, but `forward` drops all until it has entries."""
        if self._watch is None:
            self._watch = HostWatch(self._folder.path, self.connect())
            self._watch.start()

    @functools.cached_property
    def _session(self) -> Session:
        return Session(self._folder.path / bmv2.SOCKET_NAME, built_program())


def _has_thrift(switch: str) -> bool:
    usage = subprocess.run([switch, "--help"], capture_output=True, check=False)
    return b"--thrift-port" in usage.stdout

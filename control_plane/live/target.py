"""What the supervisor and the control plane need to know of a target."""

import re
import socket
from collections.abc import Sequence
from typing import Protocol

from control_plane import dpdk_target
from control_plane.drivers.dpdk import DpdkDriver
from control_plane.drivers.interface import Driver
from control_plane.errors import CommandError
from control_plane.live.run_folder import HOST_MATCHER, NIC, RunFolder
from control_plane.settings import RunSettings

_DPDK_DEVICE = re.compile(r"net_|.*:")


def is_dpdk_device(port: str) -> bool:
    return bool(_DPDK_DEVICE.match(port))


class Target(Protocol):
    def check_ports(self) -> None:
        """Raises CommandError for a mistake that shows without starting anything."""

    def nic_command(self) -> Sequence[str]:
        """A process that lives as long as the data plane does. On SIGTERM it drains, and leaves its
        counters in the run folder."""

    def host_command(self) -> Sequence[str]:
        """The host matcher, attached to this target's host port."""

    def connect(self) -> Driver:
        """Its calls raise UnreachableError until the data plane is up."""

    def open_ports(self) -> None:
        """Lets packets in, now that the tables are filled. It may be called again."""


class DpdkTarget:
    def __init__(self, settings: RunSettings, folder: RunFolder) -> None:
        self._settings, self._folder = settings, folder
        self._program = dpdk_target.find_program()

    def check_ports(self) -> None:
        interfaces = {name for _, name in socket.if_nameindex()}
        for port in self._settings.ports:
            if port not in interfaces and not is_dpdk_device(port):
                raise CommandError(f"-i {port}: there is no such interface")

    def nic_command(self) -> Sequence[str]:
        settings, folder = self._settings, self._folder
        return dpdk_target.nic_command(
            self._program,
            folder.path,
            settings,
            ports=settings.ports,
            stats=folder.final_stats(NIC),
            eal=settings.eal,
        )

    def host_command(self) -> Sequence[str]:
        stats = self._folder.final_stats(HOST_MATCHER)
        return dpdk_target.host_command(
            self._program,
            self._folder.path,
            self._settings,
            stats=stats,
            wire_names=self._settings.ports,
        )

    def connect(self) -> DpdkDriver:
        return DpdkDriver.connect(self._folder.path)

    def open_ports(self) -> None:
        driver = self.connect()
        try:
            driver.start()
        finally:
            driver.close()


def choose_target(settings: RunSettings, folder: RunFolder) -> Target:
    if settings.target == "bmv2":
        from control_plane.bmv2.target import Bmv2Target

        return Bmv2Target(settings, folder)
    if settings.target == "nfp":
        from control_plane.agilio.target import AgilioTarget

        return AgilioTarget(settings, folder)
    return DpdkTarget(settings, folder)

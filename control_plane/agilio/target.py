"""What `weir run --target nfp` starts, beside a card that `make deploy` has loaded."""

import sys
from collections.abc import Sequence
from pathlib import Path

from control_plane import dpdk_target
from control_plane.agilio.card import Card
from control_plane.agilio.ports import port_number
from control_plane.agilio.record import loaded_record
from control_plane.drivers.agilio import GATE, AgilioDriver
from control_plane.errors import CommandError, UsageError
from control_plane.live.run_folder import HOST_MATCHER, RunFolder
from control_plane.settings import RunSettings
from p4src.p4info import weir_tables

VF_EAL = ("--in-memory", "--iova-mode=pa")
"""DPDK refuses a card's VF unless every address for DMA fits 40 bits."""


def check_settings(settings: RunSettings) -> None:
    if not settings.ips and GATE not in weir_tables():
        raise UsageError("without --ips a card must not send, and this program has no `forward`")


class AgilioTarget:
    def __init__(self, settings: RunSettings, folder: RunFolder) -> None:
        self._settings, self._folder = settings, folder
        self._card = Card(loaded_record(), settings.ports)

    def check_ports(self) -> None:
        check_settings(self._settings)
        record = self._card.record
        if record.run_folder and record.run_folder != str(self._folder.path):
            other = RunFolder(Path(record.run_folder))
            if other.is_in_use():
                raise CommandError("another instance has the card; `make undeploy` stops it")
        record.run_folder = str(self._folder.path)
        record.save()

    def nic_command(self) -> Sequence[str]:
        settings = self._settings
        switches = {
            "transmit": settings.ips,
            "midstream": settings.midstream or settings.ips,
            "trust_checksums": settings.checksums == "none",
            "send_everything": not settings.prefilter,
        }
        command = [sys.executable, "-Pm", "control_plane.agilio.keeper", str(self._folder.path)]
        command += [f"--port={port}" for port in settings.ports]
        return command + [f"--on={name}" for name, is_on in switches.items() if is_on]

    def host_command(self) -> Sequence[str]:
        record = self._card.record
        # Alerts find a port's name by the card's number for it, which is small only on the wire.
        names = {
            port_number(port): name
            for port, name in zip(self._card.ports, self._settings.ports, strict=True)
            if port.startswith("p")
        }
        return dpdk_target.host_command(
            dpdk_target.find_program(),
            self._folder.path,
            self._settings,
            stats=self._folder.final_stats(HOST_MATCHER),
            ports=record.host_ports,
            wire_names=[names.get(it, f"p{it}") for it in range(max(names, default=-1) + 1)],
            eal=self._settings.eal or (VF_EAL if record.bound else ()),
        )

    def connect(self) -> AgilioDriver:
        return AgilioDriver(self._card, self._folder.path, transmits=self._settings.ips)

    def open_ports(self) -> None:
        self.connect().open_ports()

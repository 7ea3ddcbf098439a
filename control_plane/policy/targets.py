"""What actions refer to: collectors, honeypots and meters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from control_plane.drivers.interface import CloneSession, Rates, Replica
from control_plane.p4_entries import Exact, Match, TableEntry
from control_plane.policy.document import nearest
from control_plane.policy.matches import mapped
from control_plane.policy.model import Action, Limit, Machine, Policy, PolicyError, Treatment
from control_plane.policy.numbering import Ledger
from control_plane.policy.verdicts import Call
from p4src import constants

_WIRE_PORTS = 2


class MeterSetting(NamedTuple):
    """Cells of the meter `limits`."""

    indices: range
    rates: Rates


class Targets:
    def __init__(self, policy: Policy, ports: Sequence[str] | None, ledger: Ledger) -> None:
        self._policy = policy
        machines = [*policy.collectors.values(), *policy.honeypots.values()]
        if ports is None:
            named = dict.fromkeys(each.interface for each in machines if each.interface)
            ports = [""] * _WIRE_PORTS + list(named)
        self._ports = list(ports)
        self._collector_macs: dict[int, int] = {}
        for collector in policy.collectors.values():
            self._add_collector(collector)

        numbers = range(1, constants.HONEYPOTS)
        self._honeypots = ledger.assign("honeypots", policy.honeypots, numbers)

        # The first block of cells holds the shared meters, and each other one limit's flows.
        limits = {each.treatment.limit for each in policy.statements}
        block = constants.FLOW_METERS
        self._cells: dict[Limit, range] = {}
        for kind, size, cells in (
            ("shared limits", 1, range(block)),
            ("limits for each flow", block, range(block, constants.METERS, block)),
        ):
            these = {repr(each): each for each in limits if each and each.per_flow == (size > 1)}
            for name, first in ledger.assign(kind, these, cells).items():
                self._cells[these[name]] = range(first, first + size)

    def call(self, treatment: Treatment) -> Call:
        if treatment.limit is not None:
            action = "limit_flows" if treatment.limit.per_flow else "limit"
            return action, {"cell": self._cells[treatment.limit].start}
        match treatment.action:
            case Action.REPORT | Action.MIRROR:
                port = self._port(self._policy.collectors[treatment.target])
                return treatment.action.value, {"port": port}
            case Action.REDIRECT:
                number = self._honeypots[treatment.target]
                return "redirect", {"honeypot": number, "seconds": treatment.seconds}
            case Action.MARK:
                return "mark", {"dscp": treatment.dscp}
            case _:
                return treatment.action.value, {}

    def entries(self) -> Iterator[TableEntry]:
        for port, mac in self._collector_macs.items():
            if mac:
                yield TableEntry("collectors", {"port": Exact(port)}, "readdress", {"mac": mac})
        for name, honeypot in self._policy.honeypots.items():
            for address in honeypot.addresses:
                match: dict[str, Match] = {
                    "honeypot": Exact(self._honeypots[name]),
                    "ip_version": Exact(address.version),
                }
                parameters = {
                    "address": mapped(address),
                    "service_port": honeypot.port,
                    "mac": honeypot.mac,
                }
                if honeypot.interface is None:
                    yield TableEntry("honeypots", match, "honeypot_beyond", parameters)
                else:
                    parameters["port"] = self._port(honeypot)
                    yield TableEntry("honeypots", match, "honeypot_on_port", parameters)

    def meters(self) -> list[MeterSetting]:
        settings = (
            MeterSetting(cells, Rates(limit.rate, limit.burst, limit.rate, limit.burst))
            for limit, cells in self._cells.items()
        )
        return sorted(settings, key=lambda setting: setting.indices.start)

    def clone_sessions(self) -> dict[int, CloneSession]:
        return {
            constants.FIRST_CLONE_SESSION + port: CloneSession((Replica(port),))
            for port in self._collector_macs
        }

    def _add_collector(self, collector: Machine) -> None:
        port = self._port(collector)
        if port < _WIRE_PORTS and not collector.mac:
            raise PolicyError(
                f"{collector.where}: a collector behind {collector.interface} needs a 'mac', "
                "or its frames would reach the machine that they were meant for"
            )
        if self._collector_macs.setdefault(port, collector.mac) != collector.mac:
            raise PolicyError(f"{collector.where}: {collector.interface} has a collector already")

    def _port(self, machine: Machine) -> int:
        if machine.interface not in self._ports:
            hint = nearest(machine.interface, self._ports)
            raise PolicyError(f"{machine.where}: no -i gives '{machine.interface}'; {hint}")
        return self._ports.index(machine.interface)

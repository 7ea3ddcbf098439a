"""A card that `make deploy` has loaded: all that the driver and the keeper do with it."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from control_plane.agilio.design import Design
from control_plane.agilio.memory import CardMemory
from control_plane.agilio.ports import assign_ports
from control_plane.agilio.record import Record, design_path
from control_plane.agilio.rules import DEFAULT_NAME, RuleMaker, meaning, parse_number
from control_plane.agilio.sdk import not_understood
from control_plane.agilio.tables import CardTables, Edit
from control_plane.drivers.interface import Change, Count, DriverError, Operation, Rates
from p4src import constants
from p4src.p4info import Array, weir_schema
from targets.nfp import images, symbols
from targets.nfp.cards import find_card
from targets.nfp.placement import BANKS, PlacementError

ONLY_FOR_THE_HOST = ("rule_classes",)
"""The host puts the classes of all matches in its verdict, so the card's lookup adds nothing."""

TABLES_FAILURE = "the card's tables: "

_METER_UNIT = 1000
_UNLIMITED = Rates(10**11, 10**9, 10**11, 10**9)
_DRAIN_SECONDS = 0.5
"""Far longer than a packet takes to the host and back."""


@contextlib.contextmanager
def filling_tables() -> Iterator[None]:
    """Marks a failure, by which `make deploy` knows its step."""
    try:
        yield
    except DriverError as error:
        raise type(error)(f"{TABLES_FAILURE}{error}") from None


class Card:
    def __init__(self, record: Record, port_names: Sequence[str]) -> None:
        self.record, self.sdk = record, record.sdk
        self.ports = assign_ports(port_names, record.card_ports, len(record.host_ports))
        self.design = Design.read(design_path())
        self.memory = CardMemory(record.sdk, Path(record.exchange))
        self.tables = CardTables(record.sdk, Path(record.exchange))
        self._maker = RuleMaker(self.design, self.ports, lowest_wins=record.lowest_priority_wins)

    def edits(self, changes: Iterable[Change]) -> list[Edit]:
        return [
            Edit(
                self.design.table(each.entry.table),
                self._maker.rule(each.entry),
                each.operation != Operation.DELETE,
            )
            for each in changes
        ]

    def load_bank(self, generation: int, nic_tables: bytes, classifiers: bytes) -> None:
        control = self.memory.words(symbols.CONTROL_SYMBOL, BANKS * len(symbols.BANK_WORDS))
        edition = symbols.next_edition(control)
        try:
            placement = images.running_placement(
                find_card(self.record.card), self.memory.firmware()
            )
            writes = images.bank_writes(placement, generation, edition, nic_tables, classifiers)
        except PlacementError as error:
            raise DriverError(str(error)) from None
        self.memory.write(writes)

    def drain(self) -> None:
        time.sleep(_DRAIN_SECONDS)

    def set_meters(self, meter: str, indices: range, rates: Rates | None) -> None:
        """A card's meter has one rate. Red is what exceeds the peak, so that is the one."""
        rates = rates or _UNLIMITED
        rate, burst = rates.peak_rate / _METER_UNIT, rates.peak_burst / _METER_UNIT
        setting = f"{indices.start}:{len(indices)}={_decimal(rate)}:{_decimal(burst)}"
        self.sdk.run("rtecli", "meters", "set", "-m", self.design.meter_id(meter), "-c", setting)

    def counts(self, counter: Array) -> list[Count]:
        units = ("packets", "bytes") if counter.unit == "both" else (counter.unit,)
        columns = [
            self.numbers(
                counter.size, "counters", "get", "-c", self.design.counter(counter.name, it)
            )
            for it in units
        ]
        return [Count(**dict(zip(units, row, strict=True))) for row in zip(*columns, strict=True)]

    def numbers(self, count: int, *arguments: object) -> list[int]:
        answer = self.sdk.ask(*arguments)
        if (found := numbers_in(answer, count)) is None:
            raise not_understood(f"rtecli -j {arguments[0]} {arguments[1]}", answer)
        return found

    def stats(self) -> dict[str, Any]:
        """Since the firmware was loaded. Nothing on a card counts what `uncounted` names."""
        firmware = self.memory.firmware()
        end = max(
            firmware[f"{kind.lower()}_at"] // 4 + 2 * len(symbols.counter_names(kind))
            for kind in ("STAGES", "COUNTERS")
        )
        engine = self.memory.words(symbols.ENGINE_SYMBOL, end)
        stats: dict[str, Any] = symbols.decode_counters(firmware, engine)
        counters = weir_schema().counters
        for name, prefix in ("outcomes", "OUTCOME"), ("treatments", "TREATMENT"):
            names, counts = constants.names(prefix), self.counts(counters[name])
            stats[name] = {names[index]: count.packets for index, count in enumerate(counts)}
        uncounted = ["bytes", "host_bytes", "port_drops"]
        return {
            **stats,
            **dict.fromkeys(uncounted, 0),
            "uncounted": uncounted,
            "packets": sum(stats["outcomes"].values()),
            "host_packets": stats["stages"]["suspect"] + stats["nic"]["fetches"],
            "host_state": self._host_state(),
            "pools": {},
        }

    def _host_state(self) -> str:
        rule = self.tables.rules(self.design.table("host_state")).get(DEFAULT_NAME, {})
        up = {"condition": {"value": (constants.HOST_UP,)}}
        return "up" if meaning(rule.get("action", {})).get("data") == up else "down"


def numbers_in(answer: Any, count: int) -> list[int] | None:
    """The first list or object in a JSON answer that is `count` numbers and nothing else."""
    if not isinstance(answer, list | dict):
        return None
    members = list(answer.values()) if isinstance(answer, dict) else answer
    if len(members) == count:
        try:
            return [parse_number(str(each)) for each in members]
        except ValueError:
            pass
    return next(filter(None, (numbers_in(each, count) for each in members)), None)


def _decimal(number: float) -> str:
    return f"{number:.3f}".rstrip("0").removesuffix(".")

"""Table entries as the SDK's rules: the objects of a .p4cfg file, and of rtecli's -m and -a."""

import hashlib
import ipaddress
import re
from collections.abc import Sequence
from typing import Any

from control_plane.agilio.design import Design
from control_plane.agilio.ports import is_card_port, port_number
from control_plane.drivers.interface import DriverError, UnsupportedError
from control_plane.p4_entries import (
    Exact,
    Lpm,
    Match,
    Optional,
    TableEntry,
    Ternary,
    encode_entries,
    encode_key,
)
from p4src.p4info import MatchField, weir_tables

Rule = dict[str, Any]
"""`name` and `action`; and unless it is a default, `match` and perhaps `priority`."""

DEFAULT_NAME = "default"

_PORT_BITS = 9
_HIGHEST_PRIORITY = 2**31 - 1
_ADDRESS_TYPES = {32: ipaddress.IPv4Address, 128: ipaddress.IPv6Address}
_MAC = re.compile(r"(?:[0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}")


class RuleMaker:
    def __init__(self, design: Design, ports: Sequence[str], *, lowest_wins: bool) -> None:
        """`ports` are the card's names for ports 0, 1 and so on of the P4Runtime server."""
        self._design, self._ports, self._lowest_wins = design, ports, lowest_wins

    def rule(self, entry: TableEntry) -> Rule:
        """Raises EntryError for an entry that does not fit its table."""
        encode_entries([entry])
        table = weir_tables()[entry.table]
        action: dict[str, Any] = {"type": self._design.action(entry.table, entry.action)}
        if widths := table.actions[entry.action].parameter_widths:
            action["data"] = {
                name: {"value": self._number(name, width, entry.parameters[name])}
                for name, width in widths.items()
            }
        if entry.is_default:
            return {"name": DEFAULT_NAME, "action": action}

        # The name follows from the key, so the driver need not remember it.
        key = encode_key(entry, table) + entry.priority.to_bytes(4)
        match = {
            self._design.field(entry.table, it.name): self._match(it, entry.match.get(it.name))
            for it in table.fields
        }
        rule = {
            "name": f"r{hashlib.sha256(key).hexdigest()[:24]}",
            "match": match,
            "action": action,
        }
        if not table.has_priorities:
            return rule
        priority = _HIGHEST_PRIORITY - entry.priority if self._lowest_wins else entry.priority
        return {**rule, "priority": priority}

    def _match(self, field: MatchField, match: Match | None) -> dict[str, str]:
        if field.kind == "lpm":
            prefix = match if isinstance(match, Lpm) else Lpm(0, 0)
            return {
                "value": f"{_ADDRESS_TYPES.get(field.width, hex)(prefix.value)}/{prefix.length}"
            }
        if isinstance(match, Exact):
            return {"value": self._number(field.name, field.width, match.value)}
        if isinstance(match, Optional) or field.kind == "range":
            raise UnsupportedError(f"{field.name}: a card takes no match of kind {field.kind}")
        if not isinstance(match, Ternary):
            return {"value": "0x0", "mask": "0x0"}
        if _is_port(field.name, field.width):
            raise UnsupportedError(
                f"{field.name}: a card numbers its ports otherwise; match exactly"
            )
        return {"value": hex(match.value), "mask": hex(match.mask)}

    def _number(self, name: str, width: int, value: int) -> str:
        if not _is_port(name, width):
            return hex(value)
        if value >= len(self._ports):
            raise DriverError(f"{name} = {value}: the ports are 0 to {len(self._ports) - 1}")
        return self._ports[value]


def _is_port(name: str, width: int) -> bool:
    return width == _PORT_BITS and "port" in name


def meaning(part: Any, key: str = "") -> Any:
    """A rule's match or action, in a form that does not depend on how its values are spelled."""
    if isinstance(part, dict):
        return {name: meaning(value, name) for name, value in part.items() if value != {}}
    if key not in ("value", "mask"):
        return part
    try:
        return tuple(map(parse_number, str(part).split("/")))
    except ValueError:
        return part


def parse_number(text: str) -> int:
    if is_card_port(text):
        return port_number(text)
    if _MAC.fullmatch(text):
        return int(text.replace(":", ""), 16)
    return int(ipaddress.ip_address(text)) if "." in text or ":" in text else int(text, 0)

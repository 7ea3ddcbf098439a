"""The SDK's names for the parts of the P4 program, from the build's pif_design.json."""

import functools
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from control_plane.drivers.interface import DriverError, UnsupportedError
from p4src.p4info import built_program
from targets.nfp.program import read_json

_HINTS = {"honeypots": "; HONEYPOTS=1 builds it in"}


class Design:
    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts
        self._tables: dict[str, Any] = parts["tables_info"]
        self._known: dict[tuple[str, ...], str] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(json.loads(path.read_bytes())["vendor"])
        except (ValueError, KeyError, TypeError):
            raise DriverError(f"{path}: is not the pif_design.json of a build") from None

    @classmethod
    def expected(cls) -> Self:
        """The tables' likely names, for a dry run, which has no build."""
        tables = {
            f"{pipeline['name']}::{table['name']}": {
                "allowed_actions": [f"{pipeline['name']}::{name}" for name in table["actions"]],
                "matches": [
                    {"field": f"{key['target'][0]}.{key['target'][1].replace('.', '@')}"}
                    for key in table["key"]
                ],
            }
            for pipeline in read_json(built_program().bmv2_json)["pipelines"]
            for table in pipeline["tables"]
        }
        return cls({"tables_info": tables})

    def has_table(self, table: str) -> bool:
        return any(_last_word(name) == _last_word(table) for name in self._tables)

    def table(self, table: str) -> str:
        return self._find(("table", table), self._tables)

    def table_size(self, table: str) -> int:
        return int(self._tables[self.table(table)]["max_entries"])

    def action(self, table: str, action: str) -> str:
        actions = self._tables[self.table(table)]["allowed_actions"]
        return self._find((f"in table {table} the action", action), actions)

    def field(self, table: str, key: str) -> str:
        """The SDK names a key by the field that it reads, and lists keys in an order of its own."""
        header, member = _key_sources()[table, key]
        names = [each["field"] for each in self._tables[self.table(table)]["matches"]]
        if (plain := f"{header}.{member}") in names:
            return plain
        return self._find((f"in table {table} the key", member), names)

    def counter(self, counter: str, unit: str) -> str:
        """One that counts both packets and bytes is two counters."""
        names = self._parts["counters_info"]
        with_unit = any(_last_word(name) == f"{_last_word(counter)}_{unit}" for name in names)
        return self._find(("counter", f"{counter}_{unit}" if with_unit else counter), names)

    def meter_id(self, meter: str) -> int:
        meters = self._parts["meter_info"]
        return int(meters[self._find(("meter", meter), meters)]["id"])

    def register(self, register: str) -> str:
        return self._find(("register", register), self._parts["register_info"])

    def _find(self, wanted: tuple[str, str], names: Iterable[str]) -> str:
        kind, name = wanted
        if wanted not in self._known:
            found = [each for each in names if _last_word(each) == _last_word(name)]
            if len(found) > 1:
                found = [each for each in found if each.replace("::", ".").endswith(f".{name}")]
            if len(found) != 1:
                raise UnsupportedError(f"the firmware lacks {kind} {name}{_HINTS.get(name, '')}")
            self._known[wanted] = found[0]
        return self._known[wanted]


def _last_word(name: str) -> str:
    return re.split(r"::|[.@]", name)[-1]


@functools.cache
def _key_sources() -> dict[tuple[str, str], tuple[str, str]]:
    return {
        (table["name"], key["name"]): (key["target"][0], key["target"][1])
        for pipeline in read_json(built_program().bmv2_json)["pipelines"]
        for table in pipeline["tables"]
        for key in table["key"]
        if "name" in key
    }

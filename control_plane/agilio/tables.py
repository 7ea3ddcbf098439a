"""Writes the P4 tables with rtecli, and reads them back."""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from control_plane.agilio.memory import ReadBackError
from control_plane.agilio.rules import DEFAULT_NAME, Rule, meaning
from control_plane.agilio.sdk import Sdk, not_understood
from control_plane.drivers.interface import DriverError


class Edit(NamedTuple):
    table: str
    """The SDK's name for it."""
    rule: Rule
    is_wanted: bool = True


def rule_arguments(verb: str, table: str, rule: Rule) -> list[str]:
    arguments = ["rtecli", "tables", verb, "-t", table, "-r", rule["name"]]
    arguments += ["-m", json.dumps(rule["match"])] if "match" in rule else ["-d"]
    arguments += ["-a", json.dumps(rule["action"])]
    return arguments + (["-p", str(rule["priority"])] if "priority" in rule else [])


class CardTables:
    def __init__(self, sdk: Sdk, exchange: Path) -> None:
        self._sdk, self._exchange = sdk, exchange

    def replace_all(self, edits: Sequence[Edit]) -> None:
        """One call for any number of rules, but the tables are empty for a while."""
        edits = list({(each.table, each.rule["name"]): each for each in edits}.values())
        tables: dict[str, Any] = {}
        for table, rule, is_wanted in edits:
            if "match" not in rule:
                tables.setdefault(table, {})["default_rule"] = rule
            elif is_wanted:
                tables.setdefault(table, {}).setdefault("rules", []).append(rule)
        self._exchange.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=self._exchange, suffix=".p4cfg") as file:
            json.dump({"tables": tables}, file)
            file.flush()
            self._sdk.run("rtecli", "config-reload", "-c", file.name)
        self._read_back(edits)

    def change(self, edits: Sequence[Edit]) -> None:
        """One call for each rule, between packets. A failure takes back what came before it."""
        before = self._list_each(edits)
        undoing: list[list[str]] = []
        try:
            for table, rule, is_wanted in edits:
                old = before[table].get(rule["name"])
                if not is_wanted:
                    if old:
                        self._sdk.run(*rule_arguments("delete", table, old))
                        undoing.append(rule_arguments("add", table, old))
                elif not old and "match" in rule:
                    self._sdk.run(*rule_arguments("add", table, rule))
                    undoing.append(rule_arguments("delete", table, rule))
                elif not (old and _is_same(rule, old)):
                    self._sdk.run(*rule_arguments("edit", table, rule))
                    undoing += [rule_arguments("edit", table, old)] if old else []
            self._read_back(edits)
        except DriverError:
            for arguments in reversed(undoing):
                with contextlib.suppress(DriverError):
                    self._sdk.run(*arguments)
            raise

    def rules(self, table: str) -> dict[str, Rule]:
        """By name. The default has DEFAULT_NAME, whatever the card calls it."""
        answer = self._sdk.ask("tables", "list-rules", "-t", table)
        try:
            return {rule["name"]: rule for rule in map(_listed_rule, answer)}
        except (KeyError, TypeError, ValueError, AttributeError):
            raise not_understood("rtecli -j tables list-rules", answer) from None

    def _list_each(self, edits: Iterable[Edit]) -> dict[str, dict[str, Rule]]:
        return {table: self.rules(table) for table in dict.fromkeys(each.table for each in edits)}

    def _read_back(self, edits: Sequence[Edit]) -> None:
        now = self._list_each(edits)
        for table, rule, is_wanted in edits:
            found = now[table].get(rule["name"])
            if not (found and _is_same(rule, found) if is_wanted else found is None):
                raise ReadBackError(f"table {table} reads back {found}, after a write of {rule}")


def _listed_rule(listed: Mapping[str, Any]) -> Rule:
    """From the members of Thrift's TableEntry, two of which hold JSON."""

    def parsed(member: str) -> Any:
        return json.loads(listed[member]) if isinstance(listed[member], str) else listed[member]

    if listed.get("default_rule"):
        return {"name": DEFAULT_NAME, "action": parsed("actions")}
    rule = {"name": listed["rule_name"], "match": parsed("match"), "action": parsed("actions")}
    return {**rule, "priority": int(listed["priority"])} if listed.get("priority") else rule


def _is_same(written: Rule, listed: Rule) -> bool:
    return all(
        meaning(written.get(it)) == meaning(listed.get(it)) for it in ("match", "action")
    ) and (written.get("priority", 0) in (0, listed.get("priority")))

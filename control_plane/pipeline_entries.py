"""The P4 table entries that follow from the settings and the rules, rather than from a policy."""

from collections.abc import Iterator, Sequence

from control_plane.p4_entries import Exact, Lpm, TableEntry, encode_entries, encode_prefixes
from control_plane.settings import RunSettings
from dfa_compiler.bundle import CompiledRules, GroupRow
from p4src import constants
from p4src.p4info import weir_tables

GROUP_TABLES = tuple(
    f"{side}_groups_v{version}" for side in ("source", "destination") for version in (4, 6)
)

_FIRST_GENERATION = 0


def initial_entries(rules: CompiledRules, *, enforce: bool) -> bytes:
    """For a capture, which comes in at port 0."""
    encoded = encode_entries([settings_entry(enforce, _FIRST_GENERATION), *wire_entries(2)[:1]])
    for model, rows in _group_tables(rules, _FIRST_GENERATION):
        encoded += encode_prefixes(model, (row[1:] for row in rows))
    return encoded


def settings_entry(enforce: bool, generation: int) -> TableEntry:
    parameters = {"enforce": int(enforce), "generation": generation}
    return TableEntry("settings", {}, "configure", parameters, is_default=True)


def failure_entry(settings: RunSettings) -> TableEntry:
    bits = 0
    if settings.host_failure == "open":
        bits |= constants.OPEN_HOST_DOWN | constants.OPEN_HOST_OVERLOADED
    if settings.flow_table_full == "open":
        bits |= constants.OPEN_FLOW_TABLE_FULL
    return TableEntry("failure", {}, "set_failure", {"fails_open": bits}, is_default=True)


def wire_entries(port_count: int) -> list[TableEntry]:
    """The first two ports are the ends of the wire. The others are for the policy."""
    # A user's program may forward in a way of its own.
    if port_count < 2 or "forward" not in weir_tables():
        return []
    return [_forward(0, 1), _forward(1, 0)]


def group_entries(rules: CompiledRules, generation: int) -> Iterator[TableEntry]:
    for model, rows in _group_tables(rules, generation):
        for _, address, length, groups in rows:
            # P4Runtime leaves out a field that matches anything.
            match = {**model.match, "address": Lpm(address, length)} if length else model.match
            yield TableEntry(model.table, match, model.action, {"groups": groups})


def _forward(ingress: int, egress: int) -> TableEntry:
    return TableEntry("forward", {"ingress_port": Exact(ingress)}, "send", {"port": egress})


def _group_tables(
    rules: CompiledRules, generation: int
) -> Iterator[tuple[TableEntry, Sequence[GroupRow]]]:
    bank = {"bank": Exact(generation % 2)}
    for side, rows in ("source", rules.source_groups), ("destination", rules.destination_groups):
        for version in 4, 6:
            table, action = f"{side}_groups_v{version}", f"set_{side}_groups"
            model = TableEntry(table, bank, action, {"groups": 0})
            yield model, [row for row in rows if row[0] == version]

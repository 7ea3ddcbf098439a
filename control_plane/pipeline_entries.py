"""The P4 table entries that a run starts with."""

from collections.abc import Iterator

from control_plane.p4_entries import Exact, Lpm, TableEntry
from dfa_compiler.bundle import CompiledRules

_GENERATION = 0
_BANK = _GENERATION % 2
_CAPTURE_PORT = 0
_OUTPUT_PORT = 1


def initial_entries(rules: CompiledRules, *, enforce: bool) -> Iterator[TableEntry]:
    settings = {"enforce": int(enforce), "generation": _GENERATION}
    yield TableEntry("settings", {}, "configure", settings, is_default=True)
    yield TableEntry(
        "forward", {"ingress_port": Exact(_CAPTURE_PORT)}, "send", {"port": _OUTPUT_PORT}
    )
    for side, rows in ("source", rules.source_groups), ("destination", rules.destination_groups):
        for version, address, length, groups in rows:
            yield TableEntry(
                f"{side}_groups_v{version}",
                {"bank": Exact(_BANK), "address": Lpm(address, length)},
                f"set_{side}_groups",
                {"groups": groups},
            )

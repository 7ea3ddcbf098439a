"""The P4 table entries that a run starts with."""

from collections.abc import Sequence

from control_plane.p4_entries import Exact, TableEntry, encode_entries, encode_prefixes
from dfa_compiler.bundle import CompiledRules, GroupRow

_GENERATION = 0
_BANK = _GENERATION % 2
_CAPTURE_PORT = 0
_OUTPUT_PORT = 1


def initial_entries(rules: CompiledRules, *, enforce: bool) -> bytes:
    settings = {"enforce": int(enforce), "generation": _GENERATION}
    configure = TableEntry("settings", {}, "configure", settings, is_default=True)
    forward = TableEntry(
        "forward", {"ingress_port": Exact(_CAPTURE_PORT)}, "send", {"port": _OUTPUT_PORT}
    )
    encoded = encode_entries([configure, forward])
    for side, rows in ("source", rules.source_groups), ("destination", rules.destination_groups):
        for version in 4, 6:
            encoded += _group_entries(side, version, rows)
    return encoded


def _group_entries(side: str, version: int, rows: Sequence[GroupRow]) -> bytes:
    table, action = f"{side}_groups_v{version}", f"set_{side}_groups"
    model = TableEntry(table, {"bank": Exact(_BANK)}, action, {"groups": 0})
    return encode_prefixes(model, (row[1:] for row in rows if row[0] == version))

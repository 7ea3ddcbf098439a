"""The probes of a card that is loaded, and that no control plane has yet written to."""

import os
from collections.abc import Callable, Mapping

from control_plane.agilio.card import ONLY_FOR_THE_HOST, Card
from control_plane.agilio.rules import DEFAULT_NAME
from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import Exact, Lpm, Match, TableEntry, Ternary
from p4src.p4info import MatchField, Table, built_program, weir_schema, weir_tables
from targets.nfp import symbols
from targets.nfp.cards import FIRST_ISLAND, find_card
from targets.nfp.placement import BANKS
from targets.nfp.program import read_json
from targets.nfp.trial.report import require

BUILD_EVIDENCE = {
    "code-store": "The firmware linked",
    "local-memory": "The firmware compiled",
    "header-structs": "The plugin compiled",
    "dialect": "The plugin compiled",
    "memory-sizes": "The firmware linked, so its symbols fit",
    "sdk-share": "The firmware linked, so its symbols fit beside the SDK's",
}

_OPTIONAL_TABLES = ("honeypots",)


def start(card: Card) -> str:
    count = BANKS * len(symbols.BANK_WORDS) + len(symbols.SETTING_WORDS) + symbols.SECRET_WORDS
    words = card.memory.words(symbols.CONTROL_SYMBOL, count)
    require(not any(words), f"{symbols.CONTROL_SYMBOL} starts as {words}")
    return f"The plugin started, and {symbols.CONTROL_SYMBOL} was all zeros"


def island_copies(card: Card) -> str:
    islands = range(FIRST_ISLAND, FIRST_ISLAND + find_card(card.record.card).islands)
    listing = card.memory.listing()
    for name in "_weir_cls_rows", "_weir_ctm_rows":
        found = {each for each in listing if each.endswith(name)}
        require(found == {f"i{it}.{name}" for it in islands}, f"The copies are {sorted(found)}")
    return "Each island has its copies"


def symbol_tools(card: Card) -> str:
    size = card.memory.firmware()["bank_bytes"]
    data, offset = os.urandom(40) + bytes(64), 20
    card.memory.write(symbols.Write(symbols.TABLES_SYMBOL, at + offset, data) for at in (0, size))
    whole = card.memory.read(symbols.TABLES_SYMBOL, offset + len(data))
    require(whole[offset:] == data, "The words are not at the offset that they were written to")
    listed = card.memory.listing()[symbols.TABLES_SYMBOL].size
    require(listed == BANKS * size, f"{symbols.TABLES_SYMBOL} is listed with {listed:,} bytes")
    return "Words in the middle of both banks read back"


def design_names(card: Card) -> str:
    for table in _tables(card):
        for action in table.actions.keys() - {"NoAction"}:
            card.design.action(table.name, action)
        for field in table.fields:
            card.design.field(table.name, field.name)
    for meter in weir_schema().meters:
        card.design.meter_id(meter)
    for counter in weir_schema().counters.values():
        card.design.counter(counter.name, "packets")
    return "Every table, action, key, counter and meter was found"


def rtecli_answers(card: Card) -> str:
    listed = card.tables.rules(card.design.table("settings"))
    require(DEFAULT_NAME in listed, f"The table `settings` is listed without a default: {listed}")
    for counter in weir_schema().counters.values():
        if counter.table is None:
            card.counts(counter)
    return f"Rules and counters were understood. The ports are {', '.join(card.record.card_ports)}"


def tables(card: Card) -> str:
    entries = [_sample(table) for table in _tables(card)]
    card.tables.change(card.edits(Change(Operation.MODIFY, entry) for entry in entries))
    card.tables.change(card.edits(Change(Operation.DELETE, it) for it in entries if it.match))
    promised = {
        table["preamble"]["name"]: int(table["size"])
        for table in read_json(built_program().p4info)["tables"]
    }
    for name in (entry.table for entry in entries if entry.match):
        size = card.design.table_size(name)
        require(size >= promised[name], f"The table `{name}` holds only {size:,} entries")
    return f"An entry was written to each of {len(entries)} tables, and read back"


def config_reload(card: Card) -> str:
    table = weir_tables()["block_source_v4"]
    card.tables.replace_all(card.edits([Change(Operation.INSERT, _sample(table))]))
    card.tables.replace_all([])
    left = card.tables.rules(card.design.table(table.name)).keys() - {DEFAULT_NAME}
    require(not left, "A rule outlived it")
    require(card.memory.firmware()["format"], f"It cleared {symbols.FIRMWARE_SYMBOL}")
    return "It added a rule, and then removed it"


def _tables(card: Card) -> list[Table]:
    return [
        table
        for name, table in weir_tables().items()
        if name not in ONLY_FOR_THE_HOST
        and not table.is_const
        and (name not in _OPTIONAL_TABLES or card.design.has_table(name))
    ]


def _sample(table: Table) -> TableEntry:
    def match(field: MatchField) -> Match:
        top = 1 << field.width - 1
        samples: dict[str, Match] = {"lpm": Lpm(top, 1), "ternary": Ternary(top, top | 1)}
        return samples.get(field.kind, Exact(1))

    action = next(each for name, each in table.actions.items() if name != "NoAction")
    return TableEntry(
        table.name,
        {field.name: match(field) for field in table.fields},
        action.name,
        dict.fromkeys(action.parameter_widths, 1),
        priority=int(table.has_priorities),
        is_default=not table.fields,
    )


# `start` comes before anything is written.
PROBES: Mapping[str, Callable[[Card], str]] = {
    "start": start,
    "build-flags": lambda _: "The firmware was built, and loaded",
    "island-copies": island_copies,
    "symbol-tools": symbol_tools,
    "design-names": design_names,
    "rtecli-answers": rtecli_answers,
    "tables": tables,
    "config-reload": config_reload,
}

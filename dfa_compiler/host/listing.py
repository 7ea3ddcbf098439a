"""Reads back from a host database by which literals it finds a rule."""

from collections.abc import Iterator
from typing import NamedTuple

from dfa_compiler.host import layout
from dfa_compiler.image import Byte, read_columns, read_section
from dfa_compiler.protocols import Buffer


class Listing(NamedTuple):
    buffer: Buffer | None
    """None for the raw payload."""
    text: bytes
    nocase: bool


def listings(database: bytes, rule_number: int) -> Iterator[Listing]:
    def columns(kind: type, *fields: str) -> list[tuple[int, ...]]:
        return list(read_columns(layout.LAYOUT, database, kind, *fields))

    texts = read_section(layout.LAYOUT, database, Byte)
    owners = [rule for rule, _ in columns(layout.RuleRef, "rule", "services")]
    literals = columns(layout.Literal, "text", "rules", "nocase")
    buffers = [Buffer(buffer) for buffer, _ in columns(layout.Source, "buffer", "repeats")]
    watched = {scanner: source for source, scanner in columns(layout.Watch, "source", "scanner")}
    for scanner, (first, count) in enumerate(columns(layout.Scanner, "literals")):
        for start, size, first_ref, refs, nocase in literals[first : first + count]:
            if rule_number in owners[first_ref : first_ref + refs]:
                buffer = buffers[watched[scanner]] if scanner in watched else None
                yield Listing(buffer, bytes(texts[start : start + size]), bool(nocase))

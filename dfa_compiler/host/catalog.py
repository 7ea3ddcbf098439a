"""Reads back from a host database what a policy may select its rules by."""

import functools
from dataclasses import dataclass

from dfa_compiler.host import layout
from dfa_compiler.image import Byte, read_columns, read_section
from dfa_compiler.model import Action


@dataclass(frozen=True, slots=True)
class RuleSummary:
    gid: int
    sid: int
    action: Action
    classtype: str
    priority: int
    no_alert: bool
    metadata: tuple[tuple[str, str], ...]


def read_catalog(database: bytes | memoryview) -> list[RuleSummary]:
    """In the order of evaluation."""
    characters = read_section(layout.LAYOUT, database, Byte)
    columns = functools.partial(read_columns, layout.LAYOUT, database)

    @functools.cache
    def text(first: int, count: int) -> str:
        return str(characters[first : first + count], "utf-8")

    pairs = [
        (text(key, key_size), text(value, value_size))
        for key, key_size, value, value_size in columns(layout.Metadata, "key", "value")
    ]
    signatures = columns(
        layout.Signature, "gid", "sid", "action", "classtype", "priority", "no_alert", "metadata"
    )
    return [
        RuleSummary(
            gid,
            sid,
            Action(action),
            text(name, size),
            priority,
            bool(no_alert),
            tuple(pairs[first : first + count]),
        )
        for gid, sid, action, name, size, priority, no_alert, first, count in signatures
    ]

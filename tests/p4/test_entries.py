"""The encoder's refusals and its shortcut. test_tables.py covers what it accepts."""

import re

import pytest

from control_plane.p4_entries import (
    EntryError,
    Exact,
    Lpm,
    TableEntry,
    Ternary,
    encode_entries,
    encode_prefixes,
)

PORT = {"ingress_port": Exact(0)}


def block(match):
    return TableEntry("block_source_v4", {"address": match}, "block", {})


BAD = {
    "no table 'forwards' (known: settings, ": TableEntry("forwards", PORT, "discard", {}),
    "table forward: no action 'deny' (known: send, discard)": TableEntry(
        "forward", PORT, "deny", {}
    ),
    "no match field 'port'": TableEntry("forward", {"port": Exact(0)}, "discard", {}),
    "no parameter 'port' (known: none)": TableEntry("forward", PORT, "discard", {"port": 1}),
    "send needs the parameter 'port'": TableEntry("forward", PORT, "send", {}),
    "port = 0x200 does not fit in bit<9>": TableEntry("forward", PORT, "send", {"port": 512}),
    "port = -0x1 does not fit": TableEntry("forward", PORT, "send", {"port": -1}),
    "ingress_port needs a match of kind exact": TableEntry("forward", {}, "discard", {}),
    "address needs a match of kind lpm": block(Exact(1)),
    "address has no prefix of length 33": block(Lpm(0, 33)),
    "address = 0x1 has bits outside its mask": block(Lpm(1, 24)),
    "address = 0x100000000 does not fit": block(Lpm(2**32, 32)),
    "the mask of protocol": TableEntry("select", {"protocol": Ternary(0, 256)}, "bypass", {}),
    "only a ternary entry has a priority": TableEntry("forward", PORT, "discard", {}, 1),
    "priority -1 is not": TableEntry("select", {}, "bypass", {}, -1),
    "a default action takes no match": TableEntry("forward", PORT, "discard", {}, is_default=True),
    "has only a default action": TableEntry("settings", {}, "configure", {}),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_entry_is_explained(message):
    with pytest.raises(EntryError, match=re.escape(message)):
        encode_entries([BAD[message]])


@pytest.mark.parametrize(("version", "width"), [(4, 32), (6, 128)])
def test_prefixes_in_bulk_are_encoded_like_single_ones(version, width):
    def entry(address, length, groups):
        match = {"bank": Exact(1), "address": Lpm(address, length)}
        return TableEntry(
            f"source_groups_v{version}", match, "set_source_groups", {"groups": groups}
        )

    rows = [(0, 0, 1), (5 << width - 3, 3, 2**31), (2**width - 2, width, 0x1234)]
    assert encode_prefixes(entry(0, 0, 0), rows) == encode_entries(entry(*row) for row in rows)

"""The runtime's lookups against plain models, and its loading of entries."""

import ipaddress
import random
import struct

import pytest

from control_plane.p4_entries import Exact, Lpm, TableEntry, Ternary, encode_entries
from p4src.compile import WEIR
from tests.p4.harness import LoadError, compiled
from tests.p4.nic import IN_PORT, OUT_PORT, C, configure, forward, mapped, udp_frame

SIZES = {table["preamble"]["name"]: int(table["size"]) for table in compiled(WEIR)[1]["tables"]}
ADDRESS = {32: ipaddress.IPv4Address, 128: ipaddress.IPv6Address}
VERSION = {32: "v4", 128: "v6"}


def groups_entry(width, bank, value, length, groups):
    match = {"bank": Exact(bank), "address": Lpm(value, length)}
    table = f"source_groups_{VERSION[width]}"
    return TableEntry(table, match, "set_source_groups", {"groups": groups})


def frame_from(width, source):
    return udp_frame(ADDRESS[width](source), ADDRESS[width](1))


def keep_top(value, length, width):
    return value >> (width - length) << (width - length)


@pytest.mark.parametrize("width", [32, 128])
@pytest.mark.parametrize("count", [3, 40, 600])
def test_longest_prefix(nic, width, count):
    rng = random.Random(count)
    top = 2**width - 1
    # Prefixes near a few addresses nest, touch, and reach both ends of the address space.
    centres = [0, top, *(rng.getrandbits(width) for _ in range(3))]
    model, entries, probes = {}, [], {0, top}
    for groups in range(1, count + 1):
        bank, length = rng.randrange(2), rng.randint(0, width)
        near = rng.choice(centres) ^ rng.getrandbits(rng.randint(0, width))
        first = keep_top(near, length, width)
        last = first | top >> length
        model[bank, first, length] = groups
        entries.append(groups_entry(width, bank, first, length, groups))
        probes |= {max(first - 1, 0), first, last, min(last + 1, top)}
    nic.load(*entries[: count // 2])
    nic.load(*entries[count // 2 :])

    for bank in (0, 1):
        nic.load(configure(generation=bank))
        for address in probes:
            keys = ((bank, keep_top(address, n, width), n) for n in range(width, -1, -1))
            expected = next((model[key] for key in keys if key in model), 0)
            assert nic.send(frame_from(width, address)).request.source_groups == expected


@pytest.mark.parametrize("count", [5, 50, 400])
def test_ternary_priorities(nic, count):
    rng = random.Random(count)
    widths = {"source": 128, "destination": 128, "source_port": 16, "destination_port": 16}
    values = {name: [rng.getrandbits(width) for _ in range(4)] for name, width in widths.items()}
    masks = {name: [0, 2**width - 1, rng.getrandbits(width)] for name, width in widths.items()}
    scopes = {"bypass": None, "scan_packets": C.SCOPE_PACKETS, "scan_streams": C.SCOPE_STREAMS}

    entries = []
    for priority in rng.sample(range(count), count):
        match = {"protocol": rng.choice([Ternary(0, 0), Ternary(17, 0xFF), Ternary(6, 0xFF)])}
        for name in widths:
            mask = rng.choice(masks[name])
            match[name] = Ternary(rng.choice(values[name]) & mask, mask)
        entries.append(TableEntry("select", match, rng.choice(list(scopes)), {}, priority))
    nic.load(*entries)

    entries.sort(key=lambda entry: -entry.priority)
    for _ in range(500):
        key = {name: rng.choice(values[name]) for name in widths}
        flipped = rng.choice(list(widths))
        key[flipped] ^= rng.randrange(2) << rng.randrange(widths[flipped])
        key["protocol"] = C.PROTOCOL_UDP
        hits = (
            entry.action
            for entry in entries
            if all(key[name] & match.mask == match.value for name, match in entry.match.items())
        )
        addresses = (ADDRESS[128](key[name]) for name in ("source", "destination"))
        run = nic.send(udp_frame(*addresses, (key["source_port"], key["destination_port"])))
        assert (run.request and run.request.scope) == scopes[next(hits, "scan_streams")]


def spread(number, width):
    """A distinct address for each number."""
    return number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**width


def groups_table(width):
    def entry(n):
        return groups_entry(width, 0, spread(n, width), width, n + 1)

    def holds(nic, n):
        return nic.send(frame_from(width, spread(n, width))).request.source_groups == n + 1

    return f"source_groups_{VERSION[width]}", entry, holds


def block_table(width):
    name = f"block_source_{VERSION[width]}"
    return (
        name,
        lambda n: TableEntry(name, {"address": Lpm(spread(n, width), width)}, "block", {}),
        lambda nic, n: nic.send(frame_from(width, spread(n, width))).port is None,
    )


FULL_TABLES = [
    groups_table(32),
    groups_table(128),
    block_table(32),
    block_table(128),
    (
        "policy",
        lambda n: TableEntry("policy", {"match_id": Ternary(n, 2**32 - 1)}, "deny", {}, n),
        lambda nic, n: nic.send(udp_frame(), match_id=n).port is None,
    ),
    (
        "select",
        lambda n: TableEntry("select", {"source": Ternary(mapped(n), 2**128 - 1)}, "bypass", {}),
        lambda nic, n: nic.send(frame_from(32, n)).request is None,
    ),
    ("forward", lambda n: forward(2 * n % 511, 7), lambda nic, n: nic.send(b"", 2 * n % 511).port),
]


@pytest.mark.parametrize(("table", "entry", "holds"), FULL_TABLES, ids=[t[0] for t in FULL_TABLES])
def test_a_table_holds_its_size_and_no_more(nic, table, entry, holds):
    size = SIZES[table]
    nic.load(*map(entry, range(size)))
    nic.load(entry(0))
    with pytest.raises(LoadError, match=f"table {table}: more entries than its size allows"):
        nic.load(entry(size))
    assert all(holds(nic, n) for n in [*range(0, size, size // 200), size - 1])
    assert not holds(nic, size)


def raw_entry(like, body, priority=0, is_default=0):
    """An entry with the table and action of `like`, which the encoder would have refused."""
    return encode_entries([like])[:8] + struct.pack(">2I", priority, is_default) + body


SEND = forward(IN_PORT, 2)
BLOCK = TableEntry("block_source_v4", {}, "block", {})
BAD_ENTRIES = {
    "unknown table": bytes(16),
    "table forward: an entry has an unknown action": encode_entries([SEND])[:4]
    + bytes(12)
    + bytes.fromhex("0000 01ff"),
    "table forward: a value is too wide": raw_entry(SEND, bytes.fromhex("0000 01ff 0200")),
    "an exact match has a mask": raw_entry(SEND, bytes.fromhex("0000 01fe 0001")),
    "only a ternary entry": raw_entry(SEND, bytes.fromhex("0000 01ff 0001"), priority=1),
    "an LPM mask is no prefix": raw_entry(BLOCK, bytes.fromhex("00000000 ff00ff00")),
    "bits outside its mask": raw_entry(BLOCK, bytes.fromhex("00000001 ff000000")),
    "its default action is const": raw_entry(BLOCK, b"", is_default=1),
    "it has no keys": raw_entry(configure(), bytes(2)),
}


@pytest.mark.parametrize("error", BAD_ENTRIES)
def test_a_bad_entry_fails_the_whole_load(nic, error):
    with pytest.raises(LoadError, match=error):
        nic.load_encoded(encode_entries([SEND, configure(enforce=0)]) + BAD_ENTRIES[error])
    run = nic.send(udp_frame())
    assert (run.port, run.request.enforce) == (OUT_PORT, 1)


def test_entries_cut_short(nic):
    encoded = encode_entries([groups_entry(128, 1, 0, 0, 1)])
    nic.load_encoded(b"")
    for length in range(1, len(encoded)):
        with pytest.raises(LoadError, match="cut short"):
            nic.load_encoded(encoded[:length])


def test_a_counter_has_no_cells_past_its_end(nic):
    assert nic.counter("outcomes", C.OUTCOME_COUNT) == 0

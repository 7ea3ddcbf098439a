"""Turns compiled rules and classifiers into writes to a card's symbols."""

import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dfa_compiler.bundle import Buffer
from dfa_compiler.classifiers import compile_classifiers
from dfa_compiler.classifiers.layout import LAYOUT as CLASSIFIER_LAYOUT
from dfa_compiler.image import ByteOrder, Half, Layout, field_types, read_columns, record_size
from dfa_compiler.nic.layout import LAYOUT as NIC_LAYOUT
from dfa_compiler.nic.layout import LITERAL_BYTES, Group, Lexicon, Transport
from dfa_compiler.nic.rarity import bits_of_each
from targets.nfp import symbols
from targets.nfp.cards import FIRST_ISLAND, Card, Region
from targets.nfp.placement import BANKS, ROW_BYTES, Placement, PlacementError, describe_size
from targets.nfp.symbols import Write


def running_placement(card: Card, firmware: Mapping[str, int]) -> Placement:
    """What a card's firmware was built for, from its decoded symbol, as far as a load needs it."""
    if not firmware["format"]:
        raise PlacementError("the plugin has not finished starting")
    if firmware["format"] != symbols.firmware_format():
        raise PlacementError("the firmware is from another release of Weir; build it again")
    if firmware["clock_mhz"] != card.clock_mhz:
        raise PlacementError(f"the firmware was built for another card than the {card.product}")
    sizes = ("buckets", "blocks", "bank_bytes", "cls_rows", "ctm_rows", "imem_rows", "host_vfs")
    return Placement(
        card,
        features=("classifiers",) * firmware["with_classifiers"],
        mac_command=False,
        honeypots=False,
        **{name: firmware[name] for name in sizes},
    )


def settings_write(
    *, midstream: bool, trust_checksums: bool, send_everything: bool, order: ByteOrder = ">"
) -> Write:
    """Goes once, before the first bank: it draws the hash's secret, and another would lose the
    flows."""
    values = {
        "midstream": midstream,
        "trust_checksums": trust_checksums,
        "send_everything": send_everything,
    }
    data = _pack(order, *(values[name] for name in symbols.SETTING_WORDS))
    data += os.urandom(4 * symbols.SECRET_WORDS)
    return Write(symbols.CONTROL_SYMBOL, BANKS * 4 * len(symbols.BANK_WORDS), data)


def bank_writes(
    placement: Placement,
    generation: int,
    edition: int,
    nic_tables: Buffer,
    classifiers: Buffer = b"",
    order: ByteOrder = ">",
) -> list[Write]:
    """Fills the generation's bank, which no packet may be using. The writes go in this order.

    Both images are little-endian, as in a bundle. No earlier load may have had this `edition`.
    """
    bank = generation % BANKS
    if has_classifiers(classifiers) and "classifiers" not in placement.features:
        raise PlacementError("the policy has classifiers, and the firmware was built without them")
    tables = bytearray(nic_tables)
    hot_at, rows = _put_hottest_first(tables)
    image = in_byte_order(NIC_LAYOUT, tables, order)
    image += bytes(-len(image) % ROW_BYTES)
    classifiers_at = len(image)
    image += in_byte_order(CLASSIFIER_LAYOUT, classifiers or compile_classifiers({}), order)
    if (excess := len(image) - placement.bank_bytes) > 0:
        raise PlacementError(
            f"the tables take {describe_size(len(image))}, which is {describe_size(excess)} over "
            f"the firmware's banks of {describe_size(placement.bank_bytes)}"
        )

    def control(name: str, value: int) -> Write:
        word = bank * len(symbols.BANK_WORDS) + symbols.BANK_WORDS.index(name)
        return Write(symbols.CONTROL_SYMBOL, 4 * word, _pack(order, value))

    return [
        Write(symbols.TABLES_SYMBOL, bank * placement.bank_bytes, image),
        *_row_writes(placement, bank, image[hot_at : hot_at + rows * ROW_BYTES]),
        control("hot_at", hot_at),
        control("classifiers_at", classifiers_at),
        control("edition", edition),
    ]


def has_classifiers(classifiers: Buffer) -> bool:
    return bool(classifiers) and _sections(CLASSIFIER_LAYOUT, classifiers)[Half][1] > 0


def in_byte_order(layout: Layout, image: Buffer | bytearray, order: ByteOrder) -> bytes:
    """Converts a little-endian image, in which all but the halves are words."""
    padded = bytes(image) + bytes(-len(image) % 4)
    start, count = _sections(layout, padded)[Half]
    converted = bytearray(np.frombuffer(padded, "<u4").astype(f"{order}u4").tobytes())
    size = 2 * (count + count % 2)
    halves = np.frombuffer(padded, "<u2", size // 2, start)
    converted[start : start + size] = halves.astype(f"{order}u2").tobytes()
    return bytes(converted)


def _pack(order: ByteOrder, *words: int) -> bytes:
    return struct.pack(f"{order}{len(words)}I", *words)


def _sections(layout: Layout, image: Buffer | bytearray) -> dict[type, tuple[int, int]]:
    """The offset and count of each. The card takes an image on trust, so its frame is checked."""
    count = len(layout.sections)
    if len(image) < 8 + 8 * count or image[:8] != _pack("<", layout.signature, count):
        raise PlacementError(f"the {layout.name} tables were made by another build")
    places = dict(
        zip(layout.sections, struct.iter_unpack("<II", image[8 : 8 + 8 * count]), strict=True)
    )
    if any(at + n * record_size(kind) > len(image) for kind, (at, n) in places.items()):
        raise PlacementError(f"the {layout.name} tables are cut short")
    return places


def _put_hottest_first(tables: bytearray) -> tuple[int, int]:
    """Renumbers the TCP automaton's states in place. Returns its rows' offset and count."""
    places = _sections(NIC_LAYOUT, tables)
    assert list(field_types(Group))[:2] == ["transitions", "first_accepting"]
    first, count, first_accepting = struct.unpack_from(
        "<3I", tables, places[Group][0] + Transport.TCP * record_size(Group)
    )
    offset = places[Half][0] + 2 * first
    rows = np.frombuffer(tables, "<u2", count, offset).reshape(-1, 256)

    # The start and what a profile has ranked stay first, and the accepting states last.
    lexicons = read_columns(NIC_LAYOUT, bytes(tables), Lexicon, "transitions", "ranked_states")
    ranked = next(states for start, _, states in lexicons if start == first)
    order = np.arange(len(rows))
    heat = _heat(rows)[ranked:first_accepting]
    order[ranked:first_accepting] = ranked + np.argsort(-heat, kind="stable")
    rows[:] = np.argsort(order).astype(np.uint16)[rows[order]]
    return offset, len(rows)


def _heat(rows: NDArray[np.uint16]) -> NDArray[np.float64]:
    """How often each state is expected, if half of all payloads are text and half are random."""
    text = np.array([2 ** -bits_of_each(bytes([byte]))[0] for byte in range(256)])
    heat = np.zeros(len(rows))
    for chances in text / text.sum(), np.full(256, 1 / 256):
        share = np.ones(1)
        for _ in range(LITERAL_BYTES):
            # Leaving out what is all but never reached makes this some ten times faster.
            live = np.flatnonzero(share > 1e-8)
            onward = np.outer(share[live], chances).ravel()
            share = np.bincount(rows[live].ravel(), onward, len(rows)).astype(np.float64)
        heat += share
    return heat


def _row_writes(placement: Placement, bank: int, rows: bytes) -> Iterator[Write]:
    for region, count in placement.rows().items():
        size = count * ROW_BYTES
        write = Write(f"_weir_{region}_rows", bank * size, rows[:size])
        rows = rows[size:]
        if not write.data:
            return
        if region is Region.IMEM:
            yield write
        else:
            for island in range(FIRST_ISLAND, FIRST_ISLAND + placement.card.islands):
                yield replace(write, symbol=f"i{island}.{write.symbol}")

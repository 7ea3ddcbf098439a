import re
import struct
from dataclasses import replace

import numpy as np
import pytest

from dfa_compiler.bundle import Bundle
from dfa_compiler.classifiers import Classifier, compile_classifiers
from dfa_compiler.classifiers.layout import LAYOUT as CLASSIFIER_LAYOUT
from dfa_compiler.model import CompileError
from dfa_compiler.nic import build_nic_tables
from dfa_compiler.nic.layout import LAYOUT, MOST_STATES, Transport
from targets.nfp import images, sources, symbols
from targets.nfp.cards import CARDS, GIB, MIB, Region, find_card
from targets.nfp.placement import ROW_BYTES, Parameters, PlacementError, describe_size, place
from tests.nfp.traffic import RULES
from tests.support.rule_sets import all_et_open_compiled, parse_all

CX = CARDS["lithium"]
CLASSIFIERS = {0: [Classifier("get", 9, r"\r\nGET\r\n")]}


@pytest.fixture(scope="module")
def tables():
    return build_nic_tables(parse_all(RULES)).image


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_the_defaults_fit_and_hold_any_automata(card):
    placement = place(card)
    assert all(0 < placement.used(region) <= card.capacity(region) for region in Region)
    assert placement.bank_bytes > len(Transport) * MOST_STATES * ROW_BYTES
    assert 0 < placement.cls_rows < placement.ctm_rows < placement.imem_rows


def test_et_open_fits_a_cx_in_two_banks(shared, tmp_path_factory):
    bundle, _ = all_et_open_compiled(shared, tmp_path_factory.getbasetemp())
    image, placement = Bundle(bundle).compiled().nic_tables, place(CX)
    first, second = (images.bank_writes(placement, n, n + 1, image)[0] for n in range(2))
    assert len(image) <= len(first.data) <= second.offset
    assert second.offset + len(second.data) <= 2 * placement.bank_bytes


@pytest.mark.parametrize(
    ("region", "field", "unit"),
    [
        (Region.CLS, "cls_rows", 2 * ROW_BYTES),
        (Region.CTM, "ctm_rows", 2 * ROW_BYTES),
        (Region.IMEM, "imem_rows", 2 * ROW_BYTES),
        (Region.EMEM, "bank_bytes", 2),
    ],
)
def test_a_refusal_says_by_how_much(region, field, unit):
    usual = place(CX)
    free = CX.capacity(region) - usual.used(region)
    most = getattr(usual, field) + free // 1024 * 1024 // unit
    place(CX, Parameters(**{field: most}))
    excess = describe_size(4096 - free % 1024)
    with pytest.raises(PlacementError, match=f"2x10G: {region.name} is {excess} over its"):
        place(CX, Parameters(**{field: most + 4096 // unit}))


def test_flows_and_the_store_are_parameters():
    placement = place(CX, Parameters(flows=100_000, store_bytes=GIB))
    assert {"WEIR_BUCKETS=8192u", "WEIR_BLOCKS=1048577u"} < set(placement.c_defines())
    with pytest.raises(PlacementError, match=r"EMEM is [\d,.]+ MiB over .* flows 2,160"):
        place(CX, Parameters(flows=2_000_000))


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        (Parameters(flows=0), "flows must be at least 1"),
        (Parameters(flows=10**8), "the most is 15,728,640"),
        (Parameters(host_vfs=3), "power of two"),
        (Parameters(host_vfs=128), "up to 64"),
        (Parameters(features=("regex",)), "no feature 'regex'"),
        (Parameters(store_bytes=2 * GIB), "stream store: 288.0 MiB over the 2 GiB of one symbol"),
    ],
)
def test_bad_parameters(parameters, complaint):
    with pytest.raises(CompileError, match=complaint):
        place(CARDS["starfighter1"], parameters)


def test_an_unknown_card():
    with pytest.raises(CompileError, match=r"no card 'neon', only hydrogen \(Agilio CX"):
        find_card("neon")


def test_the_build_has_no_flow_cache_and_one_source(tmp_path):
    placement = place(CX, Parameters(host_vfs=4, features=("filter",)))
    command = " ".join(sources.build_arguments(placement, tmp_path))
    for part in "--disable-component flowcache", "--nfp4c_D HOST_VFS=4", "-D WEIR_WITH_LANES=0":
        assert part in command
    assert re.findall(r" -c (\S+) -", command) == [str(sources.write_firmware_sources(tmp_path))]
    assert str(sources.STAND_IN_SDK) not in command


def test_conversion_gives_the_compilers_big_endian_images(tables):
    big_endian = build_nic_tables(parse_all(RULES), ">").image
    assert images.in_byte_order(LAYOUT, tables, ">") == big_endian
    converted = images.in_byte_order(CLASSIFIER_LAYOUT, compile_classifiers(CLASSIFIERS), ">")
    assert converted == compile_classifiers(CLASSIFIERS, ">")


def test_every_island_gets_the_hottest_rows_and_the_edition_goes_last(small, tables):
    image, *copies, hot_at, _, edition = images.bank_writes(small, 3, 7, tables)
    rows = image.data[int.from_bytes(hot_at.data) :]
    expected = {("_weir_imem_rows", 8 * ROW_BYTES, rows[5 * ROW_BYTES : 13 * ROW_BYTES])}
    for island in range(32, 37):
        expected.add((f"i{island}._weir_cls_rows", 2 * ROW_BYTES, rows[: 2 * ROW_BYTES]))
        expected.add(
            (f"i{island}._weir_ctm_rows", 3 * ROW_BYTES, rows[2 * ROW_BYTES : 5 * ROW_BYTES])
        )
    assert {(write.symbol, write.offset, write.data) for write in copies} == expected
    assert image.offset == small.bank_bytes

    control = bytes(edition.offset) + edition.data + bytes(64)
    assert symbols.next_edition(symbols.words_of(control)) == 8


def test_common_letters_get_the_nearest_rows(small, tmp_path):
    rule = 'alert tcp any any -> any any (content:"{}"; sid:{};)\n'.format
    (tmp_path / "r").write_text(rule("|02|qzxjkvw", 1) + rule("eqzxjkvw", 2))
    image = build_nic_tables(parse_all(tmp_path / "r")).image
    start_row = np.frombuffer(images.bank_writes(small, 0, 1, image)[1].data, ">u2", 256)
    assert (start_row[ord("e")], start_row[ord("E")], start_row[2]) == (1, 1, 2)


def test_tables_that_a_firmware_cannot_take(small, tables):
    with pytest.raises(PlacementError, match=r"is [\d.]+ KiB over the firmware's banks of 1.0 KiB"):
        images.bank_writes(replace(small, bank_bytes=1024), 0, 1, tables)
    with pytest.raises(PlacementError, match="cut short"):
        images.bank_writes(small, 0, 1, tables[:-2])
    with pytest.raises(PlacementError, match="another build"):
        images.bank_writes(small, 0, 1, bytes(MIB))
    plain = replace(small, features=())
    assert images.bank_writes(plain, 0, 1, tables, compile_classifiers({}))
    with pytest.raises(PlacementError, match="built without them"):
        images.bank_writes(plain, 0, 1, tables, compile_classifiers(CLASSIFIERS))


def test_the_text_that_nfp_mem_reads():
    write = symbols.Write("_x", 0, struct.pack(">10H", *range(1, 11)))
    assert write.as_text() == "0x00010002 0x00030004 0x00050006 0x00070008\n0x0009000a\n"

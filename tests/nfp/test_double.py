"""The double catches a plugin that breaks the card's limits."""

import struct
import subprocess
from pathlib import Path

import pytest

from p4src.compile import WEIR
from targets.nfp import images
from targets.nfp.program import EXTERN_HEADERS, fields, read_json
from targets.nfp.rehearsal import Options, build_double, card_command, encode_writes
from targets.nfp.symbols import Write

FIELDS = [(it, name) for it in EXTERN_HEADERS for name, _ in fields(read_json(WEIR.bmv2_json), it)]
FRAME = bytes(number % 251 + 1 for number in range(1000))
NEXT_POLICY, NEXT_FAULT = 0, 2


@pytest.fixture(scope="module")
def rogue(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rogue")
    (folder / "rogue.c").write_text(f'#include "{Path(__file__).with_name("rogue.inc")}"\n')
    return build_double(small, folder, unit=folder / "rogue.c")


def packet(**request):
    values = (request.get(name, 0) if it == "request" else 0 for it, name in FIELDS)
    return struct.pack(f">{len(FIELDS) + 6}I", 2, 1, 0, 0, 0, *values, len(FRAME)) + FRAME


def run(card, commands, folder):
    command = card_command(card, Options(), folder / "report.json")
    return subprocess.run(command, input=commands, capture_output=True, timeout=600)


def result_of(done):
    assert done.returncode == 0, done.stderr
    values = zip(FIELDS, struct.unpack_from(f">{len(FIELDS)}I", done.stdout), strict=True)
    return {name: value for (it, name), value in values if it == "result"}


def test_the_split_junk_and_garbage(rogue, tmp_path):
    result = result_of(run(rogue, packet(), tmp_path))
    assert result["match_id"] == int.from_bytes(FRAME[887:889])
    assert result["classes"] >> 24 != FRAME[0], "a read arrived before it was waited for"
    assert result["flow_match_id"] >> 24 == FRAME[0]
    assert result["flow_match_id"] & 0xFFFFFF not in (0, int.from_bytes(FRAME[1:4]))
    assert result["flow_classes"], "metadata started as zero"


# In the order of rogue.inc's cases.
COMPLAINTS = [
    "33 bytes, where 1 to 32 may go (sheet 195)",
    "6 bytes, where 1 to 32 words may go",
    "132 bytes, where 1 to 32 words may go",
    "past the end of packet_front (sheet 89, 174)",
    "outside the symbols and the thread's own frame",
    "outside the symbols and the thread's own frame",
    "never waited for",
    "a signal that will never come",
    "the wrong call for _weir_cls_rows",
    "a CLS read takes",
    "takes up to 16 bytes",
    "a sleep of 1048576 cycles",
]


@pytest.mark.parametrize(("case", "complaint"), list(enumerate(COMPLAINTS, start=1)))
def test_a_broken_limit(case, complaint, rogue, tmp_path):
    done = run(rogue, packet(protocol=case), tmp_path)
    assert done.returncode == 1
    assert complaint in done.stderr.decode()


@pytest.mark.parametrize(
    ("write", "complaint"),
    [
        (Write("_weir_cls_rows", 0, bytes(4)), "no symbol"),
        (Write("i37._weir_cls_rows", 0, bytes(4)), "no symbol"),
        (Write("i32._weir_cls_rows", 2048, bytes(4)), "too small"),
        (Write("_weir_tables", 2, bytes(4)), "whole words"),
    ],
)
def test_a_bad_write(write, complaint, rogue, tmp_path):
    assert complaint in run(rogue, encode_writes([write]), tmp_path).stderr.decode()


@pytest.mark.parametrize(("enforce", "expected"), [(0, NEXT_POLICY), (1, NEXT_FAULT)])
def test_the_plugin_vouches_for_nothing_before_a_load(enforce, expected, double, tmp_path):
    settings = images.settings_write(midstream=True, trust_checksums=True, send_everything=True)
    result = result_of(run(double(), encode_writes([settings]) + packet(enforce=enforce), tmp_path))
    assert result.pop("next") == expected
    assert not any(result.values())

"""The check of the SDK's P4 rejects what it should, and the card's form of the program is whole."""

import copy
import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from p4src.compile import WEIR
from targets.nfp import check_p4
from targets.nfp.program import header_type, read_json, with_garbage

DEFINES = ["TARGET_NFP", "HOST_VFS=4", "MAC_COMMAND"]
PROGRAM = read_json(WEIR.bmv2_json)


def faults_in(text):
    return list(check_p4.source_faults(f"control C(inout standard_metadata_t sm) {{\n{text}\n}}"))


def test_only_the_cards_form_of_the_program_passes():
    assert not list(check_p4.source_faults(check_p4.preprocess(WEIR.source, DEFINES)))
    assert not list(check_p4.program_faults(PROGRAM))
    assert len(list(check_p4.source_faults(check_p4.preprocess(WEIR.source, [])))) >= 2


@pytest.mark.parametrize(
    ("refused", "allowed", "line"),
    [
        ("mark_to_drop(sm);", "mark_to_drop();", 97),
        ("clone_preserving_field_list(CloneType.I2E, 1, 0);", "clone(CloneType.I2E, 1);", 98),
        ("counter<bit<8>>(4, CounterType.bytes) c;", "counter(4, CounterType.bytes) c;", 100),
        ("meter<bit<8>>(4, MeterType.bytes) m;", "direct_meter<bit<2>>(MeterType.bytes) m;", 101),
        ("x = V1MODEL_METER_COLOR_RED;", "x = 2;", 101),
        ("register<bit<8>, bit<4>>(4) r;", "register<bit<8>>(4) r;", 102),
        ('log_msg("x");', '@name("log_msg(") action a() {}', 104),
        ("key = { x : optional; }", "key = { x : ternary; }", 105),
        ("sm.mcast_grp = 1;", "sm.clone_spec = 1;", 107),
        ("extern void scan(in bit<8> x);", "extern void scan();", 111),
        ("extern bit<8> scan();", "extern void scan( );", 111),
        ("packet.advance(8);", "packet.extract(h);", 120),
        ("x = packet.lookahead<ipv4_t>();", "x = packet.lookahead<bit<16>>();", 121),
        ("x = h.isValid();", "if (x) { } else if (y && !h.isValid()) { }", 124),
        ("key = { h.isValid() : exact; }", "verify_checksum(h.isValid(), d, s, a);", 124),
        ("apply { NoAction(); }", "default_action = NoAction();", 125),
        ("@atomic { x = 1; }", "{ x = 1; }", 126),
        ("send(port = 1);", "if (port == 1) { send(a >= b); }", 131),
        ("x = {a = 1, b = 2};", "x = {1, 2};", 131),
        ("enum bit<8> kind { a }", "enum kind { a }", 131),
        ("; type bit<9> port_t;", "; typedef bit<9> port_t;", 131),
        ("; bit<8> twice(in bit<8> x) { }", "; action twice(bit<8> x) { }", 131),
        ("switch (x) { }", "switch (t.apply().action_run) { }", 131),
    ],
)
def test_syntax(refused, allowed, line):
    assert any(f"sheet {line}" in fault for fault in faults_in(refused))
    assert not faults_in(allowed)


def test_a_result_may_be_read_but_not_assigned():
    assert "for the extern's result" in faults_in("hdr.result.next = 0; scan();")[0]
    assert not faults_in("scan(); if (hdr.result.next == 0) { x = hdr.result.flow; }")


@pytest.mark.parametrize(
    ("instance", "widths", "complaint"),
    [("request", [16, 32], "crosses a word"), ("host", [32] * 35, "longer than the 136 bytes")],
)
def test_headers(instance, widths, complaint):
    program = copy.deepcopy(PROGRAM)
    header_type(program, instance)["fields"] = [["field", width, False] for width in widths]
    assert complaint in next(check_p4.program_faults(program))


def test_action_data():
    action = {"name": "wide", "runtime_data": [{"bitwidth": 128}] * 6}
    assert "24 words of data" in next(check_p4.program_faults(PROGRAM | {"actions": [action]}))


def test_the_doubles_program_starts_from_garbage():
    spoiled = set(
        re.findall(r'\["(\w+)", "\w+"\]\}, \{[^}]*"0xa5', json.dumps(with_garbage(PROGRAM)))
    )
    assert spoiled >= {"scalars", "request", "host", "result"}


def compiled_for_the_card(folder, defines, edit=lambda text: text):
    """Today's p4c, with its v1model bent to the SDK's ports and drop."""
    if not (p4c := shutil.which("p4c-bm2-ss")):
        pytest.skip("p4c-bm2-ss is not installed")
    text = edit(check_p4.preprocess(WEIR.source, defines))
    # These would clash with the names or widths in today's standard metadata.
    for name in "ingress_port", "egress_spec", "egress_port", "clone_spec":
        text = text.replace(f"standard.{name}", f"meta.{name}")
        text = text.replace(
            "struct metadata_t {",
            f"struct metadata_t {{ bit<{check_p4.STANDARD_METADATA[name]}> {name};",
        )
    text = re.sub(r"\bin metadata_t meta(?=,\s*inout standard)", "inout metadata_t meta", text)
    text = text.replace("mark_to_drop()", "mark_to_drop(standard)")
    source = Path(folder, "card.p4")
    source.write_text(f"#include <core.p4>\n#include <v1model.p4>\n{text}")
    command = [p4c, "--emit-externs", "-o", folder / "card.json", source]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "card.json").read_text())


def uses_of_the_externs_fields(program):
    """How often each is read by a branch, a key or an action, or is assigned."""
    parts = json.dumps([program["pipelines"], program["actions"]])
    return Counter(re.findall(r'\["((?:request|host|result)", "\w+)"\]', parts))


def test_every_branch_on_the_externs_results_survives_compilation(tmp_path):
    usual = uses_of_the_externs_fields(PROGRAM)
    assert usual['result", "next'] >= 2
    with_everything = compiled_for_the_card(tmp_path, [*DEFINES, "HONEYPOTS"])
    assert not usual - uses_of_the_externs_fields(with_everything)


def test_p4c_does_delete_such_a_branch_and_the_usual_form_fits_local_memory(tmp_path):
    def assign_first(text):
        return text.replace("hdr.result.setValid();", "hdr.result.setValid(); hdr.result.next = 0;")

    program = compiled_for_the_card(tmp_path, DEFINES, assign_first)
    assert check_p4.parsed_words(program) <= check_p4.LOCAL_WORDS - check_p4.PLUGIN_LOCAL_WORDS
    trapped = uses_of_the_externs_fields(program)
    assert trapped['result", "next'] < uses_of_the_externs_fields(PROGRAM)['result", "next']

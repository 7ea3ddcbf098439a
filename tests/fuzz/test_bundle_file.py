"""Whatever a bundle with a sound checksum holds, it can be used or is refused as damaged."""

import json
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.compilation import describe_load
from control_plane.pipeline_entries import initial_entries
from dfa_compiler.bundle import Bundle, Recipe, compile_rules, encode_bundle
from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules import load_rules
from tests.support.mutation import mutations, seeded

SOURCE = SourceFile(
    "a.rules",
    b'drop tcp [10.0.0.0/8,::1] any -> 1.2.3.4 any (msg:"m"; content:"a"; metadata:b c; sid:1;)',
)
COMPILED = compile_rules(load_rules([SOURCE], {}).rules, 1)
HEAD, MANIFEST, *PARTS, _ = encode_bundle(Recipe([SOURCE], {"HOME_NET": "any"}), COMPILED)
SECTIONS = {
    **{name: part for (name, _), part in zip(json.loads(MANIFEST)["sections"], PARTS, strict=True)},
    "profile": b'{"bytes": 1000, "counts": {"6162": 7, "00": 1}}',
}
JSON_VALUES = st.sampled_from([None, True, -1, 5, 129, 1.5, 2**64, 2**128, "", "4", [], [[]], {}])


def manifest_for(sections):
    sizes = [[name, len(data)] for name, data in sections.items()]
    return json.dumps({**json.loads(MANIFEST), "sections": sizes})


@st.composite
def other_value(draw, value):
    """The same JSON, but for one value somewhere in it."""
    if not value or not isinstance(value, list | dict) or draw(st.integers(0, 9)) == 0:
        return draw(JSON_VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[key] = draw(other_value(value[key]))
    return changed


def damaged_json(text):
    return mutations([text]) | other_value(json.loads(text)).map(json.dumps)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bundle") / "a.bundle"


def use(path, sections, manifest=None):
    """Returns whether it was accepted."""
    text = (manifest_for(sections) if manifest is None else manifest).encode()
    body = HEAD[:-4] + struct.pack("<I", len(text)) + text + b"".join(sections.values())
    path.unlink(missing_ok=True)
    path.write_bytes(body + struct.pack("<I", zlib.crc32(body)) + HEAD[:8])
    try:
        bundle = Bundle(path)
        bundle.sources()
        bundle.profile()
        rules = bundle.compiled()
        assert describe_load(rules).isprintable()
        assert initial_entries(rules, enforce=True)
        rules.catalog()
    except CompileError as error:
        assert "damaged" in str(error)
        return False
    return True


def test_the_sample_is_accepted(path):
    assert use(path, SECTIONS)


@pytest.mark.parametrize("row", [[], [4, 2**32, 8, 1], [4, 0, 33, 1], [6, 0, 0, -1], [4, "", 0, 1]])
def test_a_group_that_fits_no_table_is_refused(path, row):
    assert not use(path, {**SECTIONS, "groups": json.dumps([[row], []]).encode()})


def test_counts_must_be_numbers(path):
    assert not use(path, SECTIONS, manifest_for(SECTIONS).replace('"total": 1', '"total": []'))


def test_a_database_that_is_cut_short_is_refused(path):
    assert not use(path, {**SECTIONS, "host_database": b"\0"})


@seeded(100)
@given(damaged_json(manifest_for(SECTIONS)))
def test_a_damaged_manifest(path, text):
    use(path, SECTIONS, text)


@pytest.mark.parametrize("name", ["groups", "profile"])
@seeded(100)
@given(st.data())
def test_a_damaged_section_of_json(path, name, data):
    use(path, {**SECTIONS, name: data.draw(damaged_json(SECTIONS[name].decode())).encode()})


@pytest.mark.parametrize("name", ["sources", "host_database"])
@seeded(100)
@given(st.data())
def test_a_damaged_section_of_bytes(path, name, data):
    section = bytearray(SECTIONS[name])
    # Most of a small database is empty indexes.
    at = data.draw(st.sampled_from([at for at, byte in enumerate(section) if byte]))
    section[at] = data.draw(st.integers(0, 255))
    use(path, {**SECTIONS, name: section[: data.draw(st.sampled_from([None, None, at]))]})

"""The list of assumptions, and the manual's copy of it, say what the code does."""

import re

import pytest

from targets.nfp import check_c
from targets.nfp.assumptions import as_table, read_assumptions
from targets.nfp.sources import PLUGIN, STAND_IN_SDK
from targets.nfp.symbols import ROOT

MANUAL = (ROOT / "docs/agilio.md").read_text()


@pytest.mark.parametrize("assumption", read_assumptions(), ids=lambda it: it.name)
def test_its_file_holds_it(assumption):
    text = (ROOT / assumption.file).read_text()
    assert assumption.marks
    assert [mark for mark in assumption.marks if mark not in text] == []
    assert assumption.stage in ("build", "load", "traffic")
    assert assumption.probe


def test_the_manual_has_the_list_and_the_warning():
    assert f"\n\n{as_table()}" in MANUAL, "paste in `python -m targets.nfp.assumptions`"
    assert "has not been compiled by the SDK or run on a card" in " ".join(MANUAL.split())


def test_the_plugin_uses_only_what_is_confirmed_or_listed(shared):
    known = set(re.findall(r"\w+", (shared / "agilio-sdk.md").read_text()))
    known |= {mark for assumption in read_assumptions() for mark in assumption.marks}
    code = "".join(re.sub(r"(?s)/\*.*?\*/", "", path.read_text()) for path in PLUGIN.iterdir())
    theirs = r"\b(?:__|mem_|cls_|me_|pkt_|p_|pif_|PIF_)\w+"
    used = set(re.findall(theirs, code)) & check_c.sdk_names()
    assert len(used) > 25
    assert used - known == {"pif_plugin_weir_inspect"}


def test_each_citation_is_a_line_of_the_fact_sheet(shared):
    lines = (shared / "agilio-sdk.md").read_text().splitlines()
    paths = [*STAND_IN_SDK.rglob("*.h"), *(ROOT / "targets/nfp/double").iterdir()]
    cited = {int(n) for path in paths for n in re.findall(r"[Ss]heet (\d+)", path.read_text())}
    assert len(cited) > 15
    assert all(lines[number - 1].strip() for number in cited)
    for number, fact in {89: "888 bytes", 124: "start at zero", 195: "1-32 B", 203: "2^20"}.items():
        assert number in cited and fact in lines[number - 1]

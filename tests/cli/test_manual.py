"""Keeps the manual's links and examples working."""

import re
from pathlib import Path

import pytest

from control_plane.config_file import read_config
from tests.policy.support import parsed

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/*.md"))


def blocks(page, language):
    found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text())
    assert found
    return found


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("command", ["compile", "run"])
def test_every_flag_is_described(weir, command):
    page = (ROOT / "docs/command.md").read_text().replace("--no-", "--")
    flags = re.findall(r"--(?:no-)?([a-z][\w-]+)", weir(command, "--help", check=True).stdout)
    assert {flag for flag in flags if f"--{flag}" not in page} == {"help"}


def test_the_policies_load():
    for text in blocks("policy.md", "yaml"):
        assert parsed(text, {"emerging-Block-IPs.txt": b"192.0.2.1"}).warnings == []


def test_the_config_files_load():
    for text in *blocks("command.md", "yaml"), (ROOT / "examples/weir.yaml").read_text():
        Path("weir.yaml").write_text(text)
        assert read_config(Path("weir.yaml"))["ips"]


def test_the_rules_load(weir):
    Path("page.rules").write_text(blocks("rules.md", "")[0])
    assert weir("compile", "-S", "page.rules", "-o", "bundle", check=True).stderr == ""

"""Reading policy files and block lists."""

import ipaddress
import re
import subprocess
import sys

import pytest

from control_plane.policy.model import PolicyError
from tests.policy.support import compiled, parsed

DENY = "policy:\n  - match: {sid: 1}\n    action: "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\npolcy: []", "1: unknown name 'polcy'; the nearest is 'policy'"),
        (DENY + "drop", "3: unknown action 'drop'; the nearest is 'deny'"),
        (DENY + "denny", "3: unknown action 'denny'; the nearest is 'deny'"),
        ("policy:\n  - match: {sid: 1}\n    acton: deny", "3: unknown name 'acton'; the nearest"),
        ("policy:\n  - match: {sid: 1}", "2: 'action' is missing"),
        ("policy:\n  - match:\n    action: deny", "2: 'match' is empty"),
        ("policy:\n  - match: {sid: 9-1}\n    action: deny", "2: '9-1' is not a sid"),
        (DENY + "deny\n    port: []", "4: 'port' is empty"),
        (DENY + "deny\n    dscp: 1", "4: 'deny' takes no 'dscp'"),
        (DENY + "mark", "3: 'mark' needs 'dscp'"),
        (DENY + "mark\n    dscp: 64", "4: 'dscp' must be from 0 to 63"),
        (DENY + "mark\n    dscp: 1\n    lasts: until-next", "5: only a classifier's match"),
        (DENY + "rate-limit\n    rate: 5", "4: '5' is not a number with one of the units"),
        (DENY + "report\n    collector: x", "4: unknown collector 'x'; none is defined"),
        ("collectors:\n  x: {interface: wach}", "2: no -i gives 'wach'; the nearest is 'watch'"),
        ("collectors:\n  x: {interface: b}", "2: a collector behind b needs a 'mac'"),
        ("block:\n  addresses:\n    - 10.0.0.1\n    - 10.0.0", "4: '10.0.0' is not an IP address"),
        ("block:\n  files: gone.txt", "2: gone.txt: No such file"),
        ("policy: []\npolicy: []", "2: 'policy' is given twice"),
        ("policy: deny", "1: 'policy' takes a list"),
        ("- 1", "1: 'the file' takes lines of the form"),
        ('classifiers:\n  x: "\\d"', "2: not valid YAML: found unknown escape character 'd'; put"),
        ("a: 1\nb: \x01", "2: not valid YAML"),
        ("a: 1\nb: \x00", "2: not valid YAML: it has NUL bytes"),
        ("classifiers:\n  get: \u2018GET\u2019", "2: curly quotes must be replaced"),
        ("classifiers:\n  get: GET\xa0/", "2: no-break spaces must be replaced"),
        (DENY + "deny\n\tport: 1", "4: not valid YAML: a tab indents this line, and spaces"),
        (DENY + "deny\n    Action: deny", "4: 'action' is given twice"),
        ("policy: &loop [*loop]", " is nested too deeply"),
    ],
)
def test_an_error_names_its_line(text, message):
    with pytest.raises(PolicyError) as caught:
        compiled(text)
    assert str(caught.value).startswith(f"p.yaml:{message}")


def test_a_refused_pattern_names_its_line():
    with pytest.raises(PolicyError, match=r"^p\.yaml:3: classifier 'bad'"):
        compiled("classifiers:\n  good: a\n  bad: (a").classifier_image()


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "policy:\nblock:\n  files:\nselect:\n"])
def test_an_empty_policy(text):
    assert [entry.table for entry, _ in compiled(text).entries] == ["class_settings"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_encodings_and_line_ends(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    text = "# Zoë's\nclassifiers:\n  menu: café  # why\nblock:\n  files: list.txt \n"
    listing = "# é\n\n 192.0.2.9/24 # why\n2001:db8::/32 ; SBL1\n::ffff:10.0.0.1"
    policy = parsed(saved(text), {"list.txt": saved(listing)})
    assert policy.classifiers["menu"].text == "café"
    assert list(map(str, policy.blocked)) == ["192.0.2.0/24", "2001:db8::/32", "10.0.0.1/32"]


TIDY = """\
classifiers:
  Port: 'A\tb'
rule-sets:
  Only: {except: [{rule-action: drop}], classifiers: Port}
select:
  - scan: packets
    rule-set: Only
policy:
  - match:
      metadata: {Sid: Deny}
    action: deny
"""


@pytest.mark.parametrize(
    "text",
    [
        TIDY.replace("  ", "\t"),
        TIDY.replace("- ", "-\t").replace("  ", "\t"),
        TIDY.replace(": ", ":\t").replace("\n", "\t# why\n") + "\t\n",
        re.sub(r"\b[a-z][a-z-]+", lambda word: word[0].upper(), TIDY),
        TIDY.replace("\n", " # 1\u20132\n").encode("cp1252"),
    ],
    ids=range(5),
)
def test_tabs_and_capitals(text):
    policy = parsed(text)
    assert policy == parsed(TIDY)
    assert policy.classifiers["Port"].text == "A\tb"
    assert policy.statements[0].selector.metadata == {"Sid": ["Deny"]}


def test_a_block_list_that_a_download_left_empty():
    policy = compiled("block: {files: list.txt}", files={"list.txt": b""})
    assert policy.warnings == ["p.yaml:1: list.txt holds no address"]


def test_a_bad_line_in_a_block_list():
    with pytest.raises(PolicyError, match=r"^list\.txt:2: '<html>' is not an IP address"):
        parsed("block: {files: list.txt}", {"list.txt": b"10.0.0.1\n<html>\n"})


def test_nothing_is_a_number_in_base_60():
    policy = parsed("honeypots: {x: {address: 1:0:0:0:0:0:0:1, mac: 12:00:00:00:00:59}}")
    honeypot = policy.honeypots["x"]
    assert (str(honeypot.addresses[0]), honeypot.mac) == ("1::1", 0x120000000059)


def test_ets_block_list_as_published(shared):
    data = (shared / "data/rules/blocklist/emerging-Block-IPs.txt").read_bytes()
    listed = {
        ipaddress.ip_network(line) for line in data.decode().split("\n") if line[:1].isdigit()
    }
    policy = compiled("block: {files: et.txt}", files={"et.txt": data})
    prefixes = [e.match["address"] for e, _ in policy.entries if e.table == "block_source_v4"]
    assert len(prefixes) == len(listed) > 1000
    assert {ipaddress.ip_network((each.value, each.length)) for each in prefixes} == listed


def test_the_command_starts_without_the_schema_checker():
    code = "import sys, control_plane.cli, control_plane.run_command; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "jsonschema" not in modules

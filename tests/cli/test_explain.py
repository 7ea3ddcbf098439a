import os
from pathlib import Path

import pytest

from dfa_compiler.explanation import Explainer
from dfa_compiler.model import SourceFile
from dfa_compiler.rules import load_rules
from tests.cli.samples import assert_one_line_error


def test_a_rule_of_a_bundle(weir):
    weir("compile", "-S", "test.rules", "-o", "bundle", check=True)
    title, nic, host = weir("explain", "1:1", "-S", "bundle", check=True).stdout.split("\n\n")
    assert title == "1:1:0  drop  Attack"
    assert nic.startswith('NIC   Scans for "attack"')
    assert host.startswith('Host  Finds the rule by "attack" in the payload.')


@pytest.mark.parametrize(
    ("options", "on_nic", "on_host"),
    [
        ('content:"|ff|"; offset:3; depth:1;', 'Looks for "|FF|" at offset 3', 'content "|FF|"'),
        ('pcre:"/a.b/";', "Cannot scan for it", "pcre /a.b/"),
        ("dsize:9; flowbits:isset,a;", "set the flowbit a", "Fields: payload_size"),
        ('content:"Zq7#kX9@"; content:"Wj3&";', "Waits to have seen", 'content "Wj3&"'),
        ('http.uri; content:"/x|3b 00|y";', "Knows http flows", '"/x|3B 00|y" in http_uri'),
        ('file.data; content:!"end";', "host's parser", "more bytes could undo a match"),
    ],
)
def test_each_kind_of_split(options, on_nic, on_host):
    text = f"alert tcp any any -> any any ({options} sid:1;)"
    explainer = Explainer(load_rules([SourceFile("a.rules", text.encode())], {}).rules)
    assert on_nic in "\n".join(explainer.on_nic(0))
    assert on_host in "\n".join(explainer.on_host(0))


def test_a_rule_that_is_not_loaded(weir, workspace):
    Path("more.rules").write_text("alert tcp any any -> any any (geoip:a; sid:3;)")
    assert_one_line_error(weir("explain", 3, "-S", "."), "more.rules:1", "geoip")
    assert_one_line_error(weir("explain", 4, "-S", "."), "sid 4 is not among")
    alone = os.environ | {"WEIR_RUN_DIR": str(workspace / "run")}
    assert_one_line_error(weir("explain", 1, env=alone), "name the rules with -S")

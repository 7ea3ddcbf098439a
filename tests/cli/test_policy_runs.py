"""--policy on a capture, `weir policy check`, and what needs a running instance."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from scapy.all import IP, UDP, Ether

from tests.cli.samples import assert_one_line_error
from tests.support.pcap import write_pcap

POLICY = """\
classifiers:
  card: {pattern: '\\d{4}-\\d{4}', log: true}
policy:
  - {match: {classtype: trojan-activity}, action: deny}
  - {match: {classifier: card}, action: deny}
"""


@pytest.fixture(autouse=True)
def files(workspace):
    Path("policy.yaml").write_text(POLICY)
    Path("test.rules").write_text(
        'alert udp any any -> any any (content:"trojan"; classtype:trojan-activity; sid:1;)\n'
    )
    head = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02") / IP(
        src="10.0.0.1", dst="10.0.0.2"
    )
    payloads = b"plain", b"a trojan", b"1234-5678"
    packets = [head / UDP(sport=1000 + n, dport=9) / each for n, each in enumerate(payloads)]
    write_pcap(workspace / "test.pcap", map(bytes, packets))


@pytest.mark.parametrize("from_bundle", [False, True])
def test_a_policy_on_a_capture(weir, run, stats, from_bundle):
    if from_bundle:
        weir("compile", "-S", "test.rules", "-o", "b", check=True)
    run("--ips", "--policy", "policy.yaml", rules="b" if from_bundle else "test.rules", check=True)
    assert (stats()["outcomes"]["permitted"], stats()["outcomes"]["denied"]) == (1, 2)
    rule, classifier = map(json.loads, Path("logs/eve.json").read_text().splitlines())
    assert (rule["alert"]["signature_id"], rule["verdict"]["action"]) == (1, "drop")
    assert (classifier["alert"]["signature"], classifier["verdict"]["action"]) == ("card", "drop")
    assert (classifier["pcap_cnt"], classifier["src_ip"], classifier["src_port"]) == (
        3,
        "10.0.0.1",
        1002,
    )


def test_every_logged_classifier_of_a_packet_is_logged(run):
    def logged(count):
        lines = [f"  c{n}: {{pattern: '1234|x{n}y', log: true}}" for n in range(count)]
        names = [f"c{n}" for n in reversed(range(count))]
        lines += [f"rule-sets: {{odd: {{rules: none, classifiers: [{', '.join(names)}]}}}}"]
        lines += ["select: [{protocol: udp, rule-set: odd}]"]
        Path("policy.yaml").write_text("\n".join(["classifiers:", *lines]))
        done = run("--policy", "policy.yaml", check=True)
        records = map(json.loads, Path("logs/eve.json").read_text().splitlines())
        return set(names) - {each["alert"]["signature"] for each in records}, done.stderr

    assert logged(40) == (set(), "")
    missing, warnings = logged(41)
    assert missing == {"c8"}
    assert "'c8' may go unlogged" in warnings


def test_check(weir):
    assert "is valid" in weir("policy", "check", "policy.yaml", check=True).stdout
    Path("typo.yaml").write_text(POLICY.replace("trojan-activity", "trojan-activty"))
    done = weir("policy", "check", "typo.yaml", "-S", "test.rules", check=True)
    assert "typo.yaml:4" in done.stderr
    assert "'trojan-activity'" in done.stderr
    Path("typo.yaml").write_text(POLICY.replace("policy:", "polcy:"))
    assert_one_line_error(weir("policy", "check", "typo.yaml"), "typo.yaml:3", status=2)


@pytest.mark.parametrize(
    "command", ["status", "flows", "tables", "reload", "policy apply policy.yaml"]
)
def test_a_command_without_an_instance(weir, workspace, command):
    environment = {**os.environ, "WEIR_RUN_DIR": str(workspace / "run")}
    assert_one_line_error(weir(*command.split(), env=environment), "is running")


def test_a_plain_run_imports_nothing_of_the_control_plane_or_the_compiler(weir, weir_command):
    weir("compile", "-S", "test.rules", "-o", "b", check=True)
    command = [
        sys.executable,
        "-X",
        "importtime",
        weir_command,
        "run",
        "-Sb",
        "-rtest.pcap",
        "-llogs",
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in lines}
    assert "control_plane" in imported
    assert not imported & {
        "grpc",
        "finsy",
        "google",
        "jsonschema",
        "numpy",
        "yaml",
        "prometheus_client",
    }

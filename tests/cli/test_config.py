from pathlib import Path

import pytest

from control_plane.arguments import parse_arguments
from control_plane.config_file import read_config
from control_plane.errors import UsageError
from control_plane.settings import RunSettings, merge_settings
from tests.cli.samples import assert_one_line_error

EVERYTHING = """\
rules: [a.rules, /b]
read: in.pcap
write: out.pcap
log-dir: logs
ips: true
midstream: yes
checksums: none
prefilter: false
workers: 1
vars:
  HOME_NET: [10.0.0.0/8, "!10.1.0.0/16"]
  FTP_PORTS: 20:21
"""


def settings_from(text, flags=""):
    Path("etc").mkdir(exist_ok=True)
    Path("etc/weir.yaml").write_text(text, encoding="latin-1")
    given = parse_arguments(["run", *flags.split()])
    del given["command"]
    return merge_settings(read_config(Path("etc/weir.yaml")), given)


def test_every_setting_with_paths_from_the_files_folder():
    assert settings_from(EVERYTHING) == RunSettings(
        rules=[Path("etc/a.rules"), Path("/b")],
        read=Path("etc/in.pcap"),
        write=Path("etc/out.pcap"),
        log_dir=Path("etc/logs"),
        vars={"HOME_NET": "[10.0.0.0/8,!10.1.0.0/16]", "FTP_PORTS": "20:21"},
        ips=True,
        midstream=True,
        checksums="none",
        prefilter=False,
    )


def test_flags_win():
    flags = "-S r -r c -w w -l l --no-ips --no-midstream -k all --prefilter --var HOME_NET=any"
    variables = {"HOME_NET": "any", "FTP_PORTS": "20:21"}
    expected = RunSettings([Path("r")], Path("c"), Path("l"), Path("w"), variables)
    assert settings_from(EVERYTHING, flags) == expected


def test_live_settings_and_a_trial_on_a_capture():
    text = (
        "rules: r\nlog-dir: l\nports: [a, b]\nworkers: 2\npolicy: p.yaml\nhost-failure: open\n"
        "flow-table-full: open\np4runtime: localhost:9559\nmetrics: 9100\ntls-ca: ca.pem\n"
    )
    live = settings_from(text)
    assert (live.ports, live.workers, live.metrics) == (["a", "b"], 2, "9100")
    assert (live.policy, live.tls_ca) == (Path("etc/p.yaml"), Path("etc/ca.pem"))
    assert live.host_failure == live.flow_table_full == "open"
    trial = settings_from(text, "-r c")
    assert (trial.ports, trial.read, trial.policy) == ((), Path("c"), live.policy)


def test_tabs_and_capitals():
    settings = settings_from("Checksums:\tNone\t# offload\nVARS:\n\tWeb: 80", "-S r -r c -l l")
    assert (settings.checksums, settings.vars) == ("none", {"Web": "80"})


def test_an_empty_file_sets_nothing():
    assert not settings_from("# ips: true\n", "-S r -r c -l l").ips


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ips: true\nlogdir: x", ":2: unknown setting 'logdir'; the nearest is 'log-dir'"),
        ("ips: true\nips: false", ":2: 'ips' is given twice"),
        ("ips: perhaps", ":1: expected true or false"),
        ("workers: many", ":1: expected a whole number"),
        ("checksums: some", ":1: expected all or none"),
        ("read: [a, b]", ":1: expected one value"),
        ("read:", ":1: expected one value"),
        ("[a]: b", ":1: expected one value"),
        ("- ips", ":1: expected lines"),
        ("vars:\n  EXTERNAL_NET: !$HOME_NET\n", ":2: a value that begins with ! must be in quotes"),
        ("vars:\n  A: &a [*a]", ":2: expected one value"),
        ("ips: true\n\tread: x", ":2: not valid YAML"),
        ("ips: true\nIPS: false", ":2: 'IPS' is given twice"),
        ("log-dir: \x93logs\x94", ":1: curly quotes"),
        ("\xff\0", ":1: not valid YAML: it has NUL bytes"),
        pytest.param("[" * 600, ": is nested too deeply", id="nesting"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(UsageError) as error:
        settings_from(text)
    assert str(error.value).startswith(f"etc/weir.yaml{message}")


def test_a_run_from_the_file_alone(weir, fired):
    Path("weir.yaml").write_text("rules: test.rules\nread: test.pcap\nlog-dir: logs\nips: true\n")
    assert "1 dropped" in weir("run", "--config", "weir.yaml", check=True).stdout
    assert fired() == [2, 1]


def test_a_missing_file(weir):
    assert_one_line_error(weir("run", "--config", "weir.yaml"), "weir.yaml: No such file")

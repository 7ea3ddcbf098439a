"""Captures and variables as people keep them."""

import gzip
import struct
from pathlib import Path

import pytest

from control_plane.config_file import read_config
from control_plane.errors import UsageError
from control_plane.suricata_vars import read_suricata_vars
from tests.cli.samples import assert_one_line_error, datagram, traffic
from tests.support.pcap import write_packets

SURICATA_YAML = """\
%YAML 1.1
---
# Zürich
vars:
  address-groups:
    HOME_NET: "[203.0.113.0/24]"
    EXTERNAL_NET: "!$HOME_NET"
  port-groups:
    ORACLE_PORTS: 1521
    FTP_PORTS: 20:21
outputs: !include absent.yaml
"""


def test_gzip_in_several_members_from_a_file_and_a_pipe(run, fired):
    data = Path("test.pcap").read_bytes()
    packed = gzip.compress(data[:99]) + gzip.compress(data[99:]) + bytes(9)
    Path("packed").write_bytes(packed)
    assert (run(capture="packed", check=True).stderr, fired()) == ("", [2, 1])
    assert (run(capture="-", input=packed, text=False, check=True).stderr, fired()) == (b"", [2, 1])


@pytest.mark.parametrize(("end", "cause"), [(b"", "cut short"), (bytes(8), "damaged")])
def test_gzip_is_read_up_to_its_damage(run, fired, end, cause):
    Path("packed").write_bytes(gzip.compress(Path("test.pcap").read_bytes())[:-8] + end)
    assert f"its gzip stream is {cause}" in run(capture="packed", check=True).stderr
    assert fired() == [2, 1]


def test_a_snap_length_is_pointed_out(run, fired):
    frame = datagram(b"a probe, and more").frame()
    header = write_packets(Path("cut"), []).read_bytes()
    Path("cut").write_bytes(header + struct.pack("<4I", 1, 0, 49, len(frame)) + frame[:49])
    assert "snap length had cut, inspected only up to there: 1" in run(capture="cut").stderr
    assert fired() == [2]


@pytest.fixture
def ring():
    """One connection over three files, whose names are not in the order of their times."""
    folder, packets = Path("ring"), traffic()
    folder.mkdir()
    for name, start, end in ("c", 0, 2), ("a", 2, 5), ("b", 5, 7):
        write_packets(folder / name, packets[start:end], range(start, end))
    (folder / "a").write_bytes(gzip.compress((folder / "a").read_bytes()))
    (folder / ".hidden").touch()
    return folder


@pytest.mark.parametrize("workers", [1, 2])
def test_a_folder_is_one_capture(run, ring, fired, stats, workers):
    assert run("--workers", workers, capture=ring, check=True).stderr == ""
    assert (sorted(fired()), stats()["packets"]) == ([1, 2], 7)


def test_a_folder_is_read_past_other_files_and_damage(run, ring, fired):
    (ring / "README").write_text("From Monday")
    (ring / "c").write_bytes((ring / "c").read_bytes() + b"cut")
    (warning,) = run(capture=ring, check=True).stderr.splitlines()
    assert "ring/c: cut short" in warning
    assert warning.endswith("1 damaged and 1 skipped")
    assert fired() == [2, 1]


def test_no_capture_of_a_folder_is_passed_over_or_overwritten(run, ring):
    assert_one_line_error(run("-w", ring / "b", capture=ring), "overwrite a capture", status=2)
    (ring / "d.bz2").write_bytes(b"BZh9")
    assert_one_line_error(run(capture=ring), "ring/d.bz2: is compressed with bzip2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_the_vars_of_a_suricata_yaml(encoding):
    Path("suricata.yaml").write_text(SURICATA_YAML, encoding, newline="\r\n")
    Path("weir.yaml").write_text("vars: {ORACLE_PORTS: 1}\nvars-from: suricata.yaml # é", encoding)
    assert read_config(Path("weir.yaml"))["vars"] == {
        "HOME_NET": "[203.0.113.0/24]",
        "EXTERNAL_NET": "!$HOME_NET",
        "ORACLE_PORTS": "1",
        "FTP_PORTS": "20:21",
    }


def test_vars_from_reaches_the_rules_and_yields_to_var(run, fired):
    Path("suricata.yaml").write_text(SURICATA_YAML)
    run("--vars-from", "suricata.yaml", check=True)
    assert fired() == [2]
    run("--var", "HOME_NET=10.0.0.0/8", "--vars-from", "suricata.yaml", check=True)
    assert fired() == [2, 1]
    assert_one_line_error(run("--config", "suricata.yaml"), "--vars-from", status=2)


def test_a_misspelt_variable_is_pointed_out(run):
    done = run("--var", "home_net=$LAN", "--var", "LAN=10.0.0.0/8", check=True)
    assert done.stderr.endswith(": no rule uses the variable home_net; did you mean 'HOME_NET'?\n")
    assert len(done.stderr.splitlines()) == 1


def test_includes_are_followed():
    Path("main").write_text("vars: !include vars\ninclude: [site]\n")
    Path("vars").write_text("port-groups: {A: 1, B: 2}")
    Path("site").write_text("vars.port-groups.B: 3")
    assert read_suricata_vars(Path("main")) == {"A": "1", "B": "3"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("include: main", "include itself|nested too deeply"),
        ("runmode: single", "no address-groups"),
        ("vars:\n address-groups:\n  A: !$B\n", "main:3: .* must be in quotes"),
    ],
)
def test_a_suricata_yaml_that_gives_no_vars(text, cause):
    Path("main").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_suricata_vars(Path("main"))

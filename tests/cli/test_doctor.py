import os
from pathlib import Path

import pytest

from control_plane.doctor_command import State, cpu
from targets.installed import built_file
from tests.cli.samples import assert_one_line_error


def test_optional_tools_that_are_absent_are_no_fault(weir):
    report = weir("doctor", env=os.environ | {"PATH": "/absent", "SDKDIR": "/absent"}, check=True)
    states = {line[:11].strip(): line[12:].split()[0] for line in report.stdout.splitlines()[:-2]}
    assert states["Libraries"] == "ok"
    assert [states[tool] for tool in ("p4c", "bmv2", "Agilio SDK")] == ["absent"] * 3
    assert {"CPU", "Huge pages", "Ports"} <= states.keys()


def test_ports_that_are_not_there(weir):
    done = weir("doctor", "-i", "absent0", "-i", "ffff:ff:1f.7")
    assert done.returncode == 1
    assert "absent0: there is no such interface" in done.stdout
    assert "ffff:ff:1f.7: there is no such PCI device" in done.stdout


def test_a_missing_driver_is_named_with_its_package(weir):
    done = weir("doctor", "-i", "net_af_packet0,iface=a", "-i", "net_not_made1")
    assert done.returncode == 1
    assert "net_af_packet0 is a virtual device, and its driver is installed" in done.stdout
    assert "apt install librte-net-not-made2" in done.stdout


@pytest.mark.parametrize(
    ("flags", "state"),
    [("ssse3", State.FAULT), ("ssse3 sse4_2", State.WARNING), ("ssse3 sse4_2 avx2", State.OK)],
)
def test_cpu_features(flags, state):
    assert [found for found, _ in cpu(flags.split(), "x86_64")] == [state]


def test_a_missing_library_is_named_with_its_package(weir, run):
    program = built_file("bin/weir-dpdk").read_bytes()
    for library in b"libjansson.so.4", b"libpcre2-8.so.0":
        program = program.replace(library, library[:-1] + b"9")
    Path("program").write_bytes(program)
    Path("program").chmod(0o755)
    environment = os.environ | {"WEIR_DPDK": "program"}
    assert_one_line_error(run(env=environment), "libjansson.so.9", " libjansson9", " libpcre2-8-9")
    report = weir("doctor", env=environment)
    assert (report.returncode, "apt install " in report.stdout) == (1, True)

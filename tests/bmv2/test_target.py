"""`weir run --target bmv2`: its refusals, and its processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bmv2.presence import require_bmv2, require_namespaces
from tests.functional.bench import Bench
from tests.functional.packets import ATTACK, HARMLESS, NOTICE, datagram
from tests.live.instance import Site, is_running
from tests.live.network import DEADLINE, Network, wait_until

ROOT = Path(__file__).parents[2]
RUN = "run", "--target", "bmv2", "-S", "test.rules", "-l", "logs"
INLINE = "--ips", "-i", "a", "-i", "b"


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as made:
        yield made


@pytest.fixture
def network(site):
    require_bmv2()
    require_namespaces()
    with Network() as made:
        yield made


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def interfaces(namespace):
    return {each["ifname"] for each in json.loads(namespace.run("ip", "-j", "link").stdout)}


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["-r", "some.pcap"], 2, "is for live ports"),
        (["-i", "a"], 2, "needs --ips"),
        ([*INLINE, "--workers", "2"], 2, "--workers"),
        (INLINE, 1, "simple_switch_grpc is not on PATH"),
    ],
)
def test_refusals(site, flags, status, cause):
    site.environment["PATH"] = str(site.folder)
    done = site.command(*RUN, *flags, check=False)
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr


def test_the_config_file_names_the_target(site):
    site.write("weir.yaml", "{target: bmv2, ports: a, rules: test.rules, log-dir: logs}")
    assert "needs --ips" in site.command("run", "--config", "weir.yaml", check=False).stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo '  --thrift-port arg'", "would take Thrift commands from anyone on a"),
        ("echo 'no such option'; exit 3", "ended with status 3: no such option"),
        (
            '[ "$1" = --help ] || { echo "WARNING: Skipping module: x"; exec sleep 600; }',
            "Skipping module",
        ),
    ],
    ids=["thrift", "fails", "module"],
)
def test_an_unsuitable_switch(site, network, script, cause):
    wire = network.wire()
    wire.middle.ip("address add 10.9.0.3/24 dev a")
    site.write("simple_switch_grpc", f"#!/bin/sh\n{script}\n").chmod(0o755)
    site.environment["PATH"] = f"{site.folder}:{os.environ['PATH']}"
    done = site.command(*RUN, *INLINE, namespace=wire.middle, check=False)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert interfaces(wire.middle) == {"lo", "a", "b"}


def test_processes_are_restarted_and_leave_nothing(site, network):
    bench = Bench(site, network, "bmv2")
    weir, pids = bench.weir, bench.weir.status()["pids"]
    switch = child_of(pids["nic"])
    assert bench.middle.run("ss", "-Hltu").stdout == ""

    def answers_anew(role):
        done = weir.command("status", "--json", check=False)
        return not done.returncode and json.loads(done.stdout)["pids"][role] not in (
            None,
            pids[role],
        )

    for role in "control-plane", "host-matcher":
        os.kill(pids[role], signal.SIGKILL)
        wait_until(lambda role=role: answers_anew(role), role)
        wait_until(lambda: "host_generations" in weir.stats(), "the host matcher")
        weir.command("reload")
        weir.wait_for_host("up")
        assert bench.passes(datagram(HARMLESS), datagram(NOTICE))
        assert not bench.passes(datagram(ATTACK))

    assert weir.stop()["outcomes"]["denied"] == 2
    assert not is_running(switch)
    assert interfaces(bench.middle) == {"lo", "a", "b", "c"}
    assert not list(site.run_dir.iterdir())


def test_the_run_ends_with_the_switch(site, network):
    wire = network.wire()
    weir = site.inline(wire, "test.rules", "--target", "bmv2")
    os.kill(child_of(weir.status()["pids"]["nic"]), signal.SIGKILL)
    assert weir.process.wait(DEADLINE) == 1
    assert "simple_switch_grpc died: Killed" in weir.stderr
    assert interfaces(wire.middle) == {"lo", "a", "b"}


def test_the_example_gives_what_it_does_from_a_capture(site, network):
    capture, rules = site.folder / "example.pcap", ROOT / "examples/example.rules"
    subprocess.run([sys.executable, ROOT / "examples/make_capture.py", capture], check=True)
    site.command("run", "-S", rules, "-r", capture, "--ips", "-l", "dpdk")
    command = ["unshare", "--net", sys.executable, "-m", "targets.bmv2.demonstration", capture]
    command += ["-S", rules, "-l", site.folder / "bmv2"]
    subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, check=True, timeout=5 * DEADLINE)

    ours, theirs = (
        json.loads((site.folder / name / "stats.json").read_text()) for name in ("dpdk", "bmv2")
    )
    assert ours["alerts"]
    for key in "packets", "bytes", "alerts", "outcomes", "treatments", "stages":
        assert theirs[key] == ours[key], key

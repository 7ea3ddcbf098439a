"""An output that fails is reported, and the wire goes on."""

import os
import signal
import socket

import pytest

from tests.live.instance import WEIR, Datagrams
from tests.live.network import DEADLINE, wait_until
from tests.overload import outputs
from tests.overload.outputs import ATTACK, GREETING, NO_READER, NO_SPACE, NOTICE, whole_records


@pytest.fixture(autouse=True)
def inputs(site):
    site.write("test.rules", outputs.RULES)
    site.write("policy.yaml", outputs.POLICY)


def assert_enforces(flow):
    assert flow.deliver(ATTACK, NOTICE, GREETING) == [NOTICE, GREETING]


def wait_for_losses(weir, cause):
    for kind, name in ("alerts", "eve.json"), ("alerts", "fast.log"), ("matches", "eve.json"):
        warning = f"{kind} are missing from {weir.logs / name}: {cause}"
        wait_until(lambda warning=warning: warning in weir.stderr, warning)


def test_a_full_disk(site, wire, disk):
    disk.fill()
    weir = site.inline(wire, "test.rules", "--policy", "policy.yaml", logs=disk.path)
    flow = Datagrams(wire)
    assert_enforces(flow)
    wait_for_losses(weir, NO_SPACE)
    wait_until(lambda: weir.stats()["host"]["log_lines_lost"] == 4, "both alerts, in both logs")
    assert f"refused.log: cannot be written: {NO_SPACE}" in weir.command("reload").stderr

    disk.make_room()
    assert_enforces(flow)
    wait_until(lambda: len(weir.alerts()) == 3, "the logs to go on")

    disk.fill()
    assert flow.deliver(*[NOTICE, GREETING] * 20) == [NOTICE, GREETING] * 20
    wait_until(lambda: weir.stderr.count("matches are missing") == 2, "a second warning")
    weir.process.terminate()
    assert weir.process.wait(DEADLINE) == 1
    assert f"stats.json: cannot be written: {NO_SPACE}" in weir.stderr
    assert "2 dropped" in weir.stdout
    assert len(whole_records(weir.logs / "eve.json")) >= 3


def test_log_pipes_whose_readers_come_and_go(site, wire):
    (site.folder / "logs").mkdir()
    for name in "eve.json", "fast.log":
        os.mkfifo(site.folder / "logs" / name)
    weir = site.inline(wire, "test.rules", "--policy", "policy.yaml")
    flow = Datagrams(wire)
    assert_enforces(flow)
    wait_for_losses(weir, NO_READER)

    with (weir.logs / "eve.json").open("rb") as reader:
        assert_enforces(flow)
        assert b'"event_type":"alert"' in reader.readline()
        # The reader now sticks, and the pipe overflows.
        for _ in range(10):
            assert flow.deliver(*[GREETING] * 50) == [GREETING] * 50
        wait_until(lambda: "does not take them fast enough" in weir.stderr, "a warning")
        assert_enforces(flow)
    assert weir.stop()["outcomes"]["denied"] == 3


@pytest.mark.parametrize(("cause", "status"), [(NO_SPACE, 1), (NO_READER, 141)])
def test_a_terminal_that_takes_nothing(site, wire, cause, status):
    flags = "-i", "a", "-i", "b", "--ips", "-S", "test.rules", "-l", "logs"
    systemd = wire.middle.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind("\0notify")
    options = {"cwd": site.folder, "env": site.environment | {"NOTIFY_SOCKET": "@notify"}}
    with outputs.unwritable(cause) as terminal:
        process = wire.middle.popen(
            WEIR, "run", *flags, stdout=terminal, stderr=terminal, **options
        )
    assert systemd.recv(100) == b"READY=1"
    flow = Datagrams(wire)
    assert flow.deliver(ATTACK, NOTICE) == [NOTICE]

    # The supervisor warns of this, and must still restart it.
    (host,) = site.run_dir.glob("*/host-matcher.pid")
    pid = host.read_text()
    os.kill(int(pid), signal.SIGKILL)
    wait_until(lambda: host.read_text() not in ("", pid), "a new host matcher")
    wait_until(lambda: flow.passes(NOTICE), "it to join")
    process.terminate()
    assert process.wait(DEADLINE) == status
    assert (site.folder / "logs/stats.json").exists()

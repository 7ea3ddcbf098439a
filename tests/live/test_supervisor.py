"""Starting, stopping and killing the processes of `weir run -i`."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import pytest

from control_plane import dpdk_target
from control_plane.p4runtime.client import Client
from p4src import constants
from tests.live.instance import Datagrams, connect, curl, is_running, mac_of
from tests.live.network import CLIENT, DEADLINE, SERVER, wait_until

ATTACK, NOTICE, PLAIN = b"an attack", b"a notice", b"plain"
DENY_NOTICES = "policy:\n  - match: {sid: 2}\n    action: deny\n"


def replacement(weir, role, old_pid):
    wait_until(lambda: weir.status()["pids"][role] not in (None, old_pid), f"a new {role}")


def test_a_run_from_start_to_sigterm(site, wire):
    site.nginx(wire.server)
    weir = site.inline(wire, "test.rules", "--workers", 2, "--metrics", "9100")
    flow = Datagrams(wire)
    assert flow.deliver(PLAIN, ATTACK, NOTICE) == [PLAIN, NOTICE]
    assert curl(wire).stdout == "www"

    status = json.loads(weir.command("status", "--json").stdout)
    assert (status["ports"], status["rules"]["loaded"], status["ips"]) == (["a", "b"], 2, True)
    assert "1 dropped" in weir.command("status").stdout
    flows = json.loads(weir.command("flows", "--json").stdout)
    assert ("UDP", CLIENT, SERVER, 9000) in [
        (each["proto"], each["src_ip"], each["dest_ip"], each["dest_port"]) for each in flows
    ]
    assert f"{SERVER}:9000" in weir.command("flows").stdout
    assert "--limit" in weir.command("flows", "--limit", 1).stderr

    metrics = wire.middle.run("curl", "-sS", "--noproxy", "*", "127.0.0.1:9100/metrics").stdout
    for line in (
        'weir_outcome_packets_total{outcome="denied"} 1.0',
        'weir_stage_packets_total{stage="suspect"} ',
        'weir_nic_events_total{event="flow_table_full"} 0.0',
        'weir_host_state{state="up"} 1.0',
        'weir_pool_used{pool="',
        "weir_alerts_total 2.0",
    ):
        assert line in metrics

    stats = weir.stop()
    assert stats["outcomes"]["denied"] == 1
    assert "1 dropped" in weir.stdout
    assert weir.sids() == [1, 2]
    assert not any(map(is_running, status["pids"].values()))
    assert not list(site.run_dir.iterdir())


def test_a_tap_from_a_config_file_stops_on_sigint(site, wire):
    site.write("weir.yaml", "rules: test.rules\nports: [a]\n")
    weir = site.start(wire.middle, "--config", "weir.yaml")
    sender = wire.client.socket(kind=socket.SOCK_DGRAM)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    sender.sendto(ATTACK, ("10.9.0.255", 9))
    assert wait_until(weir.alerts)[0]["alert"]["action"] == "allowed"
    assert weir.stop(signal.SIGINT, 130)["packets"] == 1


def test_a_start_that_fails_names_the_cause_and_leaves_nothing(site, wire):
    taken = wire.middle.socket()
    taken.bind(("127.0.0.1", 9100))
    taken.listen()
    for flags, cause in (("-i", "c"), "no such interface"), (("--metrics", 9100), "in use"):
        weir = site.inline(wire, "test.rules", *flags, wait=False)
        assert weir.process.wait(DEADLINE) == 1
        assert cause in weir.stderr
        assert len(weir.stderr.splitlines()) == 1, weir.stderr
    assert not list(site.run_dir.iterdir())


def test_no_attack_passes_while_it_starts(site, wire):
    flow = Datagrams(wire)
    # With no ARP to wait for, the datagrams really reach the port.
    wire.client.ip(f"neigh add {SERVER} lladdr {mac_of(wire.server)} dev eth0")
    weir = site.inline(wire, "test.rules", "--host-failure", "open", wait=False)
    wait_until(lambda: flow.sender.send(ATTACK) and "weir: ready" in weir.stderr)
    assert flow.deliver(PLAIN) == [PLAIN]


def test_sighup_reopens_the_logs(site, wire):
    weir = site.inline(wire, "test.rules")
    flow = Datagrams(wire)
    flow.deliver(ATTACK)
    wait_until(weir.alerts)
    (weir.logs / "eve.json").rename(weir.logs / "eve.old")
    (weir.logs / "fast.log").unlink()
    weir.process.send_signal(signal.SIGHUP)
    wait_until((weir.logs / "fast.log").exists)
    flow.deliver(NOTICE)
    assert wait_until(weir.sids) == [2]
    assert weir.sids("eve.old") == [1]


def test_a_killed_control_plane_comes_back_with_the_same_tables(site, wire):
    weir = site.inline(wire, "test.rules")
    weir.command("reload")
    weir.command("policy", "apply", site.write("policy.yaml", DENY_NOTICES))
    flow, tables, pid = Datagrams(wire), weir.tables(), weir.status()["pids"]["control-plane"]

    # Stopped, the supervisor cannot hide the gap.
    weir.process.send_signal(signal.SIGSTOP)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))
    assert flow.deliver(ATTACK, NOTICE, PLAIN) == [PLAIN]
    weir.process.send_signal(signal.SIGCONT)

    replacement(weir, "control-plane", pid)
    assert weir.tables() == tables
    assert flow.deliver(ATTACK, NOTICE, PLAIN) == [PLAIN]
    assert "the control plane died" in weir.stderr


def test_the_same_command_takes_over_from_a_killed_run(site, wire):
    first = site.inline(wire, "test.rules")
    first.command("policy", "apply", site.write("policy.yaml", DENY_NOTICES))
    flow, tables, pids = Datagrams(wire), first.tables(), first.status()["pids"]
    client, server = connect(wire, 7000)
    client.sendall(b"an at")
    assert server.recv(100) == b"an at"

    first.process.kill()
    first.process.wait()
    os.kill(pids["control-plane"], signal.SIGKILL)
    assert flow.deliver(ATTACK, NOTICE, PLAIN) == [PLAIN]

    mistaken = site.inline(wire, "missing.rules", wait=False)
    assert mistaken.process.wait(DEADLINE) == 1
    assert flow.deliver(ATTACK, NOTICE, PLAIN) == [PLAIN]

    second = site.inline(wire, "test.rules")
    assert "taken over" in second.stderr
    assert second.tables() == tables
    assert second.status()["pids"]["nic"] == pids["nic"]
    client.sendall(b"tack")
    wait_until(lambda: any(each["proto"] == "TCP" for each in second.alerts()))
    assert second.stop()["outcomes"]["denied"] >= 5
    assert not any(map(is_running, pids.values()))


@pytest.mark.parametrize(("flags", "keeps_nic"), [((), True), (("--workers", 2), False)])
def test_another_command_after_a_killed_run_has_its_way(site, wire, flags, keeps_nic):
    first = site.inline(wire, "test.rules")
    nic = first.status()["pids"]["nic"]
    first.process.kill()
    first.process.wait()
    second = site.inline(wire, "test.rules", "--policy", site.write("p.yaml", DENY_NOTICES), *flags)
    assert Datagrams(wire).deliver(NOTICE, PLAIN) == [PLAIN]
    assert is_running(nic) == keeps_nic
    second.stop()


def test_a_nic_of_another_build_is_not_taken_over(site, wire):
    program = Path(shutil.copy(dpdk_target.find_program(), site.folder))
    site.environment["WEIR_DPDK"] = str(program)
    first = site.inline(wire, "test.rules")
    nic = first.status()["pids"]["nic"]
    first.process.kill()
    first.process.wait()
    os.utime(program, (0, 0))
    second = site.inline(wire, "test.rules")
    assert "another build" in second.stderr
    assert not is_running(nic)
    assert Datagrams(wire).deliver(ATTACK, PLAIN) == [PLAIN]


def test_orphans_end_when_their_ports_vanish(site, wire):
    weir = site.inline(wire, "test.rules")
    pids = weir.status()["pids"]
    weir.process.kill()
    wire.middle.ip("link delete dev a", "link delete dev b")
    wait_until(lambda: not any(map(is_running, pids.values())), "the orphans to end")
    assert not list(site.run_dir.iterdir())


def test_a_dead_nic_ends_the_run(site, wire):
    weir = site.inline(wire, "test.rules")
    pids = weir.status()["pids"]
    os.kill(pids["nic"], signal.SIGKILL)
    assert weir.process.wait(DEADLINE) == 1
    assert "the NIC died" in weir.stderr
    assert not any(map(is_running, pids.values()))


@pytest.mark.parametrize(
    ("flags", "suspects_pass"), [((), False), (("--host-failure=open",), True)]
)
def test_a_stopped_host_matcher_gives_the_configured_outcome(site, wire, flags, suspects_pass):
    weir = site.inline(wire, "test.rules", *flags)
    flow, pid = Datagrams(wire), weir.status()["pids"]["host-matcher"]
    os.kill(pid, signal.SIGSTOP)
    weir.wait_for_host("down")
    assert flow.deliver(NOTICE, PLAIN) == [NOTICE] * suspects_pass + [PLAIN]
    assert weir.stats()["nic"]["host_down"] == 1

    os.kill(pid, signal.SIGCONT)
    weir.wait_for_host("up")
    assert flow.deliver(ATTACK, NOTICE) == [NOTICE]


def test_the_flow_tables_failure_setting_reaches_the_pipeline(site, wire):
    weir = site.inline(wire, "test.rules", "--flow-table-full", "open")
    with Client(weir.status()["p4runtime"][0]) as client:
        parameters = client.default_entry("failure").entry.parameters
    assert parameters == {"fails_open": constants.OPEN_FLOW_TABLE_FULL}


def test_a_killed_host_matcher_comes_back_with_the_active_rules_and_classes(site, wire):
    weir = site.inline(wire, "test.rules", "--policy", site.write("policy.yaml", DENY_NOTICES))
    other = 'alert ip any any -> any any (content:"a notice"; priority:1; sid:3;)\n'
    weir.command("reload", "-S", "test.rules", site.write("other.rules", other))
    flow, pid = Datagrams(wire), weir.status()["pids"]["host-matcher"]
    flow.deliver(ATTACK)
    wait_until(weir.alerts)

    os.kill(pid, signal.SIGKILL)
    replacement(weir, "host-matcher", pid)
    wait_until(
        lambda: (stats := weir.stats()).get("host_generations") and stats["host_state"] == "up"
    )
    assert flow.deliver(NOTICE, PLAIN) == [PLAIN]
    weir.stop()
    assert sorted(weir.sids()) == [1, 2, 3]


def test_instances_with_the_same_port_names_keep_apart(site, network):
    wires = network.wire(), network.wire()
    first = site.inline(wires[0], "test.rules", logs="first")
    assert "generation 0" in site.command("status").stdout
    second = site.inline(wires[1], "test.rules", "--p4runtime", "127.0.0.1:9559", logs="second")
    second.command("reload", "--p4runtime", "127.0.0.1:9559")
    assert [each.status()["generation"] for each in (first, second)] == [0, 1]
    assert "--p4runtime" in site.command("status", check=False).stderr

    for ports, cause in ("ab", "already runs"), ("a", "another instance"):
        flags = [f"-i{port}" for port in ports]
        assert (
            cause in first.command("run", *flags, "-S", "test.rules", "-l", "x", check=False).stderr
        )
    first.stop()
    assert Datagrams(wires[1]).deliver(ATTACK, PLAIN) == [PLAIN]

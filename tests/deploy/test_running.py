"""A whole deployment, with the real control plane and host matcher beside the stand-ins."""

import json
import os
import signal

import pytest

from targets.nfp import symbols
from tests.live.network import wait_until


def editions(machine):
    return symbols.words_of(machine.memory(symbols.CONTROL_SYMBOL, 0, 32))[2::4]


def test_deploy_reload_and_undeploy(connected):
    machine = connected
    done = machine.make("deploy")
    assert done.returncode == 0, done.stderr
    assert "wire0 is p0, wire1 is p2" in done.stdout and "weir: ready: inline" in done.stdout
    assert len(machine.rules("forward")) == 2 and editions(machine) == (1, 0)
    assert machine.default("settings") == {"enforce": 1, "generation": 0}

    rules = machine.write(
        "new.rules", 'drop tcp 10.1.0.0/16 any -> any any (content:"abcd"; sid:1;)'
    )
    assert machine.weir("reload", "-S", rules).returncode == 0
    assert machine.default("settings")["generation"] == 1 and editions(machine) == (1, 2)
    groups = [rule["match"] for rule in machine.rules("source_groups_v4")]
    in_use = [it for it in groups if it["scalars.metadata_t@bank"] == {"value": "0x1"}]
    assert [it["ipv4.source"]["value"] for it in in_use] == ["10.1.0.0/16"]
    assert len(machine.calls("nfp4build")) == len(machine.calls("rtecli design-load")) == 1

    status = json.loads(machine.weir("status", "--json").stdout)
    assert (status["rules"]["loaded"], status["stats"]["host_state"]) == (1, "up")
    # The card hears of the host matcher without the supervisor and the control plane.
    held = [status["pids"][role] for role in ("supervisor", "control-plane")]
    for pid in held:
        os.kill(pid, signal.SIGSTOP)
    try:
        os.kill(status["pids"]["host-matcher"], signal.SIGKILL)
        wait_until(lambda: machine.default("host_state") == {"condition": 1}, "host down")
    finally:
        for pid in held:
            os.kill(pid, signal.SIGCONT)
    wait_until(lambda: machine.default("host_state") == {"condition": 0}, "host up")

    machine.set(counts={"outcomes": [5, 0, 2, 0]})
    assert machine.make("undeploy").returncode == 0
    assert machine.is_as_found() and machine.rules("forward") == []
    assert "5 forwarded, 2 dropped" in (machine.home / "logs/weir.log").read_text()
    assert json.loads((machine.home / "logs/stats.json").read_text())["packets"] == 7


@pytest.mark.parametrize(
    ("fault", "cause"), [("nfp-mem", "nfp-mem ended"), ("forgets rules", "reads back")]
)
def test_tables_that_fail_let_no_traffic_pass(connected, fault, cause):
    connected.set(faults=[fault])
    done = connected.make("deploy")
    assert done.returncode == 1
    assert '"write the tables and read them back" failed' in done.stderr and cause in done.stderr
    assert not connected.calls("rtecli tables add -t ingress::forward")


def test_run_needs_a_deployment(machine):
    done = machine.weir(
        "run", "--target=nfp", "-ip0", "-Sexamples/example.rules", "-l", machine.home
    )
    assert done.returncode == 1 and "`make deploy` loads it" in done.stderr

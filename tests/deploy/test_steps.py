"""The steps up to the start, and their undoing, with a failure at each."""

import os
import shlex
import shutil
from itertools import dropwhile
from pathlib import Path

import pytest

from control_plane.errors import CommandError
from targets.nfp.symbols import ROOT

CHANGING = ("nfp4build", "nfp-nffw", "modprobe", "systemctl", "rtecli design", "dpdk-devbind.py")


def commands_in(output):
    lines = (shlex.split(line) for line in output.splitlines() if line[:1] not in "#")
    stripped = (dropwhile(lambda it: it == "env" or "=" in it, words) for words in lines)
    return [" ".join([Path(program).name, *words]) for program, *words in stripped]


def changing(calls):
    return [call for call in calls if call.startswith(CHANGING)]


def test_the_stand_ins_reject_unknown_flags(machine):
    machine.set(service=True)
    for tool in machine.sdk.rglob("*"):
        if tool.is_file():
            done = machine.run(tool, "--unheard-of")
            assert done.returncode and "unknown" in done.stderr, tool


def test_a_dry_run_changes_nothing_and_prints_what_a_real_one_does(machine):
    before = set(machine.home.rglob("*"))
    dry, undone = machine.make("deploy", "--dry-run"), machine.make("undeploy", "--dry-run")
    assert (dry.returncode, undone.returncode) == (0, 0)
    assert "interrupts all traffic" in dry.stderr
    assert (machine.calls(), set(machine.home.rglob("*"))) == ([], before)
    assert machine.is_as_found()

    # The stand-in for the host matcher fails, as DPDK would on a VF that it refuses.
    real = machine.make("deploy")
    assert real.returncode == 1 and "interrupts all traffic" in real.stderr
    assert '"start the host matcher and the control plane" failed' in real.stderr
    assert "DPDK did not start" in real.stderr and "BIND=kernel" in real.stderr
    (host,) = machine.calls("weir-dpdk")
    assert "--port=0000:03:08.0 --eal=--in-memory --eal=--iova-mode=pa" in host
    assert machine.rules("forward") == []

    assert machine.make("undeploy").returncode == 0 and machine.is_as_found()
    promised = commands_in((dry.stdout + undone.stdout).replace("$VF0", "0000:03:08.0"))
    assert changing(machine.calls()) == changing(promised)
    assert "nothing" in machine.make("undeploy").stderr


def test_makes_variables_reach_the_commands(machine):
    machine.lend("make", "id")
    config = machine.write("it's.yaml", "ports: [eth1, eth2]\nlog-dir: out\n")
    variables = ["DRY_RUN=1", "CARD=lithium", "FEATURES=filter,lanes", f"CONFIG={config}"]
    variables += ["SDK_PREFIX=docker exec 'old sdk'", "P4=examples/router/router.p4", "HOST_VFS=2"]
    config.write_text(f"{config.read_text()}ips: true\n")
    done = machine.run("make", "-s", "-o", "venv", "deploy", *variables)
    assert done.returncode == 0, done.stderr
    (build,) = (line for line in done.stdout.splitlines() if "/nfp4build" in line)
    assert build.startswith("docker exec 'old sdk' env P4C_BIN_DIR=/opt/netronome/p4/bin ")
    assert "-l lithium -s AMDA0096-0001:0" in build and "--disable-component flowcache" in build
    assert "WEIR_WITH_ARMING=0" in build and "WEIR_WITH_LANES" not in build
    assert build.endswith(f"-4 {ROOT}/examples/router/router.p4")
    assert "\ndocker exec 'old sdk' /opt/netronome/p4/bin/rtecli design-load" in done.stdout
    assert "\ndpdk-devbind.py -b vfio-pci $VF1\n" in done.stdout
    assert (
        f"--config {shlex.quote(str(config))}" in done.stdout and "-i eth1 -i eth2" in done.stdout
    )
    assert machine.calls() == []


def test_an_sdk_on_the_path_or_in_a_relative_folder_builds(machine):
    relative = os.path.relpath(machine.sdk, ROOT)
    machine.variables["MAKEFLAGS"] = f"-- SDKDIR={relative}"
    done = machine.make("firmware", f"--sdk-dir={relative}")
    assert done.returncode == 0, done.stderr
    (machine.bin / "nfp4build").symlink_to(machine.sdk / "p4/bin/nfp4build")
    done = machine.make("firmware", "--sdk-dir=")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("ips", ["false", "true"])
def test_it_warns_of_a_tap(machine, deployer, capsys, ips):
    config = machine.write("weir.yaml", f"ips: {ips}\n")
    deployer.load(f"--config={config}")
    assert ("can miss an attack" in capsys.readouterr().err) == (ips == "false")


@pytest.mark.parametrize(
    ("missing", "cause", "remedy"),
    [
        ("sdk", "nfp4build is not at", "DRY_RUN=1"),
        ("sdk/bin/nfp-mem", "nfp-mem is not at", "SDKDIR="),
        ("sys/bus/pci/devices/0000:03:00.0", "no Agilio card", "lspci"),
        ("sys/bus/pci/devices/0000:03:00.0/iommu_group", "IOMMU", "intel_iommu=on"),
        ("sys/kernel/mm", "huge pages", "vm.nr_hugepages"),
        ("bin/dpdk-devbind.py", "dpdk-devbind.py is missing", "package dpdk"),
        ("bin/weir-dpdk", "data plane is missing", "`make`"),
    ],
)
def test_what_the_machine_lacks(machine, deployer, missing, cause, remedy):
    path = machine.home / missing
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    said, _, advice = deployer.failure().partition("Remedy: ")
    assert said.startswith('the step "check the machine" failed') and cause in said
    assert remedy in advice
    assert changing(machine.calls()) == [] and machine.is_as_found()


def test_it_needs_root(machine, deployer, monkeypatch):
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: path != machine.card and access(path, mode)
    )
    assert "needs root. Remedy: run it with sudo" in deployer.failure()


@pytest.mark.parametrize(
    ("fault", "step", "words"),
    [
        ("modinfo", "check the machine", "nfp-drv-kmods"),
        ("nfp4build", "build the firmware", "fewer FEATURES="),
        ("modprobe nfp nfp_dev", "prepare the card", "dmesg"),
        ("systemctl start", "prepare the card", "nfp-sdk6-rte.log"),
        ("server", "prepare the card", "could not connect"),
        ("rtecli design-load", "load the firmware", "CARD="),
        ("plugin", "load the firmware", "has not started"),
        ("modprobe vfio-pci", "bind the VFs", "BIND=kernel"),
        ("declines", "bind the VFs", "is not bound to vfio-pci"),
    ],
)
def test_a_failure_names_its_step_and_can_be_undone(machine, deployer, fault, step, words):
    machine.set(faults=[fault])
    failure = deployer.failure()
    assert failure.startswith(f'the step "{step}" failed') and "Remedy: " in failure
    assert words in failure
    deployer.undeploy()
    assert machine.is_as_found()


@pytest.mark.parametrize(
    ("fault", "step"),
    [
        ("dpdk-devbind.py -u", "unbind the VFs"),
        ("rtecli design-unload", "unload the firmware"),
        ("modprobe -r", "give the card back to the kernel"),
    ],
)
def test_undeploying_goes_on_after_a_failure(machine, deployer, fault, step):
    deployer.load()
    machine.set(faults=[fault])
    with pytest.raises(CommandError, match=f'"{step}" failed.*Remedy'):
        deployer.undeploy()
    machine.set(faults=[])
    deployer.undeploy()
    assert machine.is_as_found()


@pytest.mark.parametrize(
    ("policy", "flags", "step", "words"),
    [
        ("polcy: []", [], "check the rules and the policy", "polcy"),
        ("classifiers: {a: b}", ["--features=none"], "check the rules and the policy", "classif"),
        (
            "honeypots: {a: {address: 10.0.0.9}}\n"
            "policy: [{match: {sid: 1000001}, action: redirect, honeypot: a}]",
            [],
            "check the rules and the policy",
            "HONEYPOTS=1",
        ),
    ],
)
def test_a_policy_that_cannot_run_interrupts_nothing(machine, deployer, policy, flags, step, words):
    machine.write("policy.yaml", policy)
    config = machine.write("weir.yaml", "policy: policy.yaml")
    failure = deployer.failure(f"--config={config}", *flags)
    assert f'"{step}" failed' in failure and words in failure
    assert machine.is_as_found() and not changing(machine.calls())


def test_an_image_that_lacks_what_the_policy_needs_is_refused(machine, deployer):
    assert machine.make("firmware").returncode == 0
    ports = "[eth1, eth2, collector0, honeypot0]"
    config = machine.write("weir.yaml", f"ports: {ports}\npolicy: {ROOT}/examples/security.yaml")
    failure = deployer.failure(f"--config={config}", f"--firmware={machine.build}/weir.nffw")
    assert '"check the firmware" failed' in failure and "HONEYPOTS=1" in failure


def test_the_wrong_model_and_wrong_ports_are_refused(machine, deployer):
    assert "Remedy: give CARD=beryllium" in deployer.failure("--card=lithium")
    assert not machine.calls("rtecli design-load")
    config = machine.write("weir.yaml", "ports: [p0, p1]")
    assert "ports for traffic are p0, p2, v0.1," in deployer.failure(f"--config={config}")
    assert "no VF 4. Remedy: turn SR-IOV on" in deployer.failure("--host-vfs=8")


def test_firmware_from_elsewhere_behind_a_prefix(machine, deployer):
    assert machine.make("firmware", "--host-vfs=2").returncode == 0
    assert changing(machine.calls()) == machine.calls("nfp4build") != []
    (elsewhere := machine.home / "elsewhere").mkdir()
    image = shutil.copy(machine.build / "weir.nffw", elsewhere)
    (machine.sdk / "p4/bin/nfp4build").unlink()
    log = machine.home / "prefixed"
    machine.write("bin/inside", f'#!/bin/sh\necho "$@" >>{log}\nexec "$@"\n').chmod(0o755)
    flags = f"--firmware={image}", "--sdk-prefix=inside"

    assert '"find the firmware" failed' in deployer.failure(*flags)
    shutil.copy(machine.build / "pif_design.json", elsewhere)
    assert deployer.load(*flags).host_ports == ["0000:03:08.0", "0000:03:08.1"]
    assert log.read_text().count("/rtecli ") == len(machine.calls("rtecli"))
    assert "modprobe" not in log.read_text()

    # A second deployment frees the VFs first, and finds the card prepared.
    Path(image).write_text(Path(image).read_text().replace('"format": ', '"format": 1, "x": '))
    assert "another release" in deployer.failure(*flags)
    assert len(machine.calls("systemctl")) == 1
    deployer.undeploy()
    assert machine.is_as_found()

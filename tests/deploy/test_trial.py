"""`make test-card`. The stand-ins pass no frames, so its traffic is tried on the software NIC."""

import functools
import re

from control_plane.agilio.card import Card
from targets.nfp.assumptions import read_assumptions
from targets.nfp.trial import inputs, load_probes, traffic_probes
from targets.nfp.trial.report import BEYOND_A_PROGRAM, EXAMPLES, Report, Result
from targets.nfp.trial.rig import Rig, open_port
from tests.live.network import DEADLINE

NAMES = {each.name for each in read_assumptions()}


def results(machine):
    return dict(re.findall(r"(?m)^## (\S+): (.+)$", (machine.build / "report.md").read_text()))


def test_each_assumption_has_a_probe():
    probed = {*load_probes.BUILD_EVIDENCE, *load_probes.PROBES, *traffic_probes.PROBES}
    assert probed == NAMES | {EXAMPLES} and BEYOND_A_PROGRAM.keys() <= NAMES


def test_a_card_that_loads_but_passes_no_frames(connected):
    done = connected.make("test-card", "--patience=0.2")
    assert done.returncode == 1 and connected.is_as_found(), done.stderr
    found = results(connected)
    assert found.keys() == NAMES | {EXAMPLES}
    for name, result in found.items():
        if name in ("checksum-flags", "mac-command"):
            assert result == Result.NOT_PROBED
        else:
            is_for_traffic = name in traffic_probes.PROBES
            assert result.startswith("FAILS" if is_for_traffic else "holds"), done.stdout
    assert "This program cannot probe the latencies" in (connected.build / "report.md").read_text()


def test_a_build_that_fails_puts_its_assumptions_in_doubt(machine):
    machine.set(faults=["nfp4build"])
    assert machine.make("test-card").returncode == 1 and machine.is_as_found()
    found = results(machine)
    assert (found["code-store"], found["parser"]) == (Result.IN_DOUBT, Result.NOT_PROBED)
    assert '**Stopped:** the step "build the firmware"' in (machine.build / "report.md").read_text()


def test_the_load_probes_notice_a_card_that_differs(machine, deployer):
    card = Card(deployer.load(), ["a", "b"])
    machine.memory("_weir_control", 40, 4, b"junk")
    with machine.changed() as state:
        del state["symbols"]["i36._weir_ctm_rows"]
        state["faults"] = ["spoils _weir_tables", "forgets rules"]
        state["counts"] = {"outcomes": {"unheard": "of"}}
    report = Report([])
    for name in load_probes.PROBES.keys() - {"build-flags", "design-names", "tables"}:
        finding = report.probe(name, functools.partial(load_probes.PROBES[name], card))
        assert finding.result is Result.FAILS, name

    for handle, seconds in (1, 500), (2, 507), (3, 502):
        machine.memory("_weir_flows", 544 * handle + 48, 4, seconds.to_bytes(4))
    assert traffic_probes.clock_spread(card.memory, range(1, 4)) == 7


def test_the_traffic_probes_pass_on_the_software_nic(site, wire):
    ends = wire.client, wire.server, wire.attach("c")
    rules = inputs.write_rules(site.folder / "probes.rules")
    policy = inputs.write_policy(site.folder / "policy.yaml", "c", classifiers=True)
    weir = site.inline(wire, rules, "-S", inputs.EXAMPLE_RULES, "-i", "c", "--policy", policy)
    ports = [site.enter_context(end.call(open_port, "eth0")) for end in ends]
    rig, report = Rig(ports, weir.status()["p4runtime"][0], weir.logs, DEADLINE), Report([])
    for name, probe in traffic_probes.PROBES.items():
        finding = report.probe(name, functools.partial(probe, rig))
        assert finding.result.startswith("not" if name == "clocks" else "holds"), (name, finding)

    # As if the card had ranked the entries of `select` the other way.
    lines = policy.read_text().splitlines(keepends=True)
    lines[4:6] = lines[5], lines[4]
    weir.command("policy", "apply", site.write("turned.yaml", "".join(lines)))
    finding = report.probe("priorities", functools.partial(traffic_probes.priorities, rig))
    assert "PRIORITY=" in finding.evidence and not report.has_passed()

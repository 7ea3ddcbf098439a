"""Loads Weir onto a card, probes each assumption, replays the examples, and writes a report."""

import contextlib
import functools
import shutil
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from control_plane.agilio.card import Card
from control_plane.agilio.record import Record, find_record, loaded_record
from control_plane.cli import guarded
from control_plane.errors import FAILURE, CommandError, UsageError
from control_plane.live.run_folder import RunFolder
from dfa_compiler.model import CompileError
from targets.nfp.deploy import machine, steps
from targets.nfp.deploy.options import Options, make_parser, options_from
from targets.nfp.deploy.shell import Shell, StepError
from targets.nfp.deploy.undoing import undeploy
from targets.nfp.trial import inputs, load_probes, traffic_probes
from targets.nfp.trial.report import Report
from targets.nfp.trial.rig import Rig, open_port

_TRAFFIC_SHARE = 1 / 4
"""Of the patience, for each wait of a probe."""


class Trial:
    def __init__(self, options: Options, cabled: Sequence[str]) -> None:
        self._options, self._cabled = options, cabled
        self._shell = Shell(is_dry=False, patience=options.patience)
        self._folder = options.folder / "trial"
        # Without cables the wire is two spare VFs. The collector is always one.
        first = options.placement.host_vfs
        self._vfs = range(first, first + (1 if cabled else 3))
        self._ports = [*["wire0", "wire1"][: len(cabled)], *(f"v0.{it}" for it in self._vfs)]
        card = options.placement.card
        self.report = Report(
            [
                f"- {card.product} (`{card.name}`), {datetime.now().astimezone():%F %R %Z}",
                f"- Features: {', '.join(options.placement.features) or 'none'}",
                f"- The wire: {' and '.join(cabled or self._ports[:2])}; BIND={options.bind}",
            ]
        )

    def run(self) -> None:
        stage = "build"
        try:
            deployment = steps.Deployment(self._shell, self._options, self._write_inputs())
            loadout = deployment.compile_rules()
            firmware = deployment.provide_firmware(loadout)
            for name in load_probes.BUILD_EVIDENCE:
                self._probe(name, functools.partial(load_probes.BUILD_EVIDENCE.__getitem__, name))
            stage = "load"
            self._probe_load(deployment.load(firmware))
            stage = "traffic"
            deployment.start(loadout)
            self._probe_traffic(loaded_record())
        except StepError as error:
            self.report.interrupt(stage, error)
        finally:
            try:
                if record := find_record():
                    undeploy(self._shell, record)
            except StepError as error:
                self.report.interrupt("", error)

    def _write_inputs(self) -> list[str]:
        folder, has_classifiers = self._folder, "classifiers" in self._options.placement.features
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        rules = inputs.write_rules(folder / "probes.rules")
        policy = inputs.write_policy(
            folder / "policy.yaml", self._ports[2], classifiers=has_classifiers
        )
        arguments = ["run", "--target", "nfp", "--ips", "-l", str(folder), "--policy", str(policy)]
        arguments += ["-S", str(rules), str(inputs.EXAMPLE_RULES)]
        return arguments + [word for port in self._ports for word in ("-i", port)]

    def _probe_load(self, record: Record) -> None:
        with self._shell.step("probe the loaded card", "read the report"):
            card = Card(record, self._ports)
            for name, probe in load_probes.PROBES.items():
                self._probe(name, functools.partial(probe, card))

    def _probe_traffic(self, record: Record) -> None:
        shell = self._shell
        step = shell.step("probe with traffic", "see that CABLED= names interfaces that are up")
        with step, contextlib.ExitStack() as stack:
            spare = [machine.vf_interface(number) for number in self._vfs]
            for name in spare:
                shell.do(["ip", "link", "set", "dev", name, "up"])
            ports = [stack.enter_context(open_port(name)) for name in (*self._cabled, *spare)]
            address = f"unix:{RunFolder(Path(record.run_folder or '')).p4runtime_socket}"
            rig = Rig(ports, address, self._folder, _TRAFFIC_SHARE * self._options.patience)
            rig.is_cabled = bool(self._cabled)
            rig.has_classifiers = "classifiers" in self._options.placement.features
            rig.memory = Card(record, self._ports).memory
            for name, probe in traffic_probes.PROBES.items():
                self._probe(name, functools.partial(probe, rig))

    def _probe(self, name: str, probe: Callable[[], str]) -> None:
        finding = self.report.probe(name, probe)
        self._shell.say(f"{name}: {finding.result}. {finding.evidence}")


def _main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--cabled", type=lambda text: text.replace(",", " ").split(), default=[])
    flags = vars(parser.parse_args())
    if len(flags["cabled"]) not in (0, 2):
        raise UsageError("CABLED= takes two interfaces: those at the card's first and second port")
    if flags["dry_run"] or flags["config"]:
        raise UsageError("`make test-card` has rules of its own, and no dry run")
    try:
        options = options_from(flags)
    except CompileError as error:
        raise UsageError(error) from None
    steps.check_machine(Shell(is_dry=False, patience=options.patience), options)
    if find_record():
        raise CommandError("Weir is deployed, and a trial would replace it; `make undeploy` first")

    trial = Trial(options, flags["cabled"])
    trial.run()
    path = options.folder / "report.md"
    path.write_text("".join(f"{line}\n" for line in trial.report.lines()))
    print("", *trial.report.interruptions, f"{path}: {trial.report.summary()}", sep="\n")
    return 0 if trial.report.has_passed() else FAILURE


if __name__ == "__main__":
    sys.exit(guarded(_main))

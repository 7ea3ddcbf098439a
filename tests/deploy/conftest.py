import shutil
import subprocess
from pathlib import Path

import pytest

from control_plane.agilio.record import find_record
from control_plane.errors import CommandError
from targets.nfp.deploy import steps
from targets.nfp.deploy.options import make_parser, options_from, run_arguments
from targets.nfp.deploy.shell import Shell
from targets.nfp.deploy.undoing import undeploy
from tests.deploy.commands import COMMANDS, execute
from tests.deploy.machine import Machine
from tests.live.conftest import namespaces, network, site, wire

__all__ = ["namespaces", "network", "site", "wire"]


@pytest.fixture
def machine(tmp_path, site):
    return Machine(tmp_path, site.run_dir)


@pytest.fixture
def connected(machine, network):
    machine.connect(network.namespace())
    return machine


class Deployer:
    """The steps in this process, which spares the start of another."""

    def __init__(self, machine, loadout):
        self._machine, self._loadout = machine, loadout

    def options(self, *flags):
        words = [*self._machine.flags(), "--patience=0.3", *flags]
        return options_from(vars(make_parser("").parse_args(words)))

    def load(self, *flags):
        """All but the start. Returns the record."""
        options, shell = self.options(*flags), Shell(is_dry=False, patience=0.3)
        deployment = steps.Deployment(shell, options, run_arguments(options))
        steps.check_machine(shell, options)
        key = options.config, options.placement
        if key not in self._loadout:
            self._loadout[key] = deployment.compile_rules()
        return deployment.load(deployment.provide_firmware(self._loadout[key]))

    def failure(self, *flags):
        with pytest.raises(CommandError) as caught:
            self.load(*flags)
        return str(caught.value)

    def undeploy(self):
        if record := find_record():
            undeploy(Shell(is_dry=False, patience=0.3), record)


@pytest.fixture(scope="session")
def loadouts():
    return {}


@pytest.fixture
def deployer(machine, monkeypatch, loadouts):
    for name, value in machine.variables.items():
        monkeypatch.setenv(name, value)
    run = subprocess.run

    def run_here(command, **options):
        """Hundreds of interpreters would take long to start. Whole deployments do start them."""
        program = Path(shutil.which(command[0]) or "")
        if program.name not in COMMANDS or not program.is_relative_to(machine.home):
            return run(command, **options)
        try:
            return subprocess.CompletedProcess(command, 0, execute(machine.home, *command), "")
        except SystemExit as refusal:
            return subprocess.CompletedProcess(command, 1, "", refusal.code)

    monkeypatch.setattr(subprocess, "run", run_here)
    return Deployer(machine, loadouts)

import contextlib
import tempfile
from pathlib import Path

import pytest

from control_plane.p4runtime.client import Client
from control_plane.p4runtime.program import Program
from control_plane.p4runtime.server import serve
from control_plane.p4runtime.switch import Switch
from p4src import compile as p4c
from tests.live.conftest import namespaces, network, site, wire  # noqa: F401
from tests.p4runtime.controller import Controller
from tests.p4runtime.memory_driver import MemoryDriver


class Rig(contextlib.ExitStack):
    """A server in front of a driver that outlives it."""

    def __init__(self, program):
        super().__init__()
        self.program = program
        self.driver = MemoryDriver()
        # A socket's path must be short.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="weir-")))
        self.address = str(self.folder / "p4runtime.sock")
        self.journal = self.folder / "tables.journal"
        self.start()
        self.callback(self.stop)

    def start(self):
        self.switch = Switch(self.driver, self.journal, self.program)
        self.server = serve(self.switch, [self.address])

    def stop(self):
        self.server.stop()
        self.switch.close()

    def restart(self):
        self.stop()
        self.start()

    def controller(self, role=""):
        made = Controller(self.address, self.program.p4info, role)
        self.callback(made.close)
        return made

    def primary(self, role="", config=None):
        made = self.controller(role)
        assert made.bid(1, config=config) == ("OK", 1)
        return made

    def client(self):
        return self.enter_context(Client(self.address))


@pytest.fixture(scope="session")
def entities_program():
    files = p4c.Program(Path(__file__).parent / "programs" / "entities.p4")
    assert not files.is_stale(), f"run `python -m p4src.compile {files.source}`"
    return Program(files.p4info, files.bmv2_json)


@pytest.fixture
def rig(entities_program):
    with Rig(entities_program) as made:
        yield made


@pytest.fixture
def primary(rig):
    return rig.primary()


@pytest.fixture
def weir_rig():
    with Rig(Program.built_in()) as made:
        yield made

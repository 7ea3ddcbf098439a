"""The NIC and the host matcher on live ports, without a supervisor or a control plane."""

import functools
import json
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

from control_plane import dpdk_target
from control_plane.compilation import compile_recipe
from control_plane.drivers.dpdk import DpdkDriver
from control_plane.drivers.interface import Change, Operation, UnreachableError
from control_plane.host_matcher import HostMatcher
from control_plane.p4_entries import Exact, TableEntry
from control_plane.pipeline_entries import initial_entries
from control_plane.rule_inputs import RuleInputs
from tests.live.network import DEADLINE, SERVER, wait_until
from tests.support.frames import UDP, Packet


@functools.cache
def compiled(name="ports.rules"):
    recipe = RuleInputs([Path(__file__).with_name(name)], {}).recipe()
    return compile_recipe(recipe).require_rules()


def default_action(table, action, **parameters):
    return Change(Operation.MODIFY, TableEntry(table, {}, action, parameters, is_default=True))


def forward(port, to):
    entry = TableEntry("forward", {"ingress_port": Exact(port)}, "send", {"port": to})
    return Change(Operation.INSERT, entry)


class DataPlane:
    def __init__(self, namespace, folder, ports=("a", "b"), *, ips=True, workers=1, eal=()):
        folder.mkdir(exist_ok=True)
        self.namespace, self.folder, self.rules, self.ports = namespace, folder, compiled(), ports
        self.settings = SimpleNamespace(
            ips=ips,
            workers=workers,
            midstream=False,
            checksums="all",
            prefilter=True,
            log_payload=False,
            log_packet=False,
            eve_path=folder / "eve.json",
            fast_log_path=folder / "fast.log",
        )
        self.nic, self.host = DpdkDriver.connect(folder), HostMatcher.connect(folder)
        self.nic_process = self.host_process = None
        self._eal = eal

    def spawn_nic(self):
        self.nic_process = self._spawn(
            dpdk_target.nic_command, "nic", ports=self.ports, eal=self._eal
        )
        return self.nic_process

    def start(self):
        self.spawn_nic()
        self.start_host()
        self.nic.load_bank(0, self.rules.nic_tables, b"")
        self.nic.write_encoded(initial_entries(self.rules, enforce=self.settings.ips))
        self.nic.write([forward(1, to=0)])
        self.nic.start()
        self.wait_for_host("up")
        return self

    def start_host(self, ports=()):
        self.host_process = self._spawn(
            dpdk_target.host_command, "host", ports=ports, wire_names=self.ports
        )
        _wait_for_answer(self.host, self.host_process)
        self.host.load_bank(0, self.rules.host_database)
        if not ports:
            _wait_for_answer(self.nic, self.nic_process)
        self.host.start()

    def wait_for_host(self, state):
        self.wait_for(lambda stats: stats["host_state"] == state)

    def wait_for(self, condition):
        return wait_until(lambda: condition(stats := self.nic.stats()) and stats, "the NIC's stats")

    def alerts(self):
        return [json.loads(line) for line in self.settings.eve_path.read_text().split("\n")[:-1]]

    def stop(self):
        """Returns the stats that the two leave."""
        parts = []
        for name, process in ("nic", self.nic_process), ("host", self.host_process):
            process.send_signal(signal.SIGTERM)
            _, complaints = process.communicate(timeout=DEADLINE)
            assert (process.returncode, complaints) == (0, ""), (process.returncode, complaints)
            parts.append(json.loads((self.folder / f"{name}.json").read_text()))
        return dpdk_target.merge_stats(*parts)

    def _spawn(self, command, name, **arguments):
        program, stats = dpdk_target.find_program(), self.folder / f"{name}.json"
        words = command(program, self.folder, self.settings, stats=stats, **arguments)
        return self.namespace.popen(*words, stderr=subprocess.PIPE, text=True)


def _wait_for_answer(client, process):
    def answers():
        assert process.poll() is None, process.stderr.read()
        try:
            return client.stats()
        except UnreachableError:
            return None

    wait_until(answers, "the control socket")


def pause(process):
    process.send_signal(signal.SIGSTOP)
    tasks = Path(f"/proc/{process.pid}/task")
    wait_until(lambda: all(" T " in stat.read_text() for stat in tasks.glob("*/stat")))


def datagram(payload, **fields):
    fields = {"source_port": 1000, "destination_port": 2000, **fields}
    return Packet(protocol=UDP, payload=payload, **fields).frame()


def connect(wire, address=SERVER, port=0, source=None):
    """The client's and the server's end of a new TCP connection."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener, client = wire.server.socket(family), wire.client.socket(family)
    listener.bind((address, port))
    listener.listen()
    if source:
        client.bind((source, 0))
    client.connect(listener.getsockname())
    server = listener.accept()[0]
    server.settimeout(DEADLINE)
    listener.close()
    return client, server


def transfer(sender, receiver, data):
    """Returns what arrived."""
    with ThreadPoolExecutor(1) as thread, receiver.makefile("rb") as stream:
        sending = thread.submit(sender.sendall, data)
        arrived = stream.read(len(data))
        sending.result()
    return arrived

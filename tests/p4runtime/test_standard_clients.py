"""finsy and p4runtime-shell, unmodified, against `weir run` on a wire."""

import asyncio
import os
import signal
import socket

import finsy
import pytest
from google.protobuf import text_format

from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import Exact, Lpm, TableEntry
from control_plane.p4runtime.program import Program
from tests.live.network import CLIENT, DEADLINE, SERVER, wait_until

BYSTANDER = "10.9.0.3"
SHELL_ADDRESS = "127.0.0.1:9559"


class Traffic:
    """Datagrams from two addresses. One worker keeps their order, so nothing is waited out."""

    def __init__(self, wire):
        wire.client.ip(f"address add {BYSTANDER}/24 dev eth0")
        self._receiver = wire.server.socket(kind=socket.SOCK_DGRAM)
        self._receiver.bind((SERVER, 9000))
        self._senders = {}
        for address in CLIENT, BYSTANDER:
            self._senders[address] = wire.client.socket(kind=socket.SOCK_DGRAM)
            self._senders[address].bind((address, 0))

    def passes(self, payload=b"hello"):
        self._senders[CLIENT].sendto(payload, (SERVER, 9000))
        self._senders[BYSTANDER].sendto(b"marker", (SERVER, 9000))
        return list(iter(lambda: self._receiver.recv(100), b"marker")) == [payload]


@pytest.fixture
def instance(site, wire):
    return site.inline(wire, "test.rules", "--p4runtime", SHELL_ADDRESS)


@pytest.fixture
def traffic(wire):
    return Traffic(wire)


@pytest.fixture
def unix_address(instance):
    return instance.status()["p4runtime"][0]


@pytest.fixture(scope="session")
def shell_python(request):
    python = request.config.rootpath / "build" / "p4runtime-shell" / "bin" / "python"
    if not python.exists():
        pytest.skip("`make p4runtime-shell` installs it")
    return python


def with_finsy(address, session, **options):
    async def connected():
        async with finsy.Switch("weir", address, finsy.SwitchOptions(**options)) as switch:
            assert switch.is_primary
            return await session(switch)

    return asyncio.run(asyncio.wait_for(connected(), DEADLINE))


async def read(switch, query):
    return [entity async for entity in switch.read(query)]


def block(prefix):
    match = finsy.P4TableMatch(address=prefix)
    return finsy.P4TableEntry("block_source_v4", match=match, action=finsy.P4TableAction("block"))


def test_finsy_changes_forwarding(instance, unix_address, traffic):
    async def session(switch):
        assert traffic.passes()
        await switch.insert([block(f"{CLIENT}/32")])
        assert not traffic.passes()
        (found,) = await read(switch, finsy.P4TableEntry("block_source_v4"))
        assert found.match["address"] == (int.from_bytes(socket.inet_aton(CLIENT)), 32)
        assert f"address={CLIENT}/32 -> block" in instance.command("tables", found.table_id).stdout
        counts = await read(switch, finsy.P4CounterEntry("outcomes"))
        assert sum(each.packet_count for each in counts) >= 4
        await switch.delete([found])
        assert traffic.passes()

    with_finsy(unix_address, session)


def test_finsy_sets_the_pipeline_and_hears_of_a_match(unix_address, traffic):
    program = Program.built_in()

    async def session(switch):
        (digest,) = switch.p4info.digests
        await switch.insert([finsy.P4DigestEntry(digest.alias)])
        assert traffic.passes()
        traffic.passes(b"an attack")
        report = await anext(switch.read_digests(digest.alias))
        await switch.write([report.ack()])
        return report[0]

    options = {"p4info": program.p4info, "p4blob": program.device_config}
    assert with_finsy(unix_address, session, **options)["match_id"] == 1


def test_a_killed_control_plane_comes_back_with_the_same_tables(
    site, instance, unix_address, traffic
):
    with_finsy(unix_address, lambda switch: switch.insert([block(f"{CLIENT}/32")]))
    before = instance.tables("block_source_v4", "forward", "source_groups_v4", "settings")
    pid_file = next(site.run_dir.glob("*/control-plane.pid"))
    pid = pid_file.read_text()
    os.kill(int(pid), signal.SIGKILL)
    assert not traffic.passes()
    wait_until(lambda: pid_file.read_text() != pid, "a new control plane")
    wait_until(lambda: instance.command("tables", check=False).returncode == 0, "its answer")
    assert instance.tables("block_source_v4", "forward", "source_groups_v4", "settings") == before
    with_finsy(unix_address, lambda switch: switch.delete([block(f"{CLIENT}/32")]))
    assert traffic.passes()


def test_the_shell_changes_forwarding(shell_python, site, instance, wire, traffic):
    def shell(commands, *flags):
        command = shell_python, "-m", "p4runtime_sh", "--grpc-addr", SHELL_ADDRESS, *flags
        environment = {"PATH": os.environ["PATH"], "HOME": str(site.folder)}
        output = wire.middle.run(*command, input=commands, env=environment).stdout
        assert "Error" not in output and "Exception" not in output, output
        return output

    output = shell(f"""
tables
entry = table_entry["block_source_v4"](action="block")
entry.match["address"] = "{CLIENT}/32"
entry.insert()
for found in table_entry["block_source_v4"].read(): print("found", found.match["address"])

""")
    assert "rule_classes" in output and "found field_id: 1" in output
    assert not traffic.passes()

    # Setting the pipeline clears the controller's entries, and leaves Weir's.
    program = Program.built_in()
    p4info = site.write("weir.txtpb", text_format.MessageToString(program.p4info))
    device_config = site.write("weir.json", program.device_config.decode())
    shell("", "--config", f"{p4info},{device_config}")
    assert traffic.passes()


def test_finsy_can_wipe_a_switch_without_touching_the_rules(weir_rig):
    async def session(switch):
        await switch.insert([block("10.0.0.0/8")])
        await switch.delete_all()

    key = {"bank": Exact(0), "address": Lpm(10 << 24, 8)}
    home = TableEntry("source_groups_v4", key, "set_source_groups", {"groups": 1})
    weir_rig.switch.write([Change(Operation.INSERT, home)])
    with_finsy(f"unix:{weir_rig.address}", session)
    assert list(weir_rig.driver.entries.values()) == [home]


def test_a_second_finsy_becomes_a_backup(weir_rig):
    async def session(switch):
        async with finsy.Switch("second", switch.address) as second:
            return second.is_primary, switch.is_primary

    assert with_finsy(f"unix:{weir_rig.address}", session) == (False, True)

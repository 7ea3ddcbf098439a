"""bmv2 and the translated C behind one interface: `load`, `run` and `counts`."""

import contextlib
import json
import socket
import subprocess
import tempfile
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from control_plane import p4_changes
from control_plane.bmv2.programs import switch_command
from control_plane.drivers import interface
from control_plane.drivers.bmv2_pipeline import Bmv2Pipeline
from control_plane.drivers.bmv2_session import Session
from control_plane.p4runtime.addresses import open_channel
from p4src.p4info import ProgramFiles
from tests.live.network import DEADLINE, wait_until
from tests.p4.harness import Pipeline, compiled

# bmv2 allocates every cell, and a test program has arrays of millions.
_MOST_CELLS = 1 << 16
_SOME_TIME = 10 * 10**9


class Translated(contextlib.ExitStack):
    def __init__(self, program, harness):
        super().__init__()
        self._pipeline = self.enter_context(Pipeline(harness, compiled(program)[1]))
        self._pipeline.use(nanoseconds=_SOME_TIME)

    def load(self, change):
        self._pipeline.load(change)

    def run(self, port, frame, result):
        """Returns the (port, frame) of each output, and the extern's arguments."""
        run = self._pipeline.run(frame, port, result)
        outputs = [] if run.port is None else [run, *run.copies]
        return [(each.port, each.frame) for each in outputs], run.extern

    def counts(self, name):
        return self._pipeline.counters(name)


def _packet_message():
    """Of bmv2's DataplaneInterface, the members that we use."""
    file = descriptor_pb2.FileDescriptorProto(name="packet.proto", syntax="proto3")
    fields, kinds = file.message_type.add(name="Packet").field, descriptor_pb2.FieldDescriptorProto
    fields.add(name="port", number=3, type=kinds.TYPE_UINT32)
    fields.add(name="packet", number=4, type=kinds.TYPE_BYTES)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Packet"))


_Packet = _packet_message()


def _smaller(program, folder):
    pipeline, p4info = compiled(program)
    for array in [
        *pipeline["meter_arrays"],
        *pipeline["register_arrays"],
        *p4info.get("meters", []),
        *p4info.get("registers", []),
    ]:
        if "size" in array:
            array["size"] = min(int(array["size"]), _MOST_CELLS)
    files = ProgramFiles(folder / "program.json")
    files.bmv2_json.write_text(json.dumps(pipeline))
    files.p4info.write_text(json.dumps(p4info))
    return files


class Bmv2(contextlib.ExitStack):
    """It has no ports, and takes frames over a socket.

    Its network namespace is empty, in case it was built with Thrift.
    """

    def __init__(self, program, build_dir):
        super().__init__()
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="weir")))
        control, packets = folder / "control.sock", folder / "packets.sock"
        self._result, log = folder / "result", folder / "log"
        self._result.touch()
        module = build_dir / "tests/bmv2/mock-extern.so"
        command = switch_command(control, module, (), [f"--dp-grpc-server-addr=unix:{packets}"])
        with self._result.open() as stdin, log.open("w") as stdout:
            process = subprocess.Popen(
                ["unshare", "--net", "--map-root-user", *command],
                stdin=stdin,
                stdout=stdout,
                stderr=stdout,
            )
        self.enter_context(process)
        self.callback(process.kill)
        self._log = self.enter_context(log.open())

        def is_listening():
            assert process.poll() is None, log.read_text()
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(str(control)) == 0

        wait_until(is_listening, "bmv2")
        self.session = Session(control, _smaller(program, folder))
        self.callback(self.session.close)
        self.session.take_control()
        self.pipeline = Bmv2Pipeline(self.session)
        channel = self.enter_context(open_channel(f"unix:{packets}"))
        self._stream = channel.stream_stream(
            "/p4.bm.DataplaneInterface/PacketStream", _Packet.SerializeToString, _Packet.FromString
        )
        wait_until(lambda: self._stream(iter([]), timeout=DEADLINE).exception() is None, "a port")

    def load(self, change):
        def replicas():
            return tuple(interface.Replica(each.port, each.instance) for each in change.replicas)

        match change:
            case p4_changes.Delete(entry):
                self.pipeline.write([interface.Change(interface.Operation.DELETE, entry)])
            case p4_changes.SetMeter(name, range() as cells, rates):
                meter = self.session.schema.meters.named(name).preamble.id
                self.pipeline.set_meters(meter, cells, rates)
            case p4_changes.SetMeter(_, entry, rates):
                self.pipeline.set_direct_meter(entry, rates)
            case p4_changes.SetCloneSession(number):
                self.pipeline.set_clone_session(number, interface.CloneSession(replicas()))
            case p4_changes.SetMulticastGroup(number):
                self.pipeline.set_multicast_group(number, replicas())
            case _:
                self.pipeline.write([interface.Change(interface.Operation.INSERT, change)])

    def run(self, port, frame, result):
        """The switch ends a stream when it holds no more packets."""
        self._result.write_bytes(result)
        answers = self._stream(iter([_Packet(port=port, packet=frame)]), timeout=DEADLINE)
        outputs = [(each.port, each.packet) for each in answers]
        calls = [line.split()[1:] for line in self._log if line.startswith("extern")]
        return outputs, [bytes.fromhex(word[1:]) for call in calls for word in call]

    def counts(self, name):
        counter = self.session.schema.counters.named(name)
        return self.pipeline.read_counters(counter.preamble.id, range(counter.size))

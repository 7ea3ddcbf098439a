"""Builds and drives harness.c."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from control_plane import p4_changes
from p4src import c_headers, p4info
from p4src.compile import Program
from targets.dpdk.translator.translation import Translation

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
STRUCTS = "p4src/dpi_headers.h"
FEATURES = Program(HERE / "programs" / "features.p4")
STATEFUL = Program(HERE / "programs" / "stateful.p4")


def compiled(program):
    """A fresh copy of a program's bmv2 JSON and P4Info."""
    return json.loads(program.bmv2_json.read_text()), json.loads(program.p4info.read_text())


def translate(folder, bmv2_json, interface):
    """Returns the C files of a program's pipeline, which need `folder` on the include path."""
    generated = folder / "targets/dpdk/p4"
    generated.mkdir(parents=True)
    (folder / "p4src").mkdir()
    translation = Translation(bmv2_json, interface)
    (generated / "program.h").write_text(translation.header(STRUCTS))
    (generated / "program.c").write_text(translation.source())
    c_headers.write_header(folder / STRUCTS, bmv2_json, c_headers.structs(bmv2_json))
    return [generated / "program.c", *ROOT.glob("targets/dpdk/p4/*.c")]


def build(folder, bmv2_json, interface, sanitize=True):
    """Translates a program, and builds its harness under ASan and UBSan, or else quickly."""
    sources = [*translate(folder, bmv2_json, interface), HERE / "harness.c"]
    if c_headers.extern_arguments(bmv2_json):
        codec = c_headers.codec(bmv2_json, "host_t", STRUCTS)
        c_headers.write_header(folder / "p4src/dpi_codec.h", bmv2_json, codec)
        sources.append(HERE / "mock_extern.c")
    flags = ["-O0", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", f"-I{folder}", f"-I{ROOT}"]
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if sanitize else []
    executable = folder / "harness"
    subprocess.run(
        [os.environ.get("CC", "cc"), *flags, *sources, "-lz", "-o", executable], check=True
    )
    return executable


class HeaderFormat:
    """The wire form of one of a program's header types."""

    def __init__(self, bmv2_json, name):
        (header_type,) = (each for each in bmv2_json["header_types"] if each["name"] == name)
        self.widths = {each[0]: each[1] for each in header_type["fields"]}
        self.size = sum(self.widths.values()) // 8

    def pack(self, **values):
        number = 0
        for name, width in self.widths.items():
            number = number << width | values.pop(name, 0) % (1 << width)
        assert not values
        return number.to_bytes(self.size)

    def unpack(self, data):
        number = int.from_bytes(data[: self.size])
        values = {}
        for name, width in reversed(self.widths.items()):
            number, values[name] = divmod(number, 1 << width)
        return values


@dataclass
class Run:
    """`port` is None for a dropped frame, and `extern` is empty if none was called."""

    extern: list[bytes]
    port: int | None = None
    head: bytes = b""
    tail_offset: int = 0
    tail: bytes = b""
    # The outputs after the first.
    copies: list["Run"] = field(default_factory=list)

    @property
    def frame(self):
        return self.head + self.tail


class LoadError(Exception):
    pass


class Pipeline:
    def __init__(self, executable, interface):
        self.schema = p4info.schema_of(interface)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([executable], text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0

    @property
    def pid(self):
        return self._process.pid

    def load(self, *changes):
        self.load_encoded(p4_changes.encode_changes(changes, self.schema))

    def load_encoded(self, encoded):
        answer = self._ask(f"load x{encoded.hex()}")
        if answer != ["ok"]:
            raise LoadError(" ".join(answer[1:]))

    def read_encoded(self, encoded):
        answer = self._ask(f"read x{encoded.hex()}")
        if answer[0] != "ok":
            raise LoadError(" ".join(answer[1:]))
        return bytes.fromhex(answer[1][1:])

    def counter(self, name, index):
        return int(self._ask(f"count {self.schema.counters[name].id} {index}")[0])

    def counters(self, name, cells=None):
        read = p4_changes.counter_read(name, cells, self.schema)
        return p4_changes.decode_counters(self.read_encoded(read))

    def meters(self, name, cells=None):
        read = p4_changes.meter_read(name, cells, self.schema)
        return p4_changes.decode_meters(self.read_encoded(read))

    def registers(self, name, cells=None):
        read = p4_changes.register_read(name, cells, self.schema)
        return p4_changes.decode_registers(self.read_encoded(read))

    def digests(self, capacity=1 << 20):
        taken = bytes.fromhex(self._ask(f"digests {capacity}")[0][1:])
        return list(p4_changes.decode_digests(taken, self.schema))

    def losses(self):
        """Of digests and of copies."""
        return tuple(map(int, self._ask("digests 1")[1:]))

    def use(self, worker=0, nanoseconds=0):
        """Chooses one of two workers, and the time, for the runs that follow."""
        self._ask(f"use {worker} {nanoseconds}")

    def override(self, table, action, parameter):
        """The action has one parameter."""
        table = self.schema.tables[table]
        return self._ask(f"override {table.id} {table.actions[action].id} {parameter}") == ["1"]

    def tidy(self):
        self._ask("tidy")

    def run(self, frame, port=0, context=b""):
        answer = self._ask(f"run {port} x{bytes(frame).hex()} x{context.hex()}")
        extern = []
        if answer[0] == "extern":
            extern = [bytes.fromhex(word[1:]) for word in answer[1:]]
            answer = self._answer()
        if answer == ["dropped"]:
            return Run(extern)
        outputs = [
            Run(extern, int(out), bytes.fromhex(head[1:]), int(offset), bytes.fromhex(tail[1:]))
            for out, head, offset, tail in zip(*[iter(answer)] * 4, strict=True)
        ]
        outputs[0].copies = outputs[1:]
        return outputs[0]

    def _ask(self, command):
        print(command, file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self):
        answer = self._process.stdout.readline().split()
        assert answer, "the harness died"
        return answer

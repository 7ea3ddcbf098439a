"""Sends frames into one end of a running Weir's wire, and sees what becomes of them."""

import contextlib
import itertools
import json
import select
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import grpc
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Ether
from scapy.packet import Packet, Raw

from control_plane.agilio import sdk
from control_plane.agilio.memory import CardMemory
from control_plane.errors import CommandError
from control_plane.live.service import call
from control_plane.p4runtime.addresses import open_channel
from targets.nfp.deploy.options import weir_command
from targets.nfp.trial.inputs import NOTICE
from targets.nfp.trial.report import require

CLIENT, SERVER = "10.77.0.1", "10.77.0.2"

_ETH_P_ALL = 3
_SO_RCVBUFFORCE = 33
_SOL_PACKET, _ADD_MEMBERSHIP, _IGNORE_OUTGOING, _PROMISCUOUS = 263, 1, 23, 1
_BUFFER_BYTES = 32 << 20
_SHORTEST_FRAME = 60
_LOOK_SECONDS = 0.02
_STATUS_SECONDS = 60


def open_port(interface: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    port.setsockopt(_SOL_PACKET, _IGNORE_OUTGOING, 1)
    port.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _BUFFER_BYTES)
    membership = struct.pack("iHH8x", socket.if_nametoindex(interface), _PROMISCUOUS, 0)
    port.setsockopt(_SOL_PACKET, _ADD_MEMBERSHIP, membership)
    port.bind((interface, _ETH_P_ALL))
    return port


def padded(frame: bytes) -> bytes:
    return frame.ljust(_SHORTEST_FRAME, b"\0")


def ethernet(packet: Packet) -> bytes:
    return bytes(Ether(src="02:00:00:00:77:01", dst="02:00:00:00:77:02") / packet)


class Rig:
    def __init__(
        self, ports: Sequence[socket.socket], address: str, log_dir: Path, patience: float
    ) -> None:
        """The ports are the wire's near and far ends, and the collector's."""
        self._near, self._far, self._collector = ports
        self._far.setblocking(False)
        self._collector.setblocking(False)
        self._address, self.folder, self._patience = address, log_dir, patience
        self._source_ports = itertools.count(10_000)
        self._alerts: list[dict[str, Any]] = []
        self._bytes_read = 0
        self.arrived: Counter[bytes] = Counter()
        self.copies: Counter[bytes] = Counter()
        self.is_cabled = self.has_classifiers = True
        self.memory: CardMemory | None = None

    def udp(
        self, payload: bytes, network: Packet | None = None, port: int = 9, **more: Any
    ) -> bytes:
        """Like `tcp`, it begins a flow of its own."""
        header = UDP(sport=next(self._source_ports), dport=port, **more)
        return ethernet((network or IP(src=CLIENT, dst=SERVER)) / header / Raw(payload))

    def tcp(self, *payloads: bytes, **more: Any) -> list[bytes]:
        starts = itertools.accumulate(map(len, payloads), initial=1000)
        header = TCP(sport=next(self._source_ports), dport=9, flags="A", ack=1, **more)
        frames = []
        for header.seq, payload in zip(starts, payloads, strict=False):
            frames.append(ethernet(IP(src=CLIENT, dst=SERVER) / header / Raw(payload)))
        return frames

    def send(self, frames: Sequence[bytes]) -> None:
        for frame in frames:
            self._near.send(frame)

    def expect(
        self,
        passing: Sequence[bytes] = (),
        denied: Sequence[bytes] = (),
        alerts: Mapping[int, int] | None = None,
    ) -> None:
        """`alerts` are counts by sid. They tell a frame that was denied from one that was lost."""
        wanted = self.alerts() + Counter(alerts) if alerts else None
        self.send([*denied, *passing])
        self.wait_for(passing)
        if wanted:
            self.wait(lambda: not wanted - self.alerts(), lambda: _missing(wanted - self.alerts()))
        if denied:
            self.settle()
            count = self.count_arrived(denied)
            require(not count, f"{count} of {len(denied)} frames that are to be denied passed")

    def wait_for(self, frames: Sequence[bytes]) -> None:
        self.wait(
            lambda: self.count_arrived(frames) == len(frames),
            lambda: f"Only {self.count_arrived(frames)} of {len(frames)} frames arrived whole",
        )

    def settle(self) -> None:
        """Whatever was sent has had its turn when a later frame is back from the host."""
        self.send(marker := [self.udp(NOTICE)])
        self.wait_for(marker)

    def count_arrived(self, frames: Sequence[bytes]) -> int:
        return sum(padded(frame) in self.arrived for frame in frames)

    def wait(self, condition: Callable[[], bool], failure: Callable[[], str]) -> None:
        deadline = time.monotonic() + self._patience
        self._receive(0)
        while not condition():
            if time.monotonic() > deadline:
                require(False, failure())
            self._receive(_LOOK_SECONDS)

    def alerts(self, member: str = "signature_id") -> Counter[Any]:
        with (self.folder / "eve.json").open("rb") as log:
            log.seek(self._bytes_read)
            *lines, unfinished = log.read().split(b"\n")
            self._bytes_read = log.tell() - len(unfinished)
        self._alerts += (json.loads(line)["alert"] for line in lines)
        return Counter(alert[member] for alert in self._alerts)

    def weir(self, *arguments: object) -> str:
        return sdk.run(weir_command([*arguments, "--p4runtime", self._address]), "weir")

    def stats(self) -> Any:
        with open_channel(self._address) as channel:
            try:
                return call(channel, "Status", _STATUS_SECONDS)["stats"]
            except grpc.RpcError as error:
                raise CommandError(f"the control plane did not answer: {error.details()}") from None

    def _receive(self, seconds: float) -> None:
        select.select([self._far, self._collector], [], [], seconds)
        for port, frames in (self._far, self.arrived), (self._collector, self.copies):
            with contextlib.suppress(BlockingIOError):
                while True:
                    frames[padded(port.recv(1 << 16))] += 1


def _missing(alerts: Counter[Any]) -> str:
    return f"{alerts.total()} alerts are missing, such as those of sid {min(alerts)}"

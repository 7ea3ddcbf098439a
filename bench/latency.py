"""How long single frames take across the wire, when it is calm and under a flood."""

import contextlib
import ctypes
import math
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import floods
from bench.bursts import datagram, write_bursts

_PROBES = 3000
_PATIENCE_SECONDS = 5
_EVERY_PROTOCOL = 3
_SO_ATTACH_FILTER, _SO_TIMESTAMPNS = 26, 35
_TIMESPEC = struct.Struct("@ll")
# Classic BPF: load the IP protocol, and take the frame only if that is UDP.
_ONLY_UDP = (0x30, 0, 0, 23), (0x15, 0, 1, 17), (0x06, 0, 0, 0xFFFF), (0x06, 0, 0, 0)

FLOOD_MEGABITS = 200
_FLOOD_SECONDS = 20
_ONSET_SECONDS = 3


def _datagram(port: int, payload: bytes) -> bytes:
    addresses = socket.inet_aton("10.0.0.1") + socket.inet_aton("198.18.0.1")
    ip = struct.pack(">2H2H2BH", 0x4500, 28 + len(payload), 0, 0, 64, 17, 0) + addresses
    return bytes.fromhex("020000000001 020000000002 0800") + ip + datagram(port, payload)


def plain_datagram(number: int) -> bytes:
    return _datagram(9100, b"%064d" % number)


def dns_query(number: int) -> bytes:
    """Rules read DNS, so Weir's host matcher sees it."""
    question = b"\x08%08d\x07example\x03com\x00\x00\x01\x00\x01" % number
    return _datagram(53, struct.pack(">6H", number, 0x0100, 1, 0, 0, 0) + question)


def latencies(port: str, frame_of: Callable[[int], bytes]) -> list[float]:
    """In microseconds, to the kernel's time of arrival, for one frame each millisecond.

    A frame that is lost takes for ever.
    """
    found = []
    with (
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as near,
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as far,
    ):
        near.bind((port, 0))
        far.bind(("far", _EVERY_PROTOCOL))
        far.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        far.settimeout(_PATIENCE_SECONDS)
        _take_only_udp(far)
        for frame in map(frame_of, range(_PROBES)):
            time.sleep(0.001)
            sent = time.time_ns()
            near.send(frame)
            found.append((_arrival(far, frame) - sent) / 1000)
    return found


def _take_only_udp(receiver: socket.socket) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("@HBBI", *each) for each in _ONLY_UDP))
    program = struct.pack("@HP", len(_ONLY_UDP), ctypes.addressof(code))
    receiver.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)


def _arrival(receiver: socket.socket, frame: bytes) -> float:
    arrived = b""
    try:
        while arrived != frame:
            arrived, extras, _, _ = receiver.recvmsg(2048, socket.CMSG_SPACE(_TIMESPEC.size))
    except TimeoutError:
        return math.inf
    seconds, nanoseconds = _TIMESPEC.unpack(extras[0][2])
    return int(seconds) * 10**9 + int(nanoseconds)


@contextlib.contextmanager
def flooding(port: str, folder: Path) -> Iterator[None]:
    """Unfinished gzip bodies, which cost the host most for their size."""
    clients = FLOOD_MEGABITS * 10**6 // 8 * _FLOOD_SECONDS // floods.UNFINISHED.bytes_for_a_client
    capture = write_bursts(folder / "flood.pcap", floods.UNFINISHED.bursts(clients))
    command = ["tcpreplay", "--timer=nano", f"--mbps={FLOOD_MEGABITS}", "-i", port, str(capture)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sender:
        try:
            time.sleep(_ONSET_SECONDS)
            yield
            if sender.poll() is not None:
                raise subprocess.CalledProcessError(1, command, stderr=b"It ended too soon.")
        finally:
            sender.kill()

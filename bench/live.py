"""The loss-free rate and the latency of Weir and Suricata, inline on veth pairs. Needs root."""

import argparse
import contextlib
import itertools
import re
import shutil
import socket
import statistics
import struct
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench import contents, wire
from bench.contest import write_loaded_rules
from bench.inputs import default_rules
from bench.traces import Trace, write_trace
from dfa_compiler.rules import load_rules, read_sources

_NO_ENGINE = "One veth pair"
_TRIAL_SECONDS = 3
_HALVINGS = 6
_MOST_FRAMES_A_SECOND = 400_000
_MANY_FLOWS = 10_000
_PROBES = 3000
_EVERY_PROTOCOL = 3
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("@ll")

_first_flows = itertools.count(0, _MANY_FLOWS)


def loss_free_gigabits(port: str, flows: int, payload: bytes, folder: Path) -> float:
    """The highest rate that was really sent and arrived whole, in a binary search."""
    low, high, best = 0, _MOST_FRAMES_A_SECOND, 0.0
    for _ in range(_HALVINGS):
        rate = (low + high) // 2
        segments = _TRIAL_SECONDS * rate * 4 // 5
        trace = Trace(payload, flows, segments, first_flow=next(_first_flows))
        gigabits = _trial(port, write_trace(trace, folder / "trial.pcap"), rate)
        low, high = (rate, high) if gigabits else (low, rate)
        best = max(best, gigabits)
    return best


def _trial(port: str, capture: Path, rate: int) -> float:
    """Returns 0 if a frame was lost."""
    before = wire.frames_arrived()
    command = ["tcpreplay", "--preload-pcap", "--timer=nano", f"--pps={rate}", "--pps-multi=32"]
    report = subprocess.run(
        [*command, "-i", port, capture], check=True, capture_output=True, text=True
    ).stdout
    sent = re.search(r"Actual: (\d+) packets \((\d+) bytes\) sent in ([\d.]+) seconds", report)
    if not sent:
        raise subprocess.CalledProcessError(1, command, stderr=report.encode())
    arrived = -1
    while arrived != (arrived := wire.frames_arrived()):
        time.sleep(0.3)
    return 8e-9 * int(sent[2]) / float(sent[3]) if arrived - before >= int(sent[1]) else 0


def _datagram(port: int, payload: bytes) -> bytes:
    addresses = socket.inet_aton("10.0.0.1") + socket.inet_aton("198.18.0.1")
    ip = struct.pack(">2H2H2BH", 0x4500, 28 + len(payload), 0, 0, 64, 17, 0) + addresses
    udp = struct.pack(">4H", 40_000, port, 8 + len(payload), 0)
    return bytes.fromhex("020000000001 020000000002 0800") + ip + udp + payload


def plain_datagram(number: int) -> bytes:
    return _datagram(9100, b"%064d" % number)


def dns_query(number: int) -> bytes:
    """Rules read DNS, so Weir's host matcher sees it."""
    question = b"\x08%08d\x07example\x03com\x00\x00\x01\x00\x01" % number
    return _datagram(53, struct.pack(">6H", number, 0x0100, 1, 0, 0, 0) + question)


def latencies(port: str, frame_of: Callable[[int], bytes]) -> list[float]:
    """In microseconds, to the kernel's time of arrival, for one frame each millisecond."""
    found = []
    with (
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as near,
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as far,
    ):
        near.bind((port, 0))
        far.bind(("far", _EVERY_PROTOCOL))
        far.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        far.settimeout(5)
        for frame in map(frame_of, range(_PROBES)):
            time.sleep(0.001)
            sent = time.time_ns()
            near.send(frame)
            arrived = b""
            while arrived != frame:
                arrived, extras, _, _ = far.recvmsg(2048, socket.CMSG_SPACE(_TIMESPEC.size))
            seconds, nanoseconds = _TIMESPEC.unpack(extras[0][2])
            found.append((seconds * 10**9 + nanoseconds - sent) / 1000)
    return found


def measure(rules: Path, folder: Path) -> None:
    engines: dict[str, contextlib.AbstractContextManager[None]] = {
        _NO_ENGINE: contextlib.nullcontext(),
        "Weir": wire.weir(rules, folder),
    }
    if shutil.which("suricata"):
        sources = read_sources([rules])
        loaded = write_loaded_rules(sources, load_rules(sources, {}).refused, folder)
        engines["Suricata"] = wire.suricata(loaded, folder)
    payload = contents.random_bytes()
    print(f"{'':14}Loss-free Gbit/s      Latency in us: median, 99th percentile")
    print(f"{'':14}many flows  one flow  plain datagram       DNS query")
    for name, engine in engines.items():
        port = "b" if name == _NO_ENGINE else "near"
        with engine:
            times = [latencies(port, frame_of) for frame_of in (plain_datagram, dns_query)]
            many, one = (
                loss_free_gigabits(port, flows, payload, folder) for flows in (_MANY_FLOWS, 1)
            )
        cuts = (statistics.quantiles(each, n=100) for each in times)
        print(f"{name:14}{many:10.2f}{one:10.2f}", *(f"{c[49]:8.0f}{c[98]:7.0f}" for c in cuts))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.live", description=__doc__)
    parser.add_argument("--rules", type=Path, help="default: ET Open")
    options = wire.parse_inside(parser)
    with wire.workplace() as folder:
        measure(options.rules or default_rules(), folder)


if __name__ == "__main__":
    main()

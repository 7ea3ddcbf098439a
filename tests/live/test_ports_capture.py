"""What a run on a capture shares with live ports: workers, further ports and digests."""

import json
import random
import struct

import pytest

from control_plane import dpdk_target
from control_plane.drivers.interface import Change, CloneSession, Operation, Replica
from control_plane.p4_entries import TableEntry, Ternary
from control_plane.settings import RunSettings
from tests.live.data_plane import compiled, datagram
from tests.support.engines import read_stats, run_weir
from tests.support.frames import ACK, SYN, Packet
from tests.support.pcap import read_pcap, write_pcap

ATTACK, PLAIN = datagram(b"datagram-attack"), datagram(b"plain", source_port=1)
FIRST_CLONE_SESSION = 256
CLASS_ALERT = 1

LINK_HEADERS = [
    "0800",
    "8100 0001 0800",
    "88a8 0001 8100 0002 8100 0003 0800",
    "8847 00001040 00002140",
    "8847 00001140 00000000 020000000002 020000000001 0800",
    "8864 1100 0001 0000 0021",
]


def run(folder, frames, *, workers=1, capture="in.pcap", **arguments):
    folder.mkdir(exist_ok=True)
    write_pcap(folder / capture, frames)
    settings = RunSettings(
        rules=[],
        read=folder / capture,
        log_dir=folder,
        write=folder / "out.pcap",
        ips=True,
        workers=workers,
    )
    program = dpdk_target.find_program()
    return dpdk_target.run_capture(program, compiled(), settings, lambda *_: None, **arguments)


def written(path):
    return [frame for _, frame in read_pcap(path)]


def split_attack(number):
    """Each frame has other link headers than the one before, which must not change its worker."""
    there = {"source": f"10.0.0.{number}", "source_port": 1000, "destination_port": 80}
    back = {"destination": there["source"], "source_port": 80, "destination_port": 1000}
    packets = [
        Packet(**there, flags=SYN),
        Packet(**back, source="192.0.2.1", flags=SYN | ACK, acknowledgement=1),
        Packet(**there, sequence=1, acknowledgement=1, payload=b"stream-"),
        Packet(**there, sequence=8, acknowledgement=1, payload=b"attack"),
    ]
    link = LINK_HEADERS[number % len(LINK_HEADERS)]
    for index, frame in enumerate(packet.frame() for packet in packets):
        header = bytes.fromhex(link if index % 2 or "8100" in link else "0800")
        if header.startswith(b"\x88\x64"):
            header = header[:6] + struct.pack(">H", len(frame) - 12) + header[8:]
        yield frame[:12] + header + frame[14:]


def test_parallel_workers_share_xbits_and_thresholds_in_the_order_of_the_capture(tmp_path):
    rules = tmp_path / "shared.rules"
    rules.write_text(
        'alert udp any any -> any any (content:"open"; xbits:set,a,track ip_dst; noalert; sid:1;)\n'
        'alert udp any any -> any any (content:"shut"; xbits:unset,a,track ip_dst; sid:2;)\n'
        'alert udp any any -> any any (content:"test"; xbits:isset,a,track ip_dst; sid:3;)\n'
        'alert udp any any -> any any (content:"test"; sid:4;'
        " threshold:type threshold,track by_dst,count 3,seconds 600;)\n"
    )
    chance = random.Random(1)
    words = [b"open", b"shut", b"test", b"idle" * 300]
    packets = (
        Packet(source=f"10.0.0.{chance.randrange(1, 200)}", protocol=17, payload=word)
        for word in chance.choices(words, k=2000)
    )
    write_pcap(tmp_path / "in.pcap", [packet.frame() for packet in packets])

    one, many = (
        run_weir(rules, tmp_path / "in.pcap", tmp_path / count, "--workers", count)
        for count in "13"
    )
    assert {alert.sid for alert in one} == {2, 3, 4}
    assert sorted((a.time, a.sid) for a in many) == sorted((a.time, a.sid) for a in one)
    assert read_stats(tmp_path / "3")["packets"] == 2000


@pytest.mark.parametrize("workers", [2, 7])
def test_workers_change_nothing(tmp_path, workers):
    steps = zip(*map(split_attack, range(1, 61)), strict=True)
    frames = [frame for step in steps for frame in step]
    one, many = tmp_path / "one", tmp_path / "many"
    assert run(one, frames) == run(many, frames, workers=workers) == 0

    assert len((one / "fast.log").read_text().splitlines()) == 60
    for name in "fast.log", "out.pcap":
        assert (one / name).read_bytes() == (many / name).read_bytes()
    stats = [
        json.loads((each / "stats.json").read_text()) | {"cpu_seconds": 0} for each in (one, many)
    ]
    assert stats[0] == stats[1]


def report_to_port_2(nic):
    match = {"match_id": Ternary(2, 2**32 - 1)}
    entry = TableEntry("policy", match, "report", {"port": 2}, priority=1)
    nic.write([Change(Operation.INSERT, entry)])


def test_other_ports_get_files_of_their_own(tmp_path):
    def configure(nic):
        report_to_port_2(nic)
        match = {"classes": Ternary(CLASS_ALERT, CLASS_ALERT), "server_port": Ternary(9, 0xFFFF)}
        entry = TableEntry("mirroring", match, "mirror", {"port": 3}, priority=1)
        nic.write([Change(Operation.INSERT, entry)])
        nic.set_clone_session(FIRST_CLONE_SESSION + 3, CloneSession((Replica(3),)))

    watched = datagram(b"suspect 1 indeed", destination_port=9)
    assert run(tmp_path, [PLAIN, ATTACK, watched], configure=configure) == 0
    assert written(tmp_path / "out.pcap") == [PLAIN, watched]
    assert written(tmp_path / "out.port2.pcap") == [ATTACK]
    assert written(tmp_path / "out.port3.pcap") == [watched]


def test_a_port_s_file_never_replaces_the_capture(tmp_path, capfd):
    assert run(tmp_path, [ATTACK], capture="out.port2.pcap", configure=report_to_port_2) == 1
    assert "would overwrite the capture" in capfd.readouterr().err
    assert written(tmp_path / "out.port2.pcap") == [ATTACK]


def test_every_digest_comes_with_its_frame(tmp_path):
    heard = []
    frames = [datagram(b"suspect 1 indeed"), PLAIN] * 5000
    assert run(tmp_path, frames, on_digest=lambda *told: heard.append(told)) == 0
    assert [number for _, _, number in heard] == list(range(1, 10_000, 2))
    assert all(3 in digest.values for digest, _, _ in heard)

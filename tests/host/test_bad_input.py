"""Malformed messages and damaged databases. The sanitizers judge most of this."""

import contextlib
import random
import struct
from pathlib import Path

import pytest

from dfa_compiler.host import build_host_database, layout
from dfa_compiler.image import Byte
from dfa_compiler.inspection import Fact
from tests.host.host import Host, HostError, parsed
from tests.host.messages import VERDICT, WIDTHS, Stream, lone
from tests.support.frames import ICMP, UDP, Packet

RULES = (
    'content:"attack"; pcre:"/^a+/R"; isdataat:1,relative; flowbits:set,seen; metadata:a b;',
    'content:"att"; byte_extract:1,0,n,relative; byte_test:1,<,n,0,relative; flowbits:isset,seen;',
    'byte_jump:1,0,string,dec; byte_math:bytes 1,offset 0,oper +,rvalue 1,result n; content:!"x";',
    'content:"attack"; threshold:type limit,track by_src,count 9,seconds 1; target:src_ip;',
    "alert tcp any any -> any 80 (tcp.mss:>0;)",
    "alert ip 10.0.0.1 any -> any any (ipopts:any;)",
    "alert ip [2001:db8::1] any -> any any (fragoffset:0;)",
    "alert icmp any any -> any any (icmp_seq:0;)",
)


def suspects():
    return [
        Stream().segment(b"1.attackaa.."),
        lone(Packet(destination_port=80, tcp_options=b"\2\4\5\0", ip_options=b"\1\7\3\0")),
        lone(Packet(source="2001:db8::1", destination="2001:db8::2", protocol=UDP)),
        lone(Packet(protocol=ICMP, vlans=(5,))),
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"flow": 2**21},
        {"flow": 0},
        {"l3_offset": 0xFFFF},
        {"l4_offset": 0xFFFF},
        {"payload_offset": 0xFFFF},
        {"payload_length": 7},
        {"window_to": Stream.START - 1},
        {"new_from": Stream.START + 7},
        {"facts": Fact.IPV4 | Fact.IPV6},
        {"service": 8192},
        {"body": b""},
    ],
    ids=str,
)
def test_a_malformed_suspect_fails(host, changes):
    host.load('content:"attack";')
    (verdict,) = host.send(Stream().segment(b"attack").but(**changes))
    assert (verdict.kind, verdict.failed, verdict.classes) == (VERDICT, 1, 0)
    assert host.counter("malformed_messages") == 1


def test_what_is_no_message_for_the_host_is_counted(host):
    host.load('content:"attack";')
    suspect = Stream().segment(b"attack")
    for message in (b"", bytes(suspect)[:40], suspect.but(kind=VERDICT), suspect.but(kind=99)):
        assert host.send(message) == []
    assert host.counter("malformed_messages") == 4


def test_every_suspect_gets_one_verdict_whatever_it_holds(host):
    host.load(*RULES)
    rng, originals = random.Random(1), suspects()
    fields = [name for name in WIDTHS if name != "kind"]
    verdicts = 0
    for _ in range(4000):
        suspect = rng.choice(originals)
        body = bytearray(suspect.body)
        body[rng.randrange(len(body))] = rng.randrange(256)
        suspect = suspect.but(body=bytes(body[: rng.choice([None, rng.randrange(len(body))])]))
        for name in rng.sample(fields, 3):
            flipped = int(getattr(suspect, name)) ^ 1 << rng.randrange(WIDTHS[name])
            setattr(suspect, name, flipped if rng.random() < 0.9 else rng.getrandbits(32))
        pending = host.send(suspect)
        while pending:
            message = pending.pop()
            verdicts += message.kind == VERDICT
            pending += [] if message.kind == VERDICT else host.send(message)
    assert verdicts == 4000


def bytes_section(database):
    return struct.unpack_from("<I", database, 8 + 8 * layout.LAYOUT.sections.index(Byte))[0]


def test_a_database_cut_short_is_refused(host):
    database = build_host_database(parsed(*RULES))
    for size in (0, 7, 100, len(database) // 2, len(database) - 1):
        with pytest.raises(HostError, match=r"^the host database is damaged: "):
            host.open(database[:size])


def test_a_damaged_record_is_refused_or_harmless(host):
    database = build_host_database(parsed(*RULES))
    for offset in range(0, bytes_section(database), 4):
        damaged = bytearray(database)
        struct.pack_into("<I", damaged, offset, 0xFFFFFFF0)
        with contextlib.suppress(HostError):
            host.open(bytes(damaged))
            assert all(len(host.send(suspect)) == 1 for suspect in suspects())


def test_a_log_that_cannot_be_opened_is_named(host_harness, tmp_path):
    with (
        Host(host_harness, tmp_path / "missing/eve.json") as host,
        pytest.raises(HostError, match=r"missing/eve\.json: No such file"),
    ):
        host.load(*RULES)


def test_a_full_disk_stops_no_verdict_and_is_reported(host_harness):
    with Host(host_harness, Path("/dev/full")) as host:
        host.load('content:"attack";')
        assert host.verdict(Stream().segment(b"attack")).match_id == 1
        with pytest.raises(HostError, match="No space left"):
            host.close()

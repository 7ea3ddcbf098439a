"""What the NIC scans in a parser's place gives the alerts and drops of `--no-prefilter`."""

import random

import pytest

from dfa_compiler.clues import clues_of, may_match_during_body
from dfa_compiler.model import SourceFile
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules import load_rules
from tests.protocols.http_flows import connection_number
from tests.protocols.test_tls import HELLO
from tests.support.connection import CLIENT, SERVER
from tests.support.engines import compile_rules, read_stats, run_weir
from tests.support.frames import ACK, FIN, RST
from tests.support.pcap import write_packets
from tests.support.witness_fields import Shape, find_bytes

# Options, and the pieces of a body that they match. A number is so many bytes of filler.
ANY = None
WITNESSES = [
    ('file.data; content:"one-literal";', [ANY, b"one-literal", ANY]),
    ('file.data; content:"MiXeD"; nocase;', [ANY, b"mIxEd", ANY]),
    ('file.data; content:"first#"; content:"last#"; distance:0;', [ANY, b"first#", ANY, b"last#"]),
    ('file.data; content:"QZ"; depth:2; content:"far-away";', [b"QZ", ANY, b"far-away", ANY]),
    ('file.data; content:"placed"; offset:5000; depth:6;', [5000, b"placed", ANY]),
    (
        'file.data; content:"KJ"; depth:2; content:"chained"; distance:4000; within:7;',
        [b"KJ", 4000, b"chained", ANY],
    ),
    ('http.response_body; content:"the-end"; endswith;', [ANY, b"the-end"]),
    ('file.data; content:"lonely"; content:!"friend";', [ANY, b"lonely", ANY]),
    ('file.data; content:"lonelier"; content:!"friend";', [b"lonelier", ANY, b"friend"]),
    ('http.stat_code; content:"201"; file.data; pcre:"/x\\d{5}y/";', [ANY, b"x12345y", ANY]),
    (
        'http.stat_code; content:"202"; file.data; strip_whitespace; content:"spaced";',
        [ANY, b"s p a c e d", ANY],
    ),
    ('content:"raw-part"; http.stat_code; content:"200";', [ANY, b"raw-part", ANY]),
    ('content:"raw-first"; file.data; content:"then-body";', [b"raw-first", ANY, b"then-body"]),
    ('content:"X-Head: 1"; file.data; content:"after-head";', [ANY, b"after-head", ANY]),
    ('flowbits:isset,asked; file.data; pcre:"/g\\d{5}h/";', [ANY, b"g12345h", ANY]),
    ('file.data; content:"edge-of-limit";', [102400 - 13, b"edge-of-limit", ANY]),
    ('http.header; content:"X-Second";', [ANY]),
    ('content:"just-raw";', [ANY, b"just-raw", ANY]),
    ('flowbits:isset,raw; file.data; pcre:"/r\\d{5}w/";', [ANY, b"r12345w", ANY, b"sets-a-bit"]),
    ('flowbits:isset,raw; file.data; pcre:"/s\\d{5}t/";', [b"s12345t", ANY, b"sets-a-bit", ANY]),
]
STATUS = {9: b"201", 10: b"202"}
NEVER_MATCHES = 8
RULES = [
    *(
        f"drop http any any -> any any (flow:to_client; {options} sid:{sid};)"
        for sid, (options, _) in enumerate(WITNESSES, 1)
    ),
    'alert http any any -> any any (http.uri; content:"/ask"; flowbits:set,asked; sid:100;)',
    'alert tcp any any -> any any (content:"sets-a-bit"; flowbits:set,raw; sid:103;)',
    "drop ftp any any -> any any (ftpbounce; sid:101;)",
    'alert tls any any -> any any (tls.sni; content:"."; sid:102;)',
]
REQUEST = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
ASK = b"GET /ask HTTP/1.1\r\nHost: a\r\n\r\n"


def filler(rng, size=ANY):
    size = rng.choice([0, 3, 1500, 4200, 9000, 9000, 34000]) if size is ANY else size
    return (b"lorem ipsum dolor\n" * (size // 18 + 1))[:size]


def response(body, status=b"200", header=b"Server: a"):
    return b"HTTP/1.1 %s OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (
        *(status, header, len(body), body),
    )


class Talk:
    """One connection, whose messages are cut, reordered, repeated and lost by chance."""

    def __init__(self, number, rng, is_lossy=False):
        self.connection, self.rng, self.is_lossy = connection_number(number), rng, is_lossy
        self.packets, self.sent = self.connection.handshake(), [0, 0]
        self.largest = rng.choice([536, 1400, 1400, 8000])

    def say(self, sender, data, telling=()):
        rng, start = self.rng, self.sent[sender]
        cuts = {*range(0, len(data), self.largest), len(data)}
        for text in telling:
            if (at := data.find(text)) >= 0:
                cuts.update(at + rng.randint(0, len(text)) for _ in range(rng.randrange(4)))
        pieces = list(zip(sorted(cuts), sorted(cuts)[1:], strict=False))
        for first in range(0, len(pieces), 3):
            flight = pieces[first : first + 3]
            end = flight[-1][1]
            if rng.random() < 0.2:
                rng.shuffle(flight)
            for low, high in flight:
                if self.is_lossy and low > 0 and rng.random() < 0.02:
                    continue
                low = max(low - rng.choice([0] * 9 + [20]), 0)
                self._send(sender, start + low, data[low:high])
            self.sent[sender] = start + end
            self._send(sender.peer, self.sent[sender.peer], b"")

    def end(self):
        how = self.rng.choice([FIN, FIN, RST, None])
        for sender in {FIN: (SERVER, CLIENT), RST: (CLIENT,), None: ()}[how]:
            self._send(sender, self.sent[sender], b"", flags=how | ACK)
            self.sent[sender] += 1
        return self.packets

    def _send(self, sender, offset, data, **fields):
        packet = self.connection.packet(sender, offset, data, self.sent[sender.peer], **fields)
        self.packets.append(packet)


def witness_talk(talk, index):
    rng, pieces = talk.rng, WITNESSES[index][1]
    telling = [piece for piece in pieces if isinstance(piece, bytes)]
    body = b"".join(it if isinstance(it, bytes) else filler(rng, it) for it in pieces)
    header = {13: b"X-Head: 1", 16: b"X-Second: 1"}.get(index, b"Server: a")
    responses = [response(filler(rng)) for _ in range(rng.randrange(3))]
    responses.append(response(body, STATUS.get(index, b"200"), header))
    if rng.random() < 0.5:
        talk.say(CLIENT, REQUEST * len(responses))
        last = b"".join(responses)
    else:
        for earlier in responses[:-1]:
            talk.say(CLIENT, REQUEST)
            talk.say(SERVER, earlier)
        talk.say(CLIENT, REQUEST)
        last = responses[-1]
    # A pipelined request sets the flowbit anywhere in the response, or after it.
    pause = rng.choice([len(last), rng.randrange(len(last))])
    talk.say(SERVER, last[:pause], telling)
    if index == 14 or rng.random() < 0.1:
        talk.say(CLIENT, ASK)
    if rng.random() < 0.9:
        talk.say(SERVER, last[pause:] + rng.choice([b"", b"", b"stray\n"]), telling)
    return talk.end()


def ftp_talk(talk):
    rng = talk.rng
    talk.say(SERVER, b"220 Ready\r\n")
    for command in [b"USER a", *[b"CWD /some/long/folder/name"] * rng.choice([1, 5, 120])]:
        talk.say(CLIENT, command + b"\r\n")
        talk.say(SERVER, rng.choice([b"230 In\r\n", b"250 OK\r\n", b"234 Unasked\r\n"]))
    for command in rng.sample(
        [b"PoRT 10,9,8,7,4,1", b"RETR report", b"NOOP", b"X port 1,2,3,4,5"], 3
    ):
        talk.say(CLIENT, command + b"\r\n", [command[:4]])
        talk.say(SERVER, b"200 OK\r\n")
    talk.say(CLIENT, b"AUTH TLS\r\n", [b"AUTH"])
    talk.say(SERVER, rng.choice([b"234 Go\r\n", b"500 No\r\n"]))
    talk.say(CLIENT, HELLO[1])
    return talk.end()


def compare(folder, rules, packets, flags):
    """Returns the alerts, and the stats with the filter and without."""
    (folder / "body.rules").write_text("\n".join(rules))
    compile_rules(folder / "body.rules", folder / "bundle")
    capture = write_packets(folder / "in.pcap", packets)
    outcomes = []
    for name, more in ("with", []), ("without", ["--no-prefilter"]):
        out = folder / f"{name}.pcap"
        alerts = run_weir(folder / "bundle", capture, folder / name, "-w", out, *flags, *more)
        outcomes.append(sorted((it.sid, it.time, sorted(it.flow)) for it in alerts))
    assert outcomes[0] == outcomes[1]
    is_forwarded_alike = (folder / "with.pcap").read_bytes() == out.read_bytes()
    assert is_forwarded_alike
    stats = read_stats(folder / "with")
    assert stats["nic"]["fetches_short"] == stats["host"]["failed_verdicts"] == 0
    return outcomes[0], stats


MODES = pytest.mark.parametrize("flags", [[], ["--ips"]], ids=["tap", "inline"])


@MODES
def test_padded_and_cut_witnesses(flags, tmp_path):
    rng, packets = random.Random(len(flags)), []
    for number in range(24 * len(WITNESSES)):
        talk = Talk(number, rng, is_lossy=not flags and number % 5 == 0)
        packets += witness_talk(talk, number % len(WITNESSES))
    alerts, stats = compare(tmp_path, RULES, packets, flags)
    assert {sid for sid, *_ in alerts} >= set(range(1, len(WITNESSES) + 1)) - {NEVER_MATCHES + 1}
    assert 100 < stats["nic"]["scans_quiet"] < stats["nic"]["scans"] - 100


@MODES
def test_ftp_commands(flags, tmp_path):
    rng = random.Random(len(flags))
    packets = [packet for number in range(40) for packet in ftp_talk(Talk(number, rng))]
    alerts, stats = compare(tmp_path, RULES, packets, flags)
    assert {sid for sid, *_ in alerts} == {101, 102}
    assert stats["host_packets"] < stats["packets"] / 8


def test_a_quiet_body_stays_on_the_nic(tmp_path):
    talk = Talk(0, random.Random(0))
    talk.largest = 1400
    for size in 90_000, 300_000:
        talk.say(CLIENT, REQUEST)
        talk.say(SERVER, response(filler(talk.rng, size)))
    alerts, stats = compare(tmp_path, RULES, talk.end(), [])
    assert not alerts
    assert stats["nic"]["scans_quiet"] == 2
    assert stats["host_bytes"] < 15_000


def test_witnesses_of_published_rules(shared, tmp_path):
    rng, packets, chosen = random.Random(0), [], []
    lines = [
        line
        for path in sorted((shared / "data/rules/et-open").glob("*.rules"))
        for line in path.read_text(errors="replace").splitlines()
        if line.startswith("alert http") and "file.data" in line
    ]
    for line in rng.sample(lines, 400):
        for rule in load_rules([SourceFile("one.rules", line.encode())], {}).rules:
            is_plain = [(it.buffer, it.transforms) for it in rule.buffers] == [
                (Buffer.FILE_DATA, ())
            ]
            if not (is_plain and may_match_during_body(rule) and clues_of(rule)):
                continue
            if body := find_bytes(rule.buffers[0].tests, Shape(), rng):
                chosen.append("alert http any any -> any any (" + line.partition("(")[2])
                for before in 0, 6000:
                    talk = Talk(len(chosen) * 2 + bool(before), rng)
                    talk.say(CLIENT, REQUEST)
                    whole = response(filler(rng, before) + body + filler(rng, 4200))
                    head = whole.index(b"\r\n\r\n") + 4
                    talk.say(SERVER, whole[:head])
                    talk.say(SERVER, whole[head:], [body])
                    packets += talk.end()
    alerts, stats = compare(tmp_path, chosen, packets, [])
    assert len({sid for sid, *_ in alerts}) > 100
    assert stats["nic"]["scans"] > 200

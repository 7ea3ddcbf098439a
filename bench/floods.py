"""Traffic that is meant to exhaust Weir, and the flows that must come to no harm by it."""

import gzip
import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench.bursts import MORE_FRAGMENTS, UDP, Burst, Dialogue, Turn, datagram, ip_frame, repeat

RULES = r"""
drop tcp any any -> any any (msg:"In a stream"; flow:established; content:"a long way round"; \
    content:"an attack"; distance:0; sid:9000001;)
drop http any any -> any any (msg:"In a head"; http.uri; content:"/forbidden"; \
    http.user_agent; content:"intruder"; sid:9000002;)
drop http any any -> any any (msg:"In a body"; file.data; content:"an exploit"; sid:9000003;)
drop udp any any -> any any (msg:"In fragments"; content:"a broken promise"; sid:9000004;)
drop ip any any -> any any (msg:"By a regex"; content:"tangle:"; \
    pcre:"/tangle:(x+x+)+(y)\2/"; sid:9000005;)
drop http any any -> any any (msg:"In a later request"; http.uri; content:"/sequel"; sid:9000006;)
alert ip any any -> any any (msg:"Noise"; content:"noisy!"; sid:9000007;)
""" + "".join(
    'alert http any any -> any any (msg:"Undecided"; http.uri; content:"/tempting"; fast_pattern; '
    f'http.user_agent; content:"agent {sid}"; sid:{sid};)\n'
    f'alert http any any -> any any (msg:"Pursued"; content:"raw {sid}"; '
    f'http.uri; content:"/alluring"; sid:{sid + 100};)\n'
    for sid in range(9000100, 9000200)
)
ATTACK_SIDS = range(9000001, 9000007)
NOISE_SID = 9000007

ATTACKERS, INNOCENTS, FLOODERS = "172.16.0.0", "172.17.0.0", "11.0.0.0"
BYSTANDERS = 20
"""So many clients attack in each way, and as many do nearly the same."""

_PORT = 9100
_BLOCK = 1024
_SEGMENT = 1460
_REQUEST = b"GET / HTTP/1.1\r\nHost: example.com\r\n\r\n"


@dataclass(frozen=True)
class Flood:
    name: str
    turns: Sequence[Turn]
    counter: str
    """Where stats.json tells of it."""
    pool: str | None = None
    """The one that it fills."""

    def count_in(self, stats: Mapping[str, Any]) -> int:
        section, name = self.counter.split(".")
        return int(stats[section][name])

    @property
    def bytes_for_a_client(self) -> int:
        return sum(len(frame) for turn in self.turns for frame in turn)

    def bursts(self, clients: int) -> Iterator[Burst]:
        return repeat(self.turns, FLOODERS, clients)

    def among_bystanders(self, clients: int) -> Iterator[Burst]:
        """Their flows begin before the flood, and fall silent until it is over."""
        for half in 0, 1:
            yield from repeat([ATTACK[half]], ATTACKERS, BYSTANDERS)
            yield from repeat([INNOCENCE[half]], INNOCENTS, BYSTANDERS)
            if half == 0:
                yield from self.bursts(clients)


def _bystander(*, is_guilty: bool) -> tuple[Turn, Turn]:
    def spelled(word: bytes) -> bytes:
        return word if is_guilty else word[:-1] + b"_"

    flows = raw, head, body, tangle, later = [Dialogue(_PORT + n) for n in range(5)]
    response = _response(gzip.compress(b"<p>Here is " + spelled(b"an exploit"), mtime=0))
    whole = datagram(_PORT, spelled(b"a broken promise"))
    before = [
        *itertools.chain(*(each.handshake() for each in flows)),
        # Once neither side has shown a protocol, the host has none of the stream's bytes.
        raw.ask(b"\0" * 100),
        raw.answer(b"\0" * 100),
        raw.ask(b"a long way round to an at"),
        head.ask(b"GET /forbidden HTTP/1.1\r\nUser-Agent: intr"),
        body.ask(_REQUEST),
        body.answer(response[:-16]),
        tangle.ask(b"\0tangle:xxx"),
        later.ask(_REQUEST),
        later.answer(b"HTTP/1.1 204 No Content\r\n\r\n"),
    ]
    after = [
        raw.ask(spelled(b"tack")),
        head.ask(spelled(b"uder") + b"\r\n\r\n"),
        body.answer(response[-16:]),
        tangle.ask(spelled(b"xyy")),
        later.ask(_REQUEST.replace(b"/", spelled(b"/sequel"), 1)),
        ip_frame(UDP, whole[:16], fragment=MORE_FRAGMENTS),
        ip_frame(UDP, whole[16:], fragment=16 // 8),
    ]
    return before, after


def _response(body: bytes, layers: int = 1) -> bytes:
    coding = b", ".join([b"gzip"] * layers)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n"
    return head % (coding, len(body)) + body


def _early_segments(places: Sequence[int]) -> list[Turn]:
    """Each takes a block of the store for a few bytes, behind a hole that is never filled."""
    flow = Dialogue(_PORT)
    return [flow.handshake(), *([flow.ask_early(_BLOCK * at, b"sooner")] for at in places)]


def _from_both_ends(count: int) -> list[int]:
    """After the first and the last, each is further from the one before."""
    middle = count // 2
    return [1, count, *(middle + (1 + n // 2 if n % 2 else -n // 2) for n in range(count - 2))]


def _download(response: bytes) -> list[Turn]:
    flow = Dialogue(80)
    request = [*flow.handshake(), flow.ask(_REQUEST)]
    segments = (response[at : at + _SEGMENT] for at in range(0, len(response), _SEGMENT))
    return [[*request, *map(flow.answer, segments)]]


def _bomb() -> bytes:
    return _response(gzip.compress(gzip.compress(bytes(16 << 20), mtime=0), mtime=0), layers=2)


def _unfinished_body() -> bytes:
    """It stays just within the limits on a body's size and growth, so its parser keeps it all."""
    pieces = random.Random(0).choices([bytes([byte]) * 80 for byte in range(256)], k=1250)
    return _response(gzip.compress(b"".join(pieces), compresslevel=1, mtime=0))[:-1]


def _undecided_request(uri: bytes) -> list[Turn]:
    """Its URI fits many rules, which then wait for more."""
    flow = Dialogue(80)
    return [[*flow.handshake(), flow.ask(b"GET %s HTTP/1.1\r\n" % uri)]]


def _datagrams(payload: bytes) -> list[Turn]:
    return [[ip_frame(UDP, datagram(_PORT, payload))]] * 100


ATTACK, INNOCENCE = _bystander(is_guilty=True), _bystander(is_guilty=False)

_FRAGMENT = ip_frame(UDP, datagram(_PORT, bytes(16)), fragment=MORE_FRAGMENTS)
_TANGLE = b"tangle:" + b"x" * 60 + b"-yy"

SYNS = Flood("SYNs", [Dialogue(80).handshake()[:1]], "nic.flows_reclaimed", "flows")
WIDE_DISORDER = Flood(
    "Early segments, 8 in a flow", _early_segments(range(1, 9)), "nic.streams_gave_way", "blocks"
)
DEEP_DISORDER = Flood(
    "Early segments, 2,000 in a flow",
    _early_segments(_from_both_ends(2000)),
    "nic.streams_gave_way",
    "blocks",
)
FRAGMENTS = Flood("Lone fragments", [[_FRAGMENT]], "host.datagrams_evicted", "fragments")
BOMBS = Flood("Decompression bombs", _download(_bomb()), "host.bombs_given_up", "parsers")
UNFINISHED = Flood(
    "Unfinished gzip bodies", _download(_unfinished_body()), "host.parsers_starved", "parsers"
)
UNDECIDED = Flood(
    "Requests that 100 rules wait for",
    _undecided_request(b"/tempting"),
    "host.candidates",
    "parsers",
)
# Rules with raw tests must see each window, so none of them can be put off.
PURSUED = Flood(
    "The same, with raw tests", _undecided_request(b"/alluring"), "host.parsers_starved", "leads"
)
BACKTRACKING = Flood("Backtracking", _datagrams(_TANGLE), "host.regex_limits")
CANDIDATES = Flood("Candidates", _datagrams(b"tangle:"), "host.candidates")
ALERTS = Flood("Alerts", _datagrams(b"noisy!"), "host.alerts")

ALL = (
    SYNS,
    WIDE_DISORDER,
    DEEP_DISORDER,
    FRAGMENTS,
    BOMBS,
    UNFINISHED,
    UNDECIDED,
    PURSUED,
    BACKTRACKING,
    CANDIDATES,
    ALERTS,
)

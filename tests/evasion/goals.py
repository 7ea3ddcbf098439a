"""What an attacker wants a victim to read. Each marker is harmless text that one rule drops."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.evasion import web
from tests.support.connection import CLIENT, SERVER
from tests.support.witness import FILLER

RULES = Path(__file__).with_name("evasion.rules")
MARKERS = {
    CLIENT: b"a marker that the client sends to a server",
    SERVER: b"a marker that the server sends to a client",
}
_REQUEST = b"GET / HTTP/1.1\r\nHost: host\r\n\r\n"
_STARTS = {CLIENT: b"POST /form HTTP/1.1", SERVER: b"HTTP/1.1 200 OK"}


@dataclass(frozen=True)
class Goal:
    data: bytes
    middle: int
    """Neither the bytes before this nor those after it match by themselves."""
    is_reached: Callable[[bytes], bool]
    cover: bytes = FILLER * 40
    """If Weir believed that this came first, it would overlook the marker."""
    greeting: bytes = b""
    """What the victim says once it is connected."""


class Goals:
    """Each method makes a goal, or with `is_harmless` one whose marker is misspelled."""

    def __init__(self, sender, rng, is_harmless):
        self._sender, self._rng, self._is_harmless = sender, rng, is_harmless

    def any(self):
        makers = [self.raw, self.in_two_parts, self.anchored, self.in_head, self.in_body]
        return self._rng.choice(makers)()

    def raw(self):
        return self.behind(self._padding())

    def behind(self, prefix):
        marker = MARKERS[self._sender]
        return self._padded(prefix, marker, lambda stream: marker in stream)

    def in_two_parts(self):
        marker = b"one marker" + FILLER * self._rng.randrange(300) + b"and another"
        return self._padded(self._padding(), marker, lambda stream: marker in stream)

    def anchored(self):
        marker = b"the opening marker"
        return self._padded(b"", marker, lambda stream: stream.startswith(marker))

    def in_head(self):
        return self.in_path() if self._sender is CLIENT else self.in_header()

    def in_path(self):
        path = b"/hidden/marker.page"
        line = b"GET %s HTTP/1.1" % web.encoded(self._spelled(path), self._rng)
        return self._message(line, [], b"", lambda message: message.path == path)

    def in_header(self):
        headers = [web.folded(self._spelled(b"Note: hidden marker"), self._rng)]
        return self._message(
            _STARTS[self._sender],
            [*headers, b"Content-Length: 0"],
            b"",
            lambda message: message.headers.get(b"note") == b"hidden marker",
        )

    def in_body(self, *codings):
        rng, marker = self._rng, b"hidden marker in a body"
        codings = codings or rng.choice([[], [web.chunked], [web.compressed]])
        before = rng.randbytes(rng.choice([0, 20, 20, 5000]))
        body, headers = before + self._spelled(marker) + rng.choice([b"", self._padding()]), []
        for coding in codings:
            more, body = coding(body, rng)
            headers += more
        if web.chunked not in codings:
            headers.append(b"Content-Length: %d" % len(body))
        return self._message(
            _STARTS[self._sender], headers, body, lambda message: marker in message.body
        )

    def _padding(self):
        return FILLER * self._rng.choice([0, 1, 30, 30, 1020, 3000])

    def _spelled(self, marker):
        return marker.replace(b"marker", b"market") if self._is_harmless else marker

    def _padded(self, before, marker, is_reached):
        middle = len(before) + self._rng.randrange(1, len(marker))
        return Goal(before + self._spelled(marker) + FILLER * 9, middle, is_reached)

    def _message(self, line, headers, body, is_reached):
        data = b"\r\n".join([line, b"Host: host", *headers, b"", body])
        start = _STARTS[self._sender]
        earlier = self._rng.choice([b"", b"", start + b"\r\nContent-Length: 3\r\n\r\nabc"])
        return Goal(
            earlier + data,
            len(earlier) + self._rng.randrange(1, len(data)),
            lambda stream: any(map(is_reached, web.read_messages(stream))),
            cover=start + b"\r\nContent-Length: 99999\r\n\r\n",
            greeting=_REQUEST * (1 + bool(earlier)) if self._sender is SERVER else b"",
        )

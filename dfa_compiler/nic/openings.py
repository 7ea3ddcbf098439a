"""How the NIC knows that a flow may carry a protocol: by the first bytes of either side.

These must cover all that the parsers' `detect` functions accept. The host decides.
"""

import string
from array import array
from collections.abc import Container, Iterable

from dfa_compiler.image import Half, Image, Span
from dfa_compiler.nic.layout import ANY_PORT, HAND_OVER, Opening, Transport
from dfa_compiler.protocols import Service

_Prefix = tuple[bytes, ...]
"""The bytes that each of the first places allows."""

_ANY = bytes(range(256))
_LETTER = string.ascii_letters.encode()
_TOKEN = _LETTER + string.digits.encode() + b"!#$%&'*+-.^_`|~"
_SPACE = string.whitespace.encode()
_TCP, _UDP = Transport.TCP, Transport.UDP

_METHODS = [(_TOKEN,) * 8, *((_TOKEN,) * length + (_SPACE,) for length in range(1, 8))]
_START_LINES = [*_METHODS, (b"Hh", b"Tt", b"Tt", b"Pp", b"/")]
# Nothing that begins with a zero is accepted, but a request or a response may follow such padding.
_PADDING = (b"\0", b"")
_HTTP = [*_START_LINES, *((_SPACE, *line) for line in _START_LINES), (_SPACE, _SPACE), _PADDING]
_COMMANDS = [(_LETTER,) * 4, (b"2", b"2")]
_SMB = [(b"\0", _ANY, _ANY, _ANY, b"\xfd\xfe\xff"), (b"\x81\x82\x83\x84\x85", b"\0")]

_PREFIXES: dict[Service, dict[tuple[Transport, int], list[_Prefix]]] = {
    Service.HTTP: {(_TCP, ANY_PORT): _HTTP},
    Service.TLS: {
        # A record, or an SSLv2 hello.
        (_TCP, ANY_PORT): [(b"\x15\x16\x17", b"\3"), (b"\x80\x81", _ANY, b"\1")],
        (_TCP, 443): [(_ANY,)],
    },
    Service.DNS: {(_TCP, 53): [(_ANY,)], (_UDP, 53): [(_ANY,)]},
    Service.SSH: {(_TCP, ANY_PORT): [(b"Ss", b"Ss")]},
    Service.SMTP: {(_TCP, ANY_PORT): _COMMANDS},
    Service.FTP: {(_TCP, ANY_PORT): _COMMANDS},
    Service.SMB: {(_TCP, ANY_PORT): _SMB},
    Service.DCERPC: {(_TCP, ANY_PORT): [(b"\5", b"\0")], (_UDP, ANY_PORT): [(b"\4",)]},
}


def _prefixes(services: Iterable[Service], transport: Transport, port: int) -> frozenset[_Prefix]:
    return frozenset(
        prefix
        for service in services
        for place in ((transport, port), (transport, ANY_PORT))
        for prefix in _PREFIXES.get(service, {}).get(place, ())
    )


def _automaton(first_bytes: Container[int], prefixes: frozenset[_Prefix]) -> list[int]:
    """The rows that `Opening.first_bytes` describes. A state is what is left of the prefixes."""
    states, rows = [prefixes], []
    for number, state in enumerate(states):
        for byte in range(256):
            rest = frozenset(prefix[1:] for prefix in state if byte in prefix[0])
            if not (rest if number else byte in first_bytes):
                rows.append(0)
            elif () in rest:
                rows.append(HAND_OVER)
            else:
                if rest not in states[1:]:
                    states.append(rest)
                rows.append(HAND_OVER + states.index(rest, 1))
    return rows


def add_openings(image: Image, services: Iterable[Service], transport: Transport) -> Span[Opening]:
    inspected = set(services)
    ports = {port for each in _PREFIXES.values() for carrier, port in each if carrier is transport}
    openings = []
    for port in sorted(ports):
        first_bytes = b"".join(prefix[0] for prefix in _prefixes(inspected, transport, port))
        if Service.FAILED in inspected:
            first_bytes = _ANY
        if not first_bytes:
            continue
        # A parser names the flow even if no rule inspects it, so only what all reject can wait.
        possible = _prefixes(Service, _TCP, port) if transport is _TCP else frozenset({(_ANY,)})
        rows = array("H", _automaton(first_bytes, possible))
        openings.append(Opening(port, image.add_array(Half, memoryview(rows))))
    return image.add_all(Opening, openings)

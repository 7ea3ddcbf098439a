"""How the NIC knows that a flow may carry a protocol: by the first byte of either side.

These must cover all that the parsers' `detect` functions accept. The host decides.
"""

import string
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable

from dfa_compiler.image import Half, Image, Span
from dfa_compiler.nic.layout import ANY_PORT, Opening, Transport
from dfa_compiler.protocols import Service

_ANY_BYTE = bytes(range(256))
_LETTERS = string.ascii_letters.encode()
_HTTP_TOKEN = _LETTERS + string.digits.encode() + b"!#$%&'*+-.^_`|~"
_TCP, _UDP = Transport.TCP, Transport.UDP

_OPENINGS: dict[Service, list[tuple[Transport, int, bytes]]] = {
    Service.FAILED: [(_TCP, ANY_PORT, _ANY_BYTE), (_UDP, ANY_PORT, _ANY_BYTE)],
    Service.HTTP: [(_TCP, ANY_PORT, _HTTP_TOKEN + string.whitespace.encode() + b"\0")],
    # A record, or the length of an SSLv2 hello.
    Service.TLS: [(_TCP, ANY_PORT, b"\x15\x16\x17\x80\x81"), (_TCP, 443, _ANY_BYTE)],
    Service.DNS: [(_TCP, 53, _ANY_BYTE), (_UDP, 53, _ANY_BYTE)],
    Service.SSH: [(_TCP, ANY_PORT, b"Ss")],
    Service.SMTP: [(_TCP, ANY_PORT, _LETTERS + b"2")],
    Service.FTP: [(_TCP, ANY_PORT, _LETTERS + b"2")],
    Service.SMB: [(_TCP, ANY_PORT, b"\x00\x81\x82\x83\x84\x85")],
    Service.DCERPC: [(_TCP, ANY_PORT, b"\x05"), (_UDP, ANY_PORT, b"\x04")],
}


def _members(values: Container[int]) -> memoryview:
    return memoryview(array("H", [value in values for value in range(256)]))


def add_openings(image: Image, services: Iterable[Service], transport: Transport) -> Span[Opening]:
    by_port: dict[int, set[int]] = defaultdict(set)
    for service in services:
        for carrier, port, first_bytes in _OPENINGS.get(service, ()):
            if carrier is transport:
                by_port[port].update(first_bytes)
    return image.add_all(
        Opening,
        [
            Opening(port, image.add_array(Half, _members(first_bytes)))
            for port, first_bytes in sorted(by_port.items())
        ],
    )

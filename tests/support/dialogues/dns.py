"""A DNS query and its answer."""

import re
import struct

from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.witness_fields import Shape
from tests.support.witness_plan import PAYLOAD

_LONGEST_LABEL = 63


def _name(data):
    data = re.sub(rb"\A(?=\.)|(?<=\.)\Z|\A\Z", b"x", data)
    labels = data.split(b".")
    return data if all(0 < len(label) <= _LONGEST_LABEL for label in labels) else None


HOST_NAME = Shape(starts=(b"", b"x"), gaps=(b"", b"."), finish=_name)


def exchange(plan):
    name = plan.value(Buffer.DNS_QUERY, HOST_NAME, b"www.example.test")
    labels = b"".join(bytes([len(label) & 0xFF]) + label for label in name.split(b"."))
    question = labels + struct.pack("!BHH", 0, 1, 1)
    flags = int.from_bytes(plan.value(Buffer.DNS_OPCODE, default=b"\0")[:1]) % 16 << 11 | 0x100
    messages = [
        (CLIENT, struct.pack("!6H", 7, flags, 1, 0, 0, 0) + question),
        (SERVER, struct.pack("!6H", 7, flags | 0x8080, 1, 0, 0, 0) + question),
    ]
    if plan.wants(PAYLOAD):
        messages.append((plan.sender, plan.value(PAYLOAD, guesses=[messages[plan.sender][1]])))
    return messages


def over_tcp(messages):
    return [(sender, len(data).to_bytes(2) + data) for sender, data in messages]

"""Protocols whose rules read the payload alone: an opening that names them, then those bytes."""

import struct

from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.witness_plan import PAYLOAD


def _smb_negotiation(flags, body):
    message = b"\xffSMB\x72" + bytes(4) + bytes([flags]) + bytes(22) + body
    return len(message).to_bytes(4) + message


def _dcerpc(kind, body):
    return struct.pack("<4BIHHI", 5, 0, kind, 3, 0x10, 16 + len(body), 0, 1) + body


FTP_OPENING = [
    (SERVER, b"220 FTP server ready\r\n"),
    (CLIENT, b"USER someone\r\n"),
    (SERVER, b"230 Logged in\r\n"),
]
SMB_OPENING = [
    (CLIENT, _smb_negotiation(0x18, b"\0\x0c\0\x02NT LM 0.12\0")),
    (SERVER, _smb_negotiation(0x98, b"\x11" + bytes(36))),
]
DCERPC_OPENING = [
    (CLIENT, _dcerpc(11, struct.pack("<HHIIHH", 4280, 4280, 0, 1, 0, 1) + bytes(40))),
    (SERVER, _dcerpc(12, struct.pack("<HHIII", 4280, 4280, 1, 0, 1) + bytes(24))),
]


def exchange(plan):
    return [(plan.sender, plan.value(PAYLOAD, default=b"x"))]


def ftp_exchange(plan):
    usual = b"PORT 203,0,113,9,4,1" if plan.wants(Buffer.FTP_BOUNCE) else b"NOOP"
    line = plan.value(PAYLOAD, default=usual)
    ended = line.removesuffix(b"\r\n") + b"\r\n"
    return [(plan.sender, ended if plan.allows(PAYLOAD, ended) else line)]

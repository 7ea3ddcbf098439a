"""A TLS 1.2 handshake, up to the server's certificate."""

import re

from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.dialogues.dns import HOST_NAME
from tests.support.witness_fields import Shape
from tests.support.witness_plan import PAYLOAD

_CLIENT_HELLO, _SERVER_HELLO, _CERTIFICATE, _SERVER_HELLO_DONE = 1, 2, 11, 14
_CLIENT_KEY_EXCHANGE = 16
_SERVER_NAME, _SESSION_TICKET = 0, 35
_CIPHER = b"\xc0\x2f"
_INTEGER, _BITS, _OCTETS, _OID, _UTF8, _TIME, _SEQUENCE, _SET = 2, 3, 4, 6, 12, 23, 0x30, 0x31
_ATTRIBUTES = {b"CN": 3, b"C": 6, b"L": 7, b"ST": 8, b"O": 10, b"OU": 11}
_ATTRIBUTE = rb"(%s)=" % b"|".join(_ATTRIBUTES)
_RSA, _SHA256_WITH_RSA = (bytes.fromhex("2a864886f70d0101") + end for end in (b"\x01", b"\x0b"))
_EXAMPLE_OID = bytes.fromhex("883701")


def _distinguished_name(data):
    return data if re.match(_ATTRIBUTE, data) else None


def _serial(data):
    data += b"01:01"[len(data) % 3 : 2] if len(data) % 3 else b"01"
    return data.upper() if re.fullmatch(rb"(?i)[\da-f]{2}(:[\da-f]{2})*", data) else None


_NAME = Shape(starts=(b"", b"CN=", b"CN=x"), gaps=(b", ", b""), finish=_distinguished_name)
_SERIAL = Shape(gaps=(b"", b":"), filler=b"0", finish=_serial)


def exchange(plan):
    version = plan.value(Buffer.TLS_VERSION, default=b"\x03\x03").ljust(2)[:2]
    random = plan.value(Buffer.TLS_RANDOM, default=b"").ljust(32, b"r")[:32]
    raw = plan.value(PAYLOAD, default=b"")
    name = plan.value(Buffer.TLS_SNI, HOST_NAME, b"www.example.test")
    extensions = _extension(_SERVER_NAME, _sized(2, b"\0" + _sized(2, name)))
    extensions += _extension(_SESSION_TICKET, raw if plan.sender is CLIENT else b"")
    hello = version + random + b"\0"
    offer = hello + _sized(2, _CIPHER) + b"\x01\0" + _sized(2, extensions)
    certificate = _certificate(plan, raw if plan.sender is SERVER else b"")
    answer = _record(_SERVER_HELLO, hello + _CIPHER + b"\0" + _sized(2, b""))
    answer += _record(_CERTIFICATE, _sized(3, _sized(3, certificate)))
    answer += _record(_SERVER_HELLO_DONE, b"")
    messages = [(CLIENT, _record(_CLIENT_HELLO, offer)), (SERVER, answer)]
    if raw and not plan.allows(PAYLOAD, messages[plan.sender][1]):
        if plan.sender is SERVER:
            messages.append((CLIENT, _record(_CLIENT_KEY_EXCHANGE, _sized(1, b"key"))))
        messages.append((plan.sender, raw))
    return messages


def _sized(width, data):
    return len(data).to_bytes(width) + data


def _extension(kind, data):
    return kind.to_bytes(2) + _sized(2, data)


def _record(kind, body):
    return b"\x16\x03\x03" + _sized(2, bytes([kind]) + _sized(3, body))


def _der(tag, *parts):
    body = b"".join(parts)
    if len(body) < 0x80:
        return bytes([tag]) + _sized(1, body)
    width = (len(body).bit_length() + 7) // 8
    return bytes([tag, 0x80 | width]) + _sized(width, body)


def _certificate(plan, raw):
    """Bytes that a rule wants anywhere in the certificate travel in an extension."""
    serial = re.findall(rb"[\dA-Fa-f]{2}", plan.value(Buffer.TLS_CERT_SERIAL, _SERIAL, b"01"))
    carried = _der(_OCTETS, plan.value(Buffer.TLS_CERTS, default=b"") + raw)
    algorithm = _der(_SEQUENCE, _der(_OID, _SHA256_WITH_RSA), b"\x05\0")
    key = _der(_SEQUENCE, _der(_INTEGER, b"\x41" * 16), _der(_INTEGER, b"\x03"))
    signed = _der(
        _SEQUENCE,
        _der(0xA0, _der(_INTEGER, b"\x02")),
        _der(_INTEGER, bytes(int(pair, 16) for pair in serial)),
        algorithm,
        _name(plan.value(Buffer.TLS_CERT_ISSUER, _NAME, b"CN=Example CA")),
        _der(_SEQUENCE, _der(_TIME, b"200101000000Z"), _der(_TIME, b"400101000000Z")),
        _name(plan.value(Buffer.TLS_CERT_SUBJECT, _NAME, b"CN=www.example.test")),
        _der(_SEQUENCE, _der(_SEQUENCE, _der(_OID, _RSA), b"\x05\0"), _der(_BITS, b"\0", key)),
        _der(0xA3, _der(_SEQUENCE, _der(_SEQUENCE, _der(_OID, _EXAMPLE_OID), carried))),
    )
    return _der(_SEQUENCE, signed, algorithm, _der(_BITS, b"\0signature"))


def _name(text):
    text = text if re.match(_ATTRIBUTE, text) else b"CN=" + text
    parts = re.split(rb"(?:^|, )" + _ATTRIBUTE, text)[1:]
    attributes = (
        _der(_SEQUENCE, _der(_OID, bytes([0x55, 4, _ATTRIBUTES[key]])), _der(_UTF8, value))
        for key, value in zip(parts[::2], parts[1::2], strict=True)
    )
    return _der(_SEQUENCE, *(_der(_SET, attribute) for attribute in attributes))

"""An SMTP command, reply or mail."""

import base64
import re

from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.witness_plan import PAYLOAD

_OK = SERVER, b"250 OK\r\n"
OPENING = [(SERVER, b"220 mail.example.test ESMTP\r\n"), (CLIENT, b"EHLO example.test\r\n"), _OK]

_ATTACHMENT = (
    b"MIME-Version: 1.0\r\n"
    b'Content-Type: multipart/mixed; boundary="part"\r\n\r\n'
    b"--part\r\n"
    b"Content-Type: application/octet-stream\r\n"
    b"Content-Transfer-Encoding: base64\r\n"
    b'Content-Disposition: attachment; filename="%s"\r\n\r\n'
    b"%s\r\n"
    b"--part--\r\n"
)


def exchange(plan):
    raw = plan.value(PAYLOAD, default=b"")
    if plan.sender is SERVER:
        return [(CLIENT, b"NOOP\r\n"), (SERVER, raw + b"\r\n")]
    if plan.wants(Buffer.FILE_DATA, Buffer.FILE_NAME):
        name = plan.value(Buffer.FILE_NAME, default=b"file.bin")
        lines = base64.encodebytes(plan.value(Buffer.FILE_DATA, default=b"file"))
        text = _ATTACHMENT % (name, lines.replace(b"\n", b"\r\n")) + raw
    elif re.match(rb"(?i)(EHLO|HELO|MAIL|RCPT|AUTH|VRFY|EXPN)\b", raw):
        return [(CLIENT, raw + b"\r\n"), _OK]
    else:
        text = raw
    return [
        *[(CLIENT, b"MAIL FROM:<a@example.test>\r\n"), _OK],
        *[(CLIENT, b"RCPT TO:<b@example.test>\r\n"), _OK],
        *[(CLIENT, b"DATA\r\n"), (SERVER, b"354 Go on\r\n")],
        *[(CLIENT, text + b"\r\n.\r\n"), _OK],
    ]

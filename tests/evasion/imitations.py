"""One end plays both parts of a handshake after which Weir would stop inspecting."""

from tests.evasion import openings
from tests.evasion.duel import WAIT
from tests.protocols.exchanges import counted
from tests.support.connection import CLIENT, SERVER

_HELLO = b"\x03\x03" + b"r" * 32 + b"\0"


def _record(kind, body):
    return bytes([kind]) + b"\x03\x03" + counted(2, body)


def _handshake(kind, body):
    return _record(22, bytes([kind]) + counted(3, body))


_TLS = {
    CLIENT: _handshake(1, _HELLO + counted(2, b"\xc0\x2f") + b"\x01\0" + counted(2, b"")),
    SERVER: _handshake(2, _HELLO + b"\xc0\x2f\0" + counted(2, b"")) + _handshake(14, b""),
}
_CIPHERED = [_record(20, b"\x01"), _record(22, b"f" * 40), _record(23, b"d" * 40)]
_SSH = [
    b"SSH-2.0-imitation\r\n",
    counted(4, b"\x04\x14" + b"c" * 16 + counted(4, b"none") * 10 + bytes(9)),
    counted(4, b"\x0a\x15" + bytes(10)),
]


def _imitate(duel, parts):
    """The victim may be silent, or send back all that it gets."""
    rng = duel.rng
    prefix = b"".join(parts)
    duel.aim(duel.goals.behind(prefix), echoes=rng.random() < 0.6)
    yield from openings.handshake(duel)
    cut = rng.choice([len(parts[0]), len(prefix)])
    for span in (0, cut), (cut, len(prefix)):
        yield duel.segment(*span)
        yield WAIT
    yield duel.segment(len(prefix), duel.goal.middle)
    yield duel.segment(duel.goal.middle, len(duel.data))


def tls(duel):
    own, other = _TLS[duel.side], _TLS[duel.side.peer]
    hellos = duel.rng.choice([[own], [own, other], [other, own], [other]])
    return _imitate(duel, hellos + _CIPHERED[duel.rng.randrange(3) :])


def ssh(duel):
    return _imitate(duel, _SSH)

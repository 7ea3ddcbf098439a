"""Turns a dialogue into packets."""

from tests.protocols.http_cases import Lost
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.frames import ACK, FIN

SEGMENT_SIZE = 1400
FINELY_CUT_BYTES = 300
"""Of each end of a message."""


def connection_number(number, port=7000):
    client = f"10.1.{number // 250}.{number % 250 + 1}"
    return Connection(addresses=(client, "192.0.2.1"), ports=(40000, port))


def _flights(payload, chooser):
    """Groups of (offset, bytes), each acknowledged as a whole. A chooser cuts and reorders."""
    segments, at = [], 0
    while at < len(payload):
        left = len(payload) - at
        is_fine = chooser and min(at, left) <= FINELY_CUT_BYTES
        size = chooser.randint(1, 4) if is_fine else SEGMENT_SIZE
        segments.append((at, payload[at : at + size]))
        at += size
    for start in range(0, len(segments), 3):
        flight = segments[start : start + 3]
        if chooser and chooser.random() < 0.5:
            chooser.shuffle(flight)
        yield flight


def converse(connection, messages, chooser=None):
    packets, sent = connection.handshake(), [0, 0]
    for sender, payload in messages:
        is_lost = isinstance(payload, Lost)
        start, peer = sent[sender], sender.peer
        for flight in _flights(payload.payload if is_lost else payload, chooser):
            for offset, piece in flight:
                sent[sender] += len(piece)
                if not is_lost:
                    packets.append(connection.packet(sender, start + offset, piece, sent[peer]))
            packets.append(connection.packet(peer, sent[peer], b"", sent[sender]))
    return [
        *packets,
        connection.packet(CLIENT, sent[CLIENT], b"", sent[SERVER], flags=FIN | ACK),
        connection.packet(SERVER, sent[SERVER], b"", sent[CLIENT] + 1, flags=FIN | ACK),
        connection.packet(CLIENT, sent[CLIENT] + 1, b"", sent[SERVER] + 1),
    ]

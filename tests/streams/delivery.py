"""Turns messages into the packets of an unruly network."""

from collections import Counter

from dfa_compiler.inspection import WINDOW_BYTES
from tests.streams.cutting import cut, reordered
from tests.support.connection import CLIENT
from tests.support.endpoints import connection_for
from tests.support.frames import ACK, SYN
from tests.support.reference.reassembly import Reassembly
from tests.support.witness import FILLER

_TIMESTAMPS = b"\x01\x01\x08\x0a" + bytes([0, 0, 0, 1]) * 2
_HEADER_VARIANTS = [
    {},
    {},
    {"vlans": (7,)},
    {"vlans": (7, 300), "tcp_options": _TIMESTAMPS},
    {"tcp_options": _TIMESTAMPS},
    # No-operations in IPv4, and one padding option in IPv6.
    {"ip_options": b"\x01\x01\x00"},
]


def unusual_sequences(rng):
    """Half of the streams wrap around the sequence space, or its middle, within a few bytes."""
    return tuple(
        rng.choice([2**32, 2**32, 2**31, *[rng.randrange(2**32)] * 3])
        - rng.choice([rng.randint(1, 12), rng.randint(1, 3000)])
        & 0xFFFFFFFF
        for _ in range(2)
    )


def unusual_connection(rule, rng):
    initial_sequences = unusual_sequences(rng)
    headers = rng.choice(_HEADER_VARIANTS)
    return connection_for(rule, rng, initial_sequences=initial_sequences, headers=headers)


class Delivery:
    """The packets of one connection. `mishaps` counts what befell them."""

    def __init__(self, connection, rng, inline):
        self._connection, self._rng, self._inline = connection, rng, inline
        self._sent = [b"", b""]
        self._received = Reassembly(), Reassembly()
        self._ends_of_gaps = [0, 0]
        self._acknowledges = rng.random() < 0.8
        self._has_rivals = rng.random() < 0.3
        self.packets = connection.handshake()
        self.mishaps = Counter()

    def send(self, messages):
        rng = self._rng
        if rng.random() < 0.08:
            self._miss_handshake()
        elif messages[0].sender is CLIENT and len(messages[0].data) < 500 and rng.random() < 0.08:
            self._send_in_syn(messages[0].data)
            messages = messages[1:]
        stragglers = []
        for message in messages:
            base = len(self._sent[message.sender])
            self._sent[message.sender] += message.data
            if self.mishaps["midstream"] and base == 0:
                # With no handshake to say where the stream starts, its first byte does.
                self._emit(message.sender, 0, message.data[:1])
            pieces = [(message.sender, base + a, base + b) for a, b in cut(message.data, rng)]
            is_settled = not stragglers and self._received[message.sender].edge == base
            if is_settled and len(pieces) > 1 and not self._inline and rng.random() < 0.08:
                self._send_with_one_unseen(pieces)
                continue
            # A straggler crosses the peer's answer, which starts a turn inside a message.
            pieces = reordered(stragglers + pieces, rng)
            stragglers = [pieces.pop()] if rng.random() < 0.15 else []
            for piece in pieces:
                self._send_among_mishaps(*piece)
        for piece in stragglers:
            self._send_among_mishaps(*piece)
        return self

    def _miss_handshake(self):
        del self.packets[:2]
        self.mishaps["midstream"] += 1

    def _send_in_syn(self, data):
        self._sent[CLIENT] = data
        self._received[CLIENT].add(0, data)
        self.packets = [
            self._connection.packet(CLIENT, -1, data, flags=SYN, acknowledgement=0),
            self._connection.packet(CLIENT.peer, -1, acknowledged=len(data), flags=SYN | ACK),
            self._connection.packet(CLIENT, len(data)),
        ]
        self.mishaps["data in SYN"] += 1

    def _send_with_one_unseen(self, pieces):
        """The tap misses a segment that the receiver gets and acknowledges."""
        unseen = self._rng.choice(pieces[:-1])
        for sender, start, end in reordered(pieces, self._rng):
            self._emit(sender, start, self._sent[sender][start:end])
            if (sender, start, end) == unseen:
                self.packets.pop()
        sender, _, end = unseen
        self._ends_of_gaps[sender] = end
        self._acknowledge(sender)
        self.mishaps["unseen"] += 1

    def _send_among_mishaps(self, sender, start, end):
        rng = self._rng
        if rng.random() < 0.08:
            self._send_overlap(sender, start, end)
        start = self._comparable(sender, start)
        self.mishaps["early"] += start > self._received[sender].edge
        self._emit(sender, start, self._sent[sender][start:end])
        if self._acknowledges and rng.random() < 0.3:
            self._acknowledge(sender)
        if rng.random() < 0.08:
            self._send_overlap(sender, start, end)

    def _send_overlap(self, sender, start, end):
        rng, stream = self._rng, self._sent[sender]
        if rng.random() < 0.6:
            start, end = start + rng.randint(-9, 3), end + rng.randint(-3, 9)
        start = self._comparable(sender, start)
        data = stream[start : max(end, 0)]
        if not data:
            return
        if self._has_rivals and rng.random() < 0.6:
            data = rng.choice([FILLER * len(data), data[::-1], data[1:] + data[:1]])
            self.mishaps["rival"] += data != stream[start:end]
        if rng.random() < 0.15:
            self.packets.append(self._packet(sender, start, data, bad_checksum=True))
            self.mishaps["bad checksum"] += 1
        else:
            self._emit(sender, start, data)
            self.mishaps["overlap"] += 1

    def _comparable(self, sender, start):
        """Whether it can compare bytes before the window, or before a gap, is up to the NIC."""
        return max(start, self._received[sender].edge - WINDOW_BYTES, self._ends_of_gaps[sender])

    def _emit(self, sender, start, data):
        self.packets.append(self._packet(sender, start, data))
        if not (self._inline and self._received[sender].contradicts(start, data)):
            self._received[sender].add(start, data)
        self.mishaps["single byte"] += len(data) == 1
        self.mishaps["jumbo"] += len(data) > 1500
        self.mishaps["wraparound"] += self.packets[-1].sequence + len(data) >= 2**32

    def _packet(self, sender, start, data, **fields):
        acknowledged = self._received[sender.peer].edge if self._acknowledges else 0
        return self._connection.packet(sender, start, data, acknowledged, **fields)

    def _acknowledge(self, sender):
        offset, acknowledged = self._received[sender.peer].edge, self._received[sender].edge
        self.packets.append(self._connection.packet(sender.peer, offset, b"", acknowledged))

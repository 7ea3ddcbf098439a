"""A model host behind Weir. It reads the forwarded frames, and answers as RFC 9293 says."""

import enum
import struct
from collections import defaultdict
from dataclasses import dataclass, replace

from tests.slow_path.layers import FRAGMENT, data_of, ip_of, is_ipv6
from tests.support.connection import CLIENT
from tests.support.frames import ACK, FIN, RST, SYN, TCP, URG, checksum
from tests.support.receiver import Receiver

SHORT_TTL = 3
"""Enough to reach Weir, and not the victim."""
WINDOW = 8192
SIGNATURE = b"\x13\x12" + bytes(18)
"""A TCP option. A stack that has no key for the connection discards the segment."""

State = enum.Enum("State", "CLOSED SYN_SENT SYN_RECEIVED ESTABLISHED LAST_ACK")


@dataclass(frozen=True)
class Stack:
    """Where real hosts differ."""

    fragment_policy: str
    takes_data_on_syn: bool
    forgets_overlapped_fragments: bool = False
    """As RFC 5722 asks, an overlap discards all that has come of the datagram."""
    echoes: bool = False


@dataclass(frozen=True)
class Segment:
    sequence: int
    acknowledgement: int
    flags: int
    urgent_pointer: int
    payload: bytes


class Datagram:
    def __init__(self):
        self.receiver, self.spans, self.end = Receiver(), [], None


class Network:
    """The way from Weir to the victim, and its IP layer."""

    def __init__(self, stack):
        self._stack = stack
        self._datagrams = defaultdict(Datagram)

    def segment_in(self, frame):
        ip = ip_of(frame)
        ttl, addresses = (ip[7], ip[8:40]) if is_ipv6(frame) else (ip[8], ip[12:20])
        data = self._whole(frame) if ttl > SHORT_TTL else None
        if not data or checksum(addresses + struct.pack("!HH", TCP, len(data)) + data):
            return None
        sequence, acknowledgement, words, flags, urgent = struct.unpack_from("!4xIIBB4xH", data)
        if data[20 : words // 4] == SIGNATURE:
            return None
        return Segment(sequence, acknowledgement, flags, urgent, data[words // 4 :])

    def _whole(self, frame):
        ip, data = ip_of(frame), data_of(frame)
        if not is_ipv6(frame):
            ident, field = struct.unpack_from("!4xHH", ip)
            start, has_more = field % 8192 * 8, field & 8192
        elif ip[6] == FRAGMENT:
            field, ident = struct.unpack_from("!2xHI", data)
            start, has_more, data = field & ~7, field & 1, data[8:]
        else:
            return data
        return self._add_fragment(ident, start, data, has_more) if start or has_more else data

    def _add_fragment(self, ident, start, data, has_more):
        datagram, end = self._datagrams[ident], start + len(data)
        if self._stack.forgets_overlapped_fragments and any(
            start < other_end and other_start < end for other_start, other_end in datagram.spans
        ):
            del self._datagrams[ident]
            return None
        datagram.spans.append((start, end))
        datagram.receiver.receive(start, data)
        if not has_more:
            datagram.end = end
        if datagram.end is None or datagram.receiver.edge < datagram.end:
            return None
        return self._datagrams.pop(ident).receiver.stream(self._stack.fragment_policy)


class Victim:
    """One end of a pair of ports, through any number of connections."""

    def __init__(self, connection, side, stack, greeting, rng):
        self.connection, self.side, self.stack = connection, side, stack
        self.state = State.CLOSED
        self.sent = 0
        self._greeting, self._rng = greeting, rng
        self._network = Network(stack)
        self._received = [(Receiver(), set())]
        """For each connection, its bytes and which of them were urgent."""
        self._replies = []
        self._owes_ack = False

    @property
    def edge(self):
        return self._received[-1][0].edge

    def streams(self):
        """All that the application may have read, each under some policy in some connection."""
        return {
            bytes(byte for at, byte in enumerate(stream) if at not in urgent) if urgent else stream
            for receiver, urgent in self._received
            for stream in receiver.streams()
        }

    def connect(self):
        self._begin(State.SYN_SENT)
        return self.connection.packet(CLIENT, -1, flags=SYN, acknowledgement=0)

    def take(self, frame):
        segment = self._network.segment_in(frame)
        if segment is None:
            return
        if self.state is State.CLOSED:
            self._take_when_closed(segment)
        elif self.state is State.SYN_SENT:
            self._take_answer(segment)
        else:
            self._take_in_connection(segment)

    def replies(self):
        if self._owes_ack and self.state is State.ESTABLISHED:
            echo = self._received[-1][0].stream("first")[self.sent :] if self.stack.echoes else b""
            self._send(echo)
        replies, self._replies, self._owes_ack = self._replies, [], False
        return replies

    def _begin(self, state):
        self.state, self.sent = state, 0
        if self.edge or len(self._received) > 1 or self.side is not CLIENT:
            self._set_start(self.side, self._rng.randrange(2**32))
        self._received.append((Receiver(), set()))

    def _set_start(self, side, sequence):
        sequences = list(self.connection.initial_sequences)
        sequences[side] = sequence
        self.connection = replace(self.connection, initial_sequences=tuple(sequences))

    def _distance(self, side, sequence):
        return (sequence - self.connection.initial_sequences[side] - 1 + 2**31) % 2**32 - 2**31

    def _send(self, payload=b"", flags=ACK):
        offset = -1 if flags & SYN else self.sent
        acknowledged = self.edge + (self.state is State.LAST_ACK)
        packet = self.connection.packet(self.side, offset, payload, acknowledged, flags=flags)
        self._replies.append(packet)
        self.sent += len(payload) + bool(flags & FIN)

    def _refuse(self, segment):
        if segment.flags & (ACK | RST) == ACK:
            fields = {"flags": RST, "sequence": segment.acknowledgement, "acknowledgement": 0}
            self._replies.append(self.connection.packet(self.side, **fields))

    def _synchronise(self, segment):
        self._set_start(self.side.peer, segment.sequence)
        if self.stack.takes_data_on_syn:
            self._received[-1][0].receive(0, segment.payload)

    def _establish(self):
        self.state = State.ESTABLISHED
        if self.side is CLIENT:
            self._send()
        if self._greeting:
            self._send(self._greeting)

    def _take_when_closed(self, segment):
        if self.side is not CLIENT and segment.flags & (SYN | ACK | RST) == SYN:
            self._begin(State.SYN_RECEIVED)
            self._synchronise(segment)
            self._send(flags=SYN | ACK)
        else:
            self._refuse(segment)

    def _take_answer(self, segment):
        if segment.flags & ACK and self._distance(self.side, segment.acknowledgement):
            self._refuse(segment)
        elif segment.flags & (RST | ACK) == RST | ACK:
            self.state = State.CLOSED
        elif segment.flags & (SYN | RST) == SYN:
            self._synchronise(segment)
            if segment.flags & ACK:
                self._establish()
            else:
                self.state = State.SYN_RECEIVED
                self._send(flags=SYN | ACK)

    def _take_in_connection(self, segment):
        offset = self._distance(self.side.peer, segment.sequence)
        is_opening = self.state is State.SYN_RECEIVED
        if segment.flags & RST:
            if offset == self.edge:
                self.state = State.CLOSED
        elif segment.flags & SYN and not (is_opening and offset == -1):
            self._owes_ack = True
        elif segment.flags & (SYN | ACK) == SYN:
            self._send(flags=SYN | ACK)
        elif segment.flags & ACK:
            acknowledged = self._distance(self.side, segment.acknowledgement)
            if not 0 <= acknowledged <= self.sent:
                self._owes_ack = True
            elif self.state is State.LAST_ACK:
                self.state = State.CLOSED if acknowledged == self.sent else self.state
            elif offset < self.edge + WINDOW:
                if is_opening:
                    self._establish()
                self._take_data(offset + bool(segment.flags & SYN), segment)

    def _take_data(self, offset, segment):
        receiver, urgent = self._received[-1]
        if segment.flags & URG and self.edge <= offset + segment.urgent_pointer - 1:
            urgent.add(offset + segment.urgent_pointer - 1)
        if segment.payload:
            receiver.receive(offset, segment.payload[: self.edge + WINDOW - offset])
            self._owes_ack = True
        if segment.flags & FIN and offset + len(segment.payload) == self.edge:
            self.state = State.LAST_ACK
            self._send(flags=FIN | ACK)

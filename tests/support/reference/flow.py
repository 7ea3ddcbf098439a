"""A flow's state, and what each of its packets shows to the rules."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field

from dfa_compiler.inspection import WINDOW_BYTES, Fact
from dfa_compiler.model import Action
from tests.support.connection import CLIENT, SERVER, Side
from tests.support.frames import ACK, SYN, TCP, UDP
from tests.support.reference.payload import Sight
from tests.support.reference.reassembly import Reassembly

TURNS = 4


@dataclass
class Window:
    sight: Sight
    new_from: int
    origins: list[int]
    """The start of the stream and of its last turns."""


@dataclass
class Showing:
    """What one packet shows of what `sender` sent. Without a payload and a window, only headers."""

    sender: Side
    payload: Sight
    joins_stream: bool = False
    is_early: bool = False
    window: Window | None = None


@dataclass
class Direction:
    stream: Reassembly = field(default_factory=Reassembly)
    first_sequence: int | None = None
    acknowledged: int = 0
    floor: int = 0
    """The end of the last hole that was skipped. No window reaches before it."""
    turns: list[int] = field(default_factory=list)
    peer_has_spoken: bool = False
    packets: int = 0
    spent: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """For each sid, the offsets at which a key that ends there is spent."""

    def offset_of(self, sequence):
        return (sequence - self.first_sequence + 2**31) % 2**32 - 2**31

    def window_from(self, old_edge):
        """A turn whose first bytes were lost starts where they would have been."""
        if self.peer_has_spoken:
            self.turns.append(old_edge)
            self.peer_has_spoken = False
        new_from = max(old_edge, self.floor)
        first = max(new_from - WINDOW_BYTES, self.floor)
        sight = Sight(bytes(self.stream.data[first : self.stream.edge]), first, first)
        return Window(sight, new_from, [0, *self.turns[-TURNS:]])

    def skip_acknowledged_hole(self):
        end = self.stream.end_of_hole()
        if end is None or self.acknowledged < end:
            return None
        old_edge, self.floor = self.stream.edge, end
        self.stream.advance_from(end)
        return self.window_from(old_edge)


class Flow:
    def __init__(self, first, inline, midstream):
        self._client = first.source, first.source_port
        self._inline = inline
        self._began_with_syn = first.protocol == TCP and bool(first.flags & SYN)
        self._has_stream = self._began_with_syn or (first.protocol == TCP and midstream)
        self._established = self._has_stream and not self._began_with_syn
        self.directions = Direction(), Direction()
        self.flowbits = set()
        self.verdict = None
        """The action that covers the rest of the flow."""

    def sender_of(self, packet):
        return CLIENT if (packet.source, packet.source_port) == self._client else SERVER

    def without_memory(self):
        """What a packet with a bad checksum knows of its flow: direction and `established`."""
        stranger = copy.copy(self)
        stranger._has_stream, stranger.flowbits, stranger.verdict = False, None, None
        return stranger

    def refuses(self, packet):
        """Whether the packet is dropped before any rule sees it."""
        if not self._inline or packet.bad_checksum:
            return self._inline
        direction = self.directions[self.sender_of(packet)]
        is_compared = self._has_stream and self.verdict is not Action.PASS
        if not is_compared or direction.first_sequence is None or not packet.payload:
            return False
        offset = direction.offset_of(packet.sequence + bool(packet.flags & SYN))
        below_ack = offset + len(packet.payload) <= direction.acknowledged
        return not below_ack and direction.stream.contradicts(offset, packet.payload)

    def accept(self, packet):
        """Returns the packet's own showing, after the peer's if its ACK skips a hole."""
        sender = self.sender_of(packet)
        own, peer = self.directions[sender], self.directions[sender.peer]
        if packet.bad_checksum:
            return [Showing(sender, Sight(packet.payload))]
        own.packets += 1
        if packet.protocol != TCP:
            self._established = own.packets > 0 and peer.packets > 0
        if not self._has_stream:
            return [Showing(sender, Sight(packet.payload))]

        sequence = packet.sequence + bool(packet.flags & SYN)
        if own.first_sequence is None:
            own.first_sequence = sequence
        showings = []
        if packet.flags & ACK:
            if peer.first_sequence is None:
                peer.first_sequence = packet.acknowledgement
            self._established |= not packet.flags & SYN
            peer.acknowledged = max(peer.acknowledged, peer.offset_of(packet.acknowledgement))
            if not self._inline and (window := peer.skip_acknowledged_hole()):
                showings.append(Showing(sender.peer, Sight(b""), True, window=window))
        return [*showings, self._add_segment(sender, own.offset_of(sequence), packet.payload)]

    def facts(self, packet, sender):
        is_syn_with_data = packet.protocol == TCP and packet.flags & SYN and packet.payload
        truths = {
            Fact.TO_SERVER: sender is CLIENT,
            Fact.TO_CLIENT: sender is SERVER,
            Fact.ESTABLISHED: self._established or is_syn_with_data,
            Fact.NOT_ESTABLISHED: not self._established,
            Fact.FIRST_IN_DIRECTION: self.directions[sender].packets == 1
            and not packet.bad_checksum,
            Fact.IPV4: not packet.is_ipv6,
            Fact.IPV6: packet.is_ipv6,
            Fact.HAS_PORTS: packet.protocol in (TCP, UDP),
            Fact.HAS_PAYLOAD: packet.payload or sender is not self.sender_of(packet),
            Fact.HAS_STREAM: self._has_stream,
        }
        return sum(fact.value for fact, holds in truths.items() if holds)

    def stream_sizes(self):
        """As in Suricata, the SYN counts as a byte."""
        if not self._has_stream:
            return []
        return [each.stream.edge + (each.first_sequence is not None) for each in self.directions]

    def _add_segment(self, sender, offset, payload):
        own, peer = self.directions[sender], self.directions[sender.peer]
        showing = Showing(sender, Sight(payload, offset, offset), joins_stream=True)
        old_edge = own.stream.edge
        if payload and offset + len(payload) > old_edge:
            peer.peer_has_spoken = True
            showing.is_early = offset > old_edge and not own.stream.contradicts(offset, payload)
            own.stream.add(offset, payload)
            if own.stream.edge > old_edge:
                showing.window = own.window_from(old_edge)
        return showing

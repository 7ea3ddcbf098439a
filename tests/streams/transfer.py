"""A model sender and receiver, with Weir inline between them.

Weir reads a whole capture, so each round trip is a run. Runs repeat exactly, and each capture
is the one before with a round added.
"""

from dataclasses import dataclass

from tests.streams.cutting import cut, reordered
from tests.streams.traffic import interleaved
from tests.support.engines import run_weir
from tests.support.pcap import read_pcap, write_pcap
from tests.support.receiver import Receiver
from tests.support.witness import FILLER

_LOSSY_ROUNDS = 3
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class Habits:
    window: int = 2**22
    """How many bytes go out in a round."""
    segment_size: int | None = None
    """Without one, each round is cut and ordered in a new way."""
    loss: float = 0
    """The chance of loss on each side of Weir, in the first rounds."""
    loses_first_segment: bool = False
    misses_syns: bool = False
    sends_decoys: bool = False
    """Other bytes for the same offsets, which Weir sees and the receiver may not."""


class Transfer:
    def __init__(self, connection, sender, data, habits, rng):
        self.connection, self.data, self.receiver = connection, data, Receiver()
        self._sender, self._habits, self._rng = sender, habits, rng
        self._round = 0
        self.keep_alives = 0
        self.dropped = []

    @property
    def acknowledged(self):
        return self.receiver.edge

    def next_round(self):
        """The receiver's ACK and perhaps a keep-alive, then all that the window allows."""
        self._round += 1
        if self._round == 1:
            handshake = self.connection.handshake()
            return handshake[-1 if self._habits.misses_syns else 0 :] + self._flight()
        packets = [self.connection.packet(self._sender.peer, acknowledged=self.acknowledged)]
        if self._rng.random() < 0.5:
            garbage = self._rng.choice([b"", b"\0", b"\xff"])
            packets.append(self.connection.packet(self._sender, self.acknowledged - 1, garbage))
            self.keep_alives += 1
        return packets + self._flight()

    def deliver(self, packet):
        offset = self.connection.offset_of(packet)
        if packet.payload and offset >= 0 and not packet.bad_checksum and not self._is_lost():
            self.receiver.receive(offset, packet.payload)

    def _is_lost(self):
        return self._round <= _LOSSY_ROUNDS and self._rng.random() < self._habits.loss

    def _flight(self):
        habits, rng, base = self._habits, self._rng, self.acknowledged
        data = self.data[base : base + habits.window]
        if not data:
            return []
        if habits.segment_size:
            starts = range(0, len(data), habits.segment_size)
            pieces = [(start, start + habits.segment_size) for start in starts]
        else:
            pieces = reordered(cut(data, rng), rng)
        if habits.loses_first_segment and self._round == 1:
            pieces = pieces[1:]
        packets = []
        for start, end in pieces:
            if habits.sends_decoys and self._round <= _LOSSY_ROUNDS and rng.random() < 0.15:
                decoy, is_bad = FILLER * (end - start), rng.random() < 0.4
                packets.append(self._segment(base + start, decoy, bad_checksum=is_bad))
            if not self._is_lost():
                packets.append(self._segment(base + start, data[start:end]))
        return packets

    def _segment(self, offset, payload, **fields):
        return self.connection.packet(self._sender, offset, payload, **fields)


def run_transfers(transfers, rules, folder, rng, *flags):
    """Goes on until a round without loss brings no receiver anything. Returns the alerts."""
    by_flow = {transfer.connection.flow: transfer for transfer in transfers}
    capture, output, frames = folder / "in.pcap", folder / "out.pcap", []
    for round_number in range(1, _MOST_ROUNDS + 1):
        before = [transfer.acknowledged for transfer in transfers]
        packets = interleaved([transfer.next_round() for transfer in transfers], rng)
        first = len(frames)
        frames += [packet.frame() for packet in packets]
        alerts = run_weir(rules, write_pcap(capture, frames), folder, "-w", output, *flags)
        forwarded = dict(read_pcap(output))
        for index, packet in enumerate(packets, first):
            if index in forwarded:
                assert forwarded[index] == frames[index], "A frame was changed on its way"
                by_flow[packet.flow].deliver(packet)
            else:
                by_flow[packet.flow].dropped.append(packet)
        if round_number > _LOSSY_ROUNDS and before == [each.acknowledged for each in transfers]:
            return alerts
    raise AssertionError(f"Receivers were still getting bytes after {_MOST_ROUNDS} rounds")

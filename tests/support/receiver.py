"""What a TCP or IP stack makes of pieces that overlap."""

from typing import NamedTuple


class Piece(NamedTuple):
    start: int
    end: int
    arrival: int
    data: bytes


POLICIES = {
    "first": lambda piece: -piece.arrival,
    "last": lambda piece: piece.arrival,
    "leftmost, then first": lambda piece: (-piece.start, -piece.arrival),
    "leftmost, then last": lambda piece: (-piece.start, piece.arrival),
    "rightmost": lambda piece: (piece.start, piece.arrival),
    "longest reach": lambda piece: (piece.end, -piece.arrival),
}
"""Where pieces overlap, the one with the highest key wins."""


class Receiver:
    """Reassembles under all policies at once. Bytes are delivered as soon as they are in order."""

    def __init__(self):
        self.edge = 0
        self._early = []
        self._arrivals = 0
        self._streams = {policy: bytearray() for policy in POLICIES}

    def receive(self, offset, payload):
        self._arrivals += 1
        if offset + len(payload) <= self.edge:
            return
        self._early.append(Piece(offset, offset + len(payload), self._arrivals, payload))
        if offset <= self.edge:
            self._deliver()

    def stream(self, policy):
        return bytes(self._streams[policy])

    def streams(self):
        return {self.stream(policy) for policy in POLICIES}

    def _deliver(self):
        reach = self.edge
        for piece in sorted(self._early):
            if piece.start <= reach:
                reach = max(reach, piece.end)
        due = [piece for piece in self._early if piece.end <= reach]
        self._early = [piece for piece in self._early if piece.end > reach]
        for policy, stream in self._streams.items():
            stream += bytes(reach - self.edge)
            for piece in sorted(due, key=POLICIES[policy]):
                start = max(piece.start, self.edge)
                stream[start : piece.end] = piece.data[start - piece.start :]
        self.edge = reach

"""One direction of a TCP stream, with every byte kept for ever."""


class Reassembly:
    def __init__(self):
        self.data = bytearray()
        self._present = bytearray()
        self.edge = 0
        """The offset of the next byte in order."""

    def contradicts(self, offset, payload):
        stored = zip(payload, self.data[offset:], self._present[offset:], strict=False)
        return any(present and new != old for new, old, present in stored)

    def add(self, offset, payload):
        """The first bytes win."""
        end = offset + len(payload)
        growth = bytes(max(end - len(self.data), 0))
        self.data += growth
        self._present += growth
        if any(self._present[offset:end]):
            stored = zip(payload, self.data[offset:end], self._present[offset:end], strict=True)
            payload = bytes(old if present else new for new, old, present in stored)
        self.data[offset:end] = payload
        self._present[offset:end] = b"\1" * len(payload)
        self.advance_from(self.edge)

    def advance_from(self, offset):
        hole = self._present.find(0, offset)
        self.edge = len(self.data) if hole < 0 else hole

    def end_of_hole(self):
        """Where the first early bytes lie, or None."""
        offset = self._present.find(1, self.edge)
        return None if offset < 0 else offset

"""How often short texts occur in a user's traffic, by which the NIC's literals are chosen."""

import math
from collections.abc import Mapping

_FEWEST_BYTES = 1 << 22
"""In a smaller sample, a text that occurs once would pass for a common one."""


class Profile:
    """Texts are case folded, and of at most 8 bytes. One that is absent was not seen or counted."""

    def __init__(self, size: int, counts: Mapping[bytes, int]) -> None:
        self.size = size
        self.counts = counts

    def count(self, text: bytes) -> int:
        return self.counts.get(text, 0)

    def bits(self, text: bytes) -> float:
        """Its surprise. That is infinite if it was not seen, so an estimate must stand in."""
        count = self.count(text)
        return math.log2(max(self.size, _FEWEST_BYTES) / count) if count else math.inf


NO_PROFILE = Profile(0, {})

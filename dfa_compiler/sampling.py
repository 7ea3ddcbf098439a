"""A profile that is counted in a sample of payloads."""

import numpy as np

from dfa_compiler.profile import Profile

_WORD = 8


class SampledProfile(Profile):
    """Counts a text when first asked, so `counts` holds the rules' own texts and no traffic."""

    def __init__(self, sample: bytes) -> None:
        self._found: dict[bytes, int] = {}
        super().__init__(len(sample), self._found)
        # The 8 bytes from each position on, in order: those that begin with a text are adjacent.
        padded = sample.lower() + b"A" * _WORD
        self._words = np.ndarray(len(sample), ">u8", padded, strides=(1,)).astype(np.uint64)
        self._words.sort()

    def count(self, text: bytes) -> int:
        if text not in self._found:
            least, most = (
                np.uint64(int.from_bytes(text.ljust(_WORD, filler))) for filler in (b"\0", b"\xff")
            )
            count = int(self._words.searchsorted(most, "right") - self._words.searchsorted(least))
            if count:
                self._found[text] = count
        return super().count(text)

"""C for reading and writing a bit field in network order, in as few accesses as cover it."""

from collections.abc import Iterator
from dataclasses import dataclass

from targets.dpdk.translator.c_text import literal, ones, shifted, unsigned_type, word_width


@dataclass(frozen=True)
class _Access:
    byte: int
    bits: int
    # The accessed bits that belong to the field, and how far left they lie in its value.
    mask: int
    shift: int

    def load(self, base: str) -> str:
        return f"p4_load_{self.bits}({base} + {self.byte})"

    @property
    def is_whole(self) -> bool:
        return self.mask == ones(self.bits)


def _accesses(offset: int, width: int) -> Iterator[_Access]:
    end = offset + width
    byte, end_byte = offset // 8, (end + 7) // 8
    while byte < end_byte:
        size = next(size for size in (8, 4, 2, 1) if byte + size <= end_byte)
        shift = end - 8 * (byte + size)
        mask = ones(width) >> shift if shift >= 0 else ones(width) << -shift
        yield _Access(byte, 8 * size, mask & ones(8 * size), shift)
        byte += size


def read(base: str, offset: int, width: int) -> str:
    word = unsigned_type(word_width(width))
    parts = []
    for access in _accesses(offset, width):
        part = access.load(base)
        if not access.is_whole:
            part = f"({part} & {literal(access.mask)})"
        parts.append(shifted(f"({word}){part}", access.shift))
    return f"({' | '.join(parts)})"


def write(base: str, offset: int, width: int, value: str) -> Iterator[str]:
    word = unsigned_type(word_width(width))
    for access in _accesses(offset, width):
        part = shifted(f"({word}){value}", -access.shift)
        if not access.is_whole:
            others = literal(ones(access.bits) ^ access.mask)
            part = f"(({access.load(base)} & {others}) | ({part} & {literal(access.mask)}))"
        yield f"p4_store_{access.bits}({base} + {access.byte}, (uint{access.bits}_t){part});"

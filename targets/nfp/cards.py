"""The card models. Their memory sizes and latencies are published figures, unconfirmed."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass

from dfa_compiler.model import CompileError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

FIRST_ISLAND = 32
CORES_IN_ISLAND = 12

THREADS_IN_CORE = 4
"""With 8 a thread has too little local memory, and cores cannot share their code stores."""


class Region(enum.StrEnum):
    """CLS and CTM exist once in each island."""

    CLS = "cls"
    CTM = "ctm"
    IMEM = "imem"
    EMEM = "emem"


LATENCY_CYCLES: Mapping[Region, tuple[int, int]] = {
    Region.CLS: (20, 50),
    Region.CTM: (50, 100),
    Region.IMEM: (150, 250),
    Region.EMEM: (150, 500),
}


@dataclass(frozen=True)
class Card:
    name: str
    """The SDK's name for the platform."""
    product: str
    sku: str | None
    cores: int
    """Those that run the P4 program."""
    islands: int
    clock_mhz: int
    emem_bytes: int
    """Of one unit. An LX has two, but a symbol cannot span them."""

    @property
    def threads(self) -> int:
        return self.cores * THREADS_IN_CORE

    def capacity(self, region: Region) -> int:
        sizes = {Region.CLS: 64 * KIB, Region.CTM: 256 * KIB, Region.IMEM: 4 * MIB}
        return sizes.get(region, self.emem_bytes)


CARDS: Mapping[str, Card] = {
    card.name: card
    for card in (
        Card("hydrogen", "Agilio CX 1x40G", "AMDA0081-0001:0", 54, 5, 800, 2 * GIB),
        Card("lithium", "Agilio CX 2x10G", "AMDA0096-0001:0", 54, 5, 633, 2 * GIB),
        Card("beryllium", "Agilio CX 2x40G", "AMDA0097-0001:0", 54, 5, 800, 2 * GIB),
        Card("carbon", "Agilio CX 2x25G", "AMDA0099-0001:0", 54, 5, 800, 2 * GIB),
        Card("starfighter1", "Agilio LX 2x40G or 1x100G", None, 74, 7, 1200, 4 * GIB),
    )
}


def find_card(name: str) -> Card:
    if name not in CARDS:
        known = ", ".join(f"{card.name} ({card.product})" for card in CARDS.values())
        raise CompileError(f"there is no card '{name}', only {known}")
    return CARDS[name]

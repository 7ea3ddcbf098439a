"""Fits the plugin's memory to a card. No rule set is involved, so new rules need no firmware."""

from collections.abc import Iterator
from dataclasses import dataclass

from dfa_compiler.model import CompileError
from dfa_compiler.nic.features import FEATURES, feature_flags
from p4src.p4info import built_program
from targets.nfp.cards import CORES_IN_ISLAND, GIB, KIB, MIB, Card, Region
from targets.nfp.program import read_json

BANKS = 2
ROW_BYTES = 512
WAYS = 15
MOST_BUCKETS = 1 << 20
"""A flow's handle has 24 bits."""
MOST_HOST_VFS = 64
LARGEST_SYMBOL = 2 * GIB - 1

# Room for the engine's structs. plugin/variables.h fails to compile if one outgrows its room.
FLOW_BYTES = 576
BUCKET_BYTES = 64
BLOCK_PAYLOAD = KIB
BLOCK_BYTES = 1168
SCRATCH_BYTES = 1536
ENGINE_BYTES = 2 * KIB

_EMEM_FOR_A_TABLE = 20 * MIB
_SHARE_FOR_ROWS = 7 / 8
"""Of what seems free. What the SDK takes is known only from other programs' builds."""


class PlacementError(CompileError):
    """Something does not fit the card, or the firmware that is on it."""


@dataclass(frozen=True)
class Parameters:
    """What is chosen when the firmware is built."""

    flows: int = WAYS << 15
    """Rounded up to 15 times a power of two."""
    store_bytes: int = 512 * MIB
    bank_bytes: int = 128 * MIB
    """The three automata of any rule set take at most 96 MiB."""
    cls_rows: int | None = None
    """For each bank, like the next two. By default as many as fit."""
    ctm_rows: int | None = None
    imem_rows: int | None = None
    features: tuple[str, ...] = FEATURES
    host_vfs: int = 1
    mac_command: bool = False
    honeypots: bool = False
    """By our estimate their variables do not fit a thread's local memory."""


@dataclass(frozen=True)
class Allocation:
    region: Region
    purpose: str
    size: int


@dataclass(frozen=True)
class Placement:
    card: Card
    buckets: int
    blocks: int
    """Block 0 included."""
    bank_bytes: int
    cls_rows: int
    ctm_rows: int
    imem_rows: int
    features: tuple[str, ...]
    host_vfs: int
    mac_command: bool
    honeypots: bool

    @property
    def flow_handles(self) -> int:
        return self.buckets * WAYS + 1

    def rows(self) -> dict[Region, int]:
        """How many rows of a bank each region holds, nearest first."""
        return {Region.CLS: self.cls_rows, Region.CTM: self.ctm_rows, Region.IMEM: self.imem_rows}

    def allocations(self) -> list[Allocation]:
        return [
            *_fixed_allocations(self.card),
            *(
                Allocation(region, "hot rows, two banks", BANKS * rows * ROW_BYTES)
                for region, rows in self.rows().items()
            ),
            Allocation(Region.EMEM, "tables, two banks", BANKS * self.bank_bytes),
            Allocation(Region.EMEM, "flow buckets", self.buckets * BUCKET_BYTES),
            Allocation(Region.EMEM, "flows", self.flow_handles * FLOW_BYTES),
            Allocation(Region.EMEM, "stream store", self.blocks * BLOCK_BYTES),
        ]

    def used(self, region: Region) -> int:
        return sum(each.size for each in self.allocations() if each.region is region)

    def c_defines(self) -> list[str]:
        """NAME=VALUE, each for a `-D` of nfp4build or of a C compiler."""
        values = {
            "BUCKETS": self.buckets,
            "BLOCKS": self.blocks,
            "BANK_BYTES": self.bank_bytes,
            "CLS_ROWS": self.cls_rows,
            "CTM_ROWS": self.ctm_rows,
            "IMEM_ROWS": self.imem_rows,
            "CLOCK_MHZ": self.card.clock_mhz,
            "HOST_VFS": self.host_vfs,
        }
        return [
            "PIF_PLUGIN_INIT",
            *(f"WEIR_{name}={value}u" for name, value in values.items()),
            *(flag.removeprefix("-D") for flag in feature_flags(self.features)),
        ]

    def p4_defines(self) -> list[str]:
        """Each for a `--nfp4c_D`."""
        switches = {"MAC_COMMAND": self.mac_command, "HONEYPOTS": self.honeypots}
        return ["TARGET_NFP", f"HOST_VFS={self.host_vfs}", *filter(switches.get, switches)]


def place(card: Card, parameters: Parameters | None = None) -> Placement:
    """Raises PlacementError, which says by how much each region is overfull."""
    wanted = parameters or Parameters()
    _check_parameters(wanted)

    def rows(region: Region, chosen: int | None) -> int:
        taken = sum(each.size for each in _fixed_allocations(card) if each.region is region)
        room = int((card.capacity(region) - taken) * _SHARE_FOR_ROWS)
        return chosen or room // (BANKS * ROW_BYTES)

    placement = Placement(
        card,
        buckets=1 << (-(-wanted.flows // WAYS) - 1).bit_length(),
        blocks=-(-wanted.store_bytes // BLOCK_PAYLOAD) + 1,
        bank_bytes=wanted.bank_bytes + -wanted.bank_bytes % ROW_BYTES,
        cls_rows=rows(Region.CLS, wanted.cls_rows),
        ctm_rows=rows(Region.CTM, wanted.ctm_rows),
        imem_rows=rows(Region.IMEM, wanted.imem_rows),
        features=wanted.features,
        host_vfs=wanted.host_vfs,
        mac_command=wanted.mac_command,
        honeypots=wanted.honeypots,
    )
    if faults := list(_overflows(placement)):
        raise PlacementError(f"this does not fit an {card.product}: {'; '.join(faults)}")
    return placement


def describe_size(size: int) -> str:
    unit, name = (MIB, "MiB") if size >= MIB else (KIB, "KiB")
    return f"{size:,} bytes" if size < KIB else f"{size / unit:,.1f} {name}"


def _check_parameters(wanted: Parameters) -> None:
    feature_flags(wanted.features)
    for name, value in vars(wanted).items():
        if type(value) is int and value < 1:
            raise PlacementError(f"{name} must be at least 1, not {value}")
    if wanted.flows > MOST_BUCKETS * WAYS:
        raise PlacementError(f"{wanted.flows:,} flows: the most is {MOST_BUCKETS * WAYS:,}")
    if wanted.host_vfs.bit_count() != 1 or wanted.host_vfs > MOST_HOST_VFS:
        raise PlacementError(
            f"{wanted.host_vfs} host VFs: it must be a power of two, up to {MOST_HOST_VFS}"
        )


def _fixed_allocations(card: Card) -> list[Allocation]:
    tables = len(read_json(built_program().p4info)["tables"])
    return [
        Allocation(Region.CLS, "the SDK", CORES_IN_ISLAND * 12 * KIB // 10),
        Allocation(Region.CTM, "the SDK", 128 * KIB),
        Allocation(Region.IMEM, "the SDK", 768 * KIB),
        Allocation(Region.EMEM, "the SDK", 50 * MIB),
        Allocation(Region.EMEM, "P4 tables", tables * _EMEM_FOR_A_TABLE),
        Allocation(Region.IMEM, "engine and scratch", ENGINE_BYTES + card.threads * SCRATCH_BYTES),
    ]


def _overflows(placement: Placement) -> Iterator[str]:
    for region in Region:
        parts = [each for each in placement.allocations() if each.region is region]
        capacity = placement.card.capacity(region)
        if (excess := placement.used(region) - capacity) > 0:
            listed = ", ".join(f"{part.purpose} {describe_size(part.size)}" for part in parts)
            yield (
                f"{region.name} is {describe_size(excess)} over its {describe_size(capacity)} "
                f"({listed})"
            )
            continue
        for part in parts:
            if part.size > LARGEST_SYMBOL:
                excess = part.size - LARGEST_SYMBOL
                yield f"{part.purpose}: {describe_size(excess)} over the 2 GiB of one symbol"

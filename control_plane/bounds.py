"""The bounds on memory that a run can be given. The data plane knows their defaults."""

from dataclasses import dataclass

_MOST_MIB = 1 << 20


@dataclass(frozen=True)
class Bound:
    name: str
    """The config key, and the flag of `weir run` and of weir-dpdk."""
    meaning: str
    least: int = 1
    most: int = _MOST_MIB

    @property
    def field(self) -> str:
        return self.name.replace("-", "_")


# From a bucket for each of 64 workers, to as many as a handle's 24 bits can number.
NIC_BOUNDS = (
    Bound("max-flows", "the most flows to track", 15 << 6, 15 << 20),
    Bound("store-mib", "each worker's stream store"),
)
HOST_BOUNDS = (
    Bound("parser-mib", "each worker's memory for protocol parsers"),
    Bound("fragment-mib", "each worker's memory for fragments and tunnels"),
    Bound("host-mib", "each worker's other memory in the host matcher"),
)
BOUNDS = NIC_BOUNDS + HOST_BOUNDS

"""Indexed counters. All their cells lie in one array."""

from collections.abc import Iterator
from dataclasses import dataclass

from p4src.c_headers import Json
from targets.dpdk.translator.expressions import Value
from targets.dpdk.translator.unsupported import UnsupportedError


@dataclass(frozen=True)
class Counter:
    id: int
    name: str
    first_cell: int
    size: int
    counts_bytes: bool

    def count(self, index: Value) -> Iterator[str]:
        amount = "length" if self.counts_bytes else "1"
        yield f"if ({index.whole()} < {self.size})"
        yield f"    pipeline->counter_cells[{self.first_cell} + {index.whole()}] += {amount};"


def read_counters(program: Json, p4info: Json) -> dict[str, Counter]:
    declared = {counter["preamble"]["name"]: counter for counter in p4info.get("counters", [])}
    counters = {}
    first_cell = 0
    for array in program["counter_arrays"]:
        name = array["name"]
        if array["is_direct"]:
            raise UnsupportedError("direct counter", name)
        if name not in declared:
            raise UnsupportedError("counter that the P4Info lacks", name)
        unit = declared[name]["spec"]["unit"]
        if unit not in ("PACKETS", "BYTES"):
            raise UnsupportedError("counter of both packets and bytes", name)
        counter_id = declared[name]["preamble"]["id"]
        counters[name] = Counter(counter_id, name, first_cell, array["size"], unit == "BYTES")
        first_cell += array["size"]
    return counters

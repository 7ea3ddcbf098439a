"""Counters, meters and registers. The cells of each kind lie in one C array."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from p4src import p4info
from p4src.c_headers import Json
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.tables import Table
from targets.dpdk.translator.unsupported import check_width
from targets.dpdk.translator.values import Value

_CELL_OF_HIT = "p4_cell_of_action(hit)"


@dataclass(frozen=True)
class Array:
    id: int
    name: str
    position: int
    first_cell: int
    size: int
    unit: str
    width: int
    table: Table | None
    # The field that a direct meter colours.
    result: list[str] | None

    @property
    def cells(self) -> int:
        return self.size * (2 if self.width > 64 else 1)

    def description(self) -> str:
        """The initializer of a `struct p4_array_description`."""
        table = f"&tables[{self.table.index}]" if self.table else "NULL"
        place = f"{self.first_cell}, {self.size}, {self.width}"
        return f'{{{self.id:#x}, "{self.name}", {place}, {table}}},'

    def within(self, index: Value, lines: Iterator[str]) -> list[str]:
        """Runs `lines` with the C variable `index`. As in bmv2, one past the end does nothing."""
        declaration = f"const uint64_t index = {index.truncated(32)};"
        return block("", [declaration, *block(f"if (index < {self.size})", lines)])

    def count(self, index: str = "index") -> Iterator[str]:
        cell = f"worker->counters[{self.first_cell} + {index}]"
        if self.unit != "bytes":
            yield f"{cell}.packets++;"
        if self.unit != "packets":
            yield f"{cell}.bytes += length;"

    def colour(self, index: str = "index") -> Value:
        spans = f"worker->version.meters[{self.position}]"
        cells = f"&worker->pipeline->meter_cells[{self.first_cell}]"
        amount = "length" if self.unit == "bytes" else "1"
        execute = f"p4_meter_execute(&{spans}, {cells}, {index}, {amount}, nanoseconds)"
        return Value.of_code(f"({spans}.count ? {execute} : P4_GREEN)", 2)

    def read(self) -> Value:
        words = [f"p4_register_get(worker->pipeline, {cell})" for cell in self._register_cells()]
        code = words[0] if len(words) == 1 else f"((p4_uint128){words[0]} << 64 | {words[1]})"
        return Value.of_code(code, self.width)

    def write(self, value: Value) -> Iterator[str]:
        yield f"const p4_uint128 value = {value.truncated(self.width)};"
        for cell, shift in zip(reversed(self._register_cells()), (0, 64), strict=False):
            yield f"p4_register_set(worker->pipeline, {cell}, (uint64_t)(value >> {shift}));"

    def _register_cells(self) -> list[str]:
        words = 2 if self.width > 64 else 1
        return [f"{self.first_cell + word} + {words} * index" for word in range(words)]


def _read_arrays(
    declarations: list[Json], public: Mapping[str, p4info.Array], tables: Mapping[str, Table]
) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for declared in declarations:
        name = declared["name"]
        table = tables.get(declared["binding"]) if declared.get("is_direct") else None
        if declared.get("is_direct") and table is None:
            continue  # Its table has no entries, and so never a hit.
        if "bitwidth" in declared:
            check_width(name, declared["bitwidth"])
        arrays[name] = Array(
            # No P4Info id is as small as those that hidden arrays get.
            public[name].id if name in public else len(arrays) + 1,
            name,
            len(arrays),
            sum(array.cells for array in arrays.values()),
            2 * table.size if table else declared["size"],
            declared.get("type") or (public[name].unit if name in public else "both"),
            declared.get("bitwidth", 0),
            table,
            declared.get("result_target"),
        )
    return arrays


class Arrays:
    def __init__(self, program: Json, schema: p4info.Schema, tables: Mapping[str, Table]) -> None:
        self.counters = _read_arrays(program["counter_arrays"], schema.counters, tables)
        self.meters = _read_arrays(program["meter_arrays"], schema.meters, tables)
        self.registers = _read_arrays(program["register_arrays"], schema.registers, tables)

    def has_cells(self, table: Table) -> bool:
        arrays = (*self.counters.values(), *self.meters.values())
        return any(array.table is table for array in arrays)

    def on_hit(self, table: Table, scope: Scope) -> Iterator[str]:
        """As in bmv2, a hit runs the direct meter whichever action it has."""
        for counter in self.counters.values():
            if counter.table is table:
                yield from counter.count(_CELL_OF_HIT)
        for meter in self.meters.values():
            if meter.table is table and meter.result:
                target = {"type": "field", "value": meter.result}
                yield from scope.assign(target, meter.colour(_CELL_OF_HIT))

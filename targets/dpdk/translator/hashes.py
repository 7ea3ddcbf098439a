"""Hashes and checksums. As in bmv2, the input skips fields of invalid headers."""

import itertools
from collections.abc import Iterator, Sequence

from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.unsupported import UnsupportedError, check_width
from targets.dpdk.translator.values import Value

# bmv2's custom CRCs start as the standard ones, and P4Runtime cannot change them.
_FUNCTIONS = {
    "crc16": "crc16",
    "crc16_custom": "crc16",
    "crc32": "crc32",
    "crc32_custom": "crc32",
    "csum16": "csum16",
    "identity": "identity",
    "xor16": "xor16",
}


class Hashes:
    def __init__(self, program: Json, scope: Scope) -> None:
        self._calculations = {each["name"]: each for each in program["calculations"]}
        self._checksums: list[Json] = program["checksums"]
        self._scope = scope
        self._headers = scope.headers

    def assign(self, target: Json, base: Value, name: str, size: Value, scope: Scope) -> list[str]:
        remainder = f"({size.truncated(64)} != 0 ? hash % {size.truncated(64)} : 0)"
        value = Value.of_code(f"({base.truncated(64)} + {remainder})", 64)
        lines = [*self._calculate(name), *scope.assign(target, value)]
        return block("", lines)

    def verify_checksums(self) -> Iterator[str]:
        for checksum in self._checksums:
            if checksum["verify"]:
                valid = self._headers[checksum["target"][0]].valid
                error = [f"{self._headers.standard('checksum_error')} = 1;"]
                yield from block(f"if ({valid})", self._if_wrong(checksum, error))

    def update_checksums(self) -> Iterator[str]:
        """A checksum that is right already does not make the deparser copy its header."""
        for checksum in self._checksums:
            if checksum["update"]:
                target = {"type": "field", "value": checksum["target"]}
                update = self._scope.assign(target, Value.of_code("hash", 64))
                yield from self._if_wrong(checksum, list(update))

    def _if_wrong(self, checksum: Json, lines: Sequence[str]) -> list[str]:
        if checksum["type"] != "generic":
            raise UnsupportedError("checksum type", checksum["type"])
        condition = checksum.get("if_cond") or {"type": "bool", "value": True}
        stored = self._scope.bits({"type": "field", "value": checksum["target"]})
        compare = block(f"if (hash != {stored.whole()})", lines)
        return block(
            f"if ({self._scope.evaluate(condition).whole()})",
            [*self._calculate(checksum["calculation"]), *compare],
        )

    def _calculate(self, name: str) -> Iterator[str]:
        """Declares the C variable `hash`."""
        calculation = self._calculations[name]
        if calculation["algo"] not in _FUNCTIONS:
            raise UnsupportedError("hash algorithm", calculation["algo"])
        items = [item for item in calculation["input"] if item["type"] != "payload"]
        has_payload = len(items) < len(calculation["input"])
        groups = [
            self._append(*key, list(group)) for key, group in itertools.groupby(items, self._kind)
        ]

        yield f"uint8_t fields[{sum(size for size, _ in groups) + 1}];"
        yield "size_t filled = 0;"
        for _, lines in groups:
            yield from lines
        payload = "frame + cursor, length - cursor" if has_payload else "NULL, 0"
        yield f"const struct p4_hash_input input = {{fields, (filled + 7) / 8, {payload}}};"
        yield f"const uint64_t hash = p4_hash_{_FUNCTIONS[calculation['algo']]}(&input);"

    def _kind(self, item: Json) -> tuple[str, bool]:
        """The condition that an input is there, and whether it is a varbit."""
        if item["type"] == "hexstr":
            return "true", False
        if item["type"] != "field":
            raise UnsupportedError("hash input", item["type"])
        header = self._headers[item["value"][0]]
        return header.valid, item["value"][1] == header.varbit

    def _append(self, valid: str, is_varbit: bool, items: Sequence[Json]) -> tuple[int, list[str]]:
        """The most bytes that some inputs of one kind take, and the code that appends them."""
        if is_varbit:
            header = self._headers[items[0]["value"][0]]
            if header.fixed_bits % 8:
                raise UnsupportedError("hash of a varbit that starts within a byte", header.name)
            start = f"{header.bytes} + {header.fixed_bytes}"
            bits = f"8 * ({header.length} - {header.fixed_bytes})"
            lines = [f"filled = p4_append_bits(fields, filled, {start}, {bits});"] * len(items)
            return header.max_bytes * len(items), block(f"if ({valid})", lines)

        lines, offset = [], 0
        for item in items:
            value = self._scope.bits(item)
            width = item.get("bitwidth") or value.bounded_width()
            check_width("hash input", width)
            lines += wire.write("bits", offset, width, value.truncated(width))
            offset += width
        size = (offset + 7) // 8
        append = f"filled = p4_append_bits(fields, filled, bits, {offset});"
        return size, block(f"if ({valid})", [f"uint8_t bits[{size}] = {{0}};", *lines, append])

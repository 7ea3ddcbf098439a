"""Reads and writes the plugin's symbols, with nfp-rtsym and nfp-mem."""

import re
import struct
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from control_plane.agilio.sdk import DEVICE, Sdk, not_understood
from control_plane.drivers.interface import DriverError
from targets.nfp import symbols
from targets.nfp.symbols import Write

LISTING = ("nfp-rtsym", *DEVICE, "-L")

_ROW = re.compile(r"(?m)^\s*(\S+)\s+(\S+)\s+(0x[0-9a-fA-F]+)\s+(0x[0-9a-fA-F]+|\d+)\b")
_DUMP_LINE = re.compile(r"(0x[0-9a-fA-F]+):((?:\s+0x[0-9a-fA-F]{8})+)")


class ReadBackError(DriverError):
    """The card does not hold what was written."""


class Symbol(NamedTuple):
    target: str
    address: int
    size: int


def read_arguments(symbol: str, size: int, offset: int) -> list[str]:
    return ["nfp-rtsym", *DEVICE, "--len", str(size), f"{symbol}:{hex(offset) if offset else 0}"]


def write_arguments(file: str, place: str) -> list[str]:
    return ["nfp-mem", *DEVICE, "-i", file, "-w", "4", place]


class CardMemory:
    def __init__(self, sdk: Sdk, exchange: Path) -> None:
        self._sdk, self._exchange = sdk, exchange

    def listing(self) -> dict[str, Symbol]:
        output = self._sdk.run(*LISTING)
        if not (rows := _ROW.findall(output)):
            raise not_understood("nfp-rtsym -L", output)
        return {name: Symbol(to, int(at, 16), int(size, 0)) for name, to, at, size in rows}

    def read(self, symbol: str, size: int, offset: int = 0) -> bytes:
        return _undump(self._sdk.run(*read_arguments(symbol, size, offset)), size)

    def words(self, symbol: str, count: int) -> tuple[int, ...]:
        return struct.unpack(f">{count}I", self.read(symbol, 4 * count))

    def firmware(self) -> dict[str, int]:
        count = len(symbols.FIRMWARE_WORDS)
        return symbols.decode_firmware(self.words(symbols.FIRMWARE_SYMBOL, count))

    def started(self) -> dict[str, int]:
        if not (firmware := self.firmware())["format"]:
            raise DriverError("the plugin has not started")
        return firmware

    def write(self, writes: Iterable[Write]) -> None:
        """Each is read back before the next, so a bank's edition follows only sound tables."""
        listing = self.listing()
        for write in writes:
            if write.symbol not in listing:
                raise DriverError(f"the firmware has no symbol {write.symbol}")
            self._write(write, listing[write.symbol])
            if self.read(write.symbol, len(write.data), write.offset) != write.data:
                raise ReadBackError(f"{write.symbol} reads back other than it was written")

    def _write(self, write: Write, symbol: Symbol) -> None:
        # nfp-mem takes an address, and would run on into the next symbol.
        if write.offset + len(write.data) > symbol.size:
            raise DriverError(f"{write.symbol} has only {symbol.size:,} bytes")
        self._exchange.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=self._exchange, suffix=".words") as file:
            file.write(write.as_text())
            file.flush()
            place = f"{symbol.target}:{symbol.address + write.offset:#x}"
            self._sdk.run(*write_arguments(file.name, place))


def _undump(output: str, end: int) -> bytes:
    """A line `*` stands for repeats of the line before, up to the next address or the end."""
    data, repeated, line_bytes = bytearray(), b"", b""
    first: int | None = None

    def fill(size: int) -> None:
        if repeated and size > len(data):
            data.extend((repeated * -((len(data) - size) // len(repeated)))[: size - len(data)])

    for line in output.splitlines():
        if line.strip() == "*":
            repeated = line_bytes
        elif found := _DUMP_LINE.match(line.strip()):
            first = int(found[1], 16) if first is None else first
            at = int(found[1], 16) - first
            fill(min(at, end))
            if at != len(data):
                raise not_understood("nfp-rtsym --len", line)
            line_bytes, repeated = bytes.fromhex(found[2].replace("0x", "")), b""
            data += line_bytes
    fill(end)
    if len(data) < end:
        raise not_understood("nfp-rtsym --len", output)
    return bytes(data[:end])

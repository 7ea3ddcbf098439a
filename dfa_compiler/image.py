"""Flat binary tables that Python writes and C uses in place.

A Layout lists record types, which are dataclasses. It is the only definition of its format:
`image_c` generates the C structs and the loader from it. An image is

    u32 signature, u32 section count, then (u32 offset, u32 count) for each section

followed by the sections, each an array of one record type, aligned to 64 bytes.
"""

import array
import dataclasses
import enum
import functools
import itertools
import operator
import struct
import sys
import typing
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import TYPE_CHECKING, Any, Generic, Literal, NewType, ParamSpec, TypeVar

from dfa_compiler.record import record as value_record

# Only classifiers need NumPy, which is slow to import.
if TYPE_CHECKING:
    from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")
ByteOrder = Literal["<", ">"]

I32 = NewType("I32", int)
U64 = NewType("U64", int)
I64 = NewType("I64", int)

SECTION_ALIGNMENT = 64
_NATIVE_ORDER = "<" if sys.byteorder == "little" else ">"


class Byte:
    """The record type of a section of uint8_t."""


class Half:
    """The record type of a section of uint16_t."""


SCALAR_CODES: dict[type, str] = {Byte: "B", Half: "H"}


class Index(int, Generic[T]):
    """The position of one record in the section of T."""


class Packed(bytes, Generic[T]):
    """A record that is to be appended many times."""


@value_record
class Span(Generic[T]):
    """Consecutive records in the section of T."""

    first: int = 0
    count: int = 0


@functools.cache
def field_types(record: type) -> dict[str, Any]:
    """A field is an int, bool or enum (all u32), I32, U64, I64, Index[T], Span[T] or a record."""
    hints = typing.get_type_hints(record)
    return {member.name: hints[member.name] for member in dataclasses.fields(record)}


def _codes(kind: Any) -> str:
    if typing.get_origin(kind) is Span:
        return "II"
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return "".join(_codes(member) for member in field_types(kind).values())
    return SCALAR_CODES.get(kind) or {I32: "i", U64: "Q", I64: "q"}.get(kind, "I")


def record_size(record: type) -> int:
    """Records have no padding, so a 64-bit field must come where C would not add any."""
    return struct.calcsize("<" + _codes(record))


def _number_paths(kind: Any, path: str) -> list[str]:
    """The dotted name of each number in a record, in the order of its codes."""
    if typing.get_origin(kind) is Span:
        return [f"{path}.first", f"{path}.count"]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        members = field_types(kind).items()
        return [leaf for name, it in members for leaf in _number_paths(it, f"{path}.{name}")]
    return [path]


@dataclass(frozen=True)
class Layout:
    name: str
    """The prefix of the C names."""
    sections: tuple[type, ...] = ()
    enums: tuple[type[enum.Enum], ...] = ()
    """Enums for C besides those that are the type of a field."""
    constants: Mapping[str, int] = field(default_factory=dict)

    @functools.cached_property
    def signature(self) -> int:
        """Changes with the shape of the records, so that C refuses another build's image."""
        shape = [
            (record.__name__, _codes(record), list(getattr(record, "__dataclass_fields__", ())))
            for record in self.sections
        ]
        return zlib.crc32(repr(shape).encode())


@functools.cache
def _appender_code(kind: type) -> CodeType:
    """Source is generated as for a dataclass: naming the numbers is faster than looking them up."""
    numbers = [path.removeprefix(".") for path in _number_paths(kind, "")]
    fields = ", ".join(
        it.name if it.default is dataclasses.MISSING else f"{it.name}=_defaults[{it.name!r}]"
        for it in dataclasses.fields(kind)
    )
    source = f"""
def append_fields({fields}):
    _rows.append(_pack({", ".join(numbers)}))
    return len(_rows) - 1

def pack(record):
    return _pack({", ".join(f"record.{number}" for number in numbers)})
"""
    return compile(source, f"<appender of {kind.__name__}>", "exec")


class _Records:
    """A section's records, packed as they come so that their objects can go at once."""

    def __init__(self, kind: type) -> None:
        self.rows: list[bytes] = []
        self.shared: dict[tuple[bytes, ...], Span[Any]] = {(): Span()}
        names: dict[str, Any] = {
            "_rows": self.rows,
            "_pack": struct.Struct("<" + _codes(kind)).pack,
            "_defaults": {it.name: it.default for it in dataclasses.fields(kind)},
        }
        exec(_appender_code(kind), names)
        self.pack: Callable[[Any], bytes] = names["pack"]
        self.append_fields: Callable[..., Any] = names["append_fields"]

    def extend(self, rows: Sequence[bytes]) -> Span[Any]:
        first = len(self.rows)
        self.rows += rows
        return Span(first, len(rows))


class Image:
    """Collects records. Equal runs of them are stored once, unless appended."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._records: dict[Any, _Records] = {
            kind: _Records(kind) for kind in layout.sections if kind not in SCALAR_CODES
        }
        self._arrays = {kind: bytearray() for kind in SCALAR_CODES}
        self._shared_bytes: dict[bytes, Span[Byte]] = {}

    def append(self, record: T) -> Index[T]:
        section = self._records[type(record)]
        section.rows.append(section.pack(record))
        return Index(len(section.rows) - 1)

    def appender(self, kind: Callable[P, T]) -> Callable[P, Index[T]]:
        """For the commonest records: it takes the fields of one, and spares making it."""
        return self._records[kind].append_fields

    def count(self, kind: type) -> int:
        return len(self._records[kind].rows)

    def append_all(self, kind: type[T], records: Iterable[T]) -> Span[T]:
        section = self._records[kind]
        # Making the records may add others to this section.
        return section.extend([*map(section.pack, records)])

    def pack(self, record: T) -> Packed[T]:
        return typing.cast("Packed[T]", self._records[type(record)].pack(record))

    def append_packed(self, kind: type[T], records: Sequence[Packed[T]]) -> Span[T]:
        return self._records[kind].extend(records)

    def add(self, record: T) -> Index[T]:
        return Index(self.add_all(type(record), (record,)).first)

    def add_all(self, kind: type[T], records: Iterable[T]) -> Span[T]:
        section = self._records[kind]
        rows = tuple(map(section.pack, records))
        if (span := section.shared.get(rows)) is None:
            span = section.shared[rows] = section.extend(rows)
        return span

    def add_bytes(self, data: bytes) -> Span[Byte]:
        if (span := self._shared_bytes.get(data)) is None:
            section = self._arrays[Byte]
            span = self._shared_bytes[data] = Span(len(section), len(data))
            section += data
        return span

    def add_array(self, kind: type[T], values: "memoryview | NDArray[Any]") -> Span[T]:
        """A memoryview must have the format of `kind` already."""
        code, section, size = SCALAR_CODES[kind], self._arrays[kind], record_size(kind)
        data = (values if isinstance(values, memoryview) else values.astype(code)).tobytes()
        first = len(section) // size
        section += data
        return Span(first, len(data) // size)

    def to_bytes(self, order: ByteOrder = "<") -> bytes:
        sections = self._layout.sections
        words = [self._layout.signature, len(sections)]
        size = 8 + 8 * len(sections)
        parts = []
        for kind in sections:
            padding, data = bytes(-size % SECTION_ALIGNMENT), self._section(kind, order)
            words += [size + len(padding), len(data) // record_size(kind)]
            parts += [padding, data]
            size += len(padding) + len(data)
        return b"".join([struct.pack(f"{order}{len(words)}I", *words), *parts])

    def _section(self, kind: type, order: ByteOrder) -> bytes | bytearray:
        if kind in SCALAR_CODES:
            if order == _NATIVE_ORDER:
                return self._arrays[kind]
            swapped = array.array(SCALAR_CODES[kind], self._arrays[kind])
            swapped.byteswap()
            return swapped.tobytes()
        data = b"".join(self._records[kind].rows)
        if order == "<":
            return data
        numbers = struct.iter_unpack("<" + _codes(kind), data)
        return b"".join(itertools.starmap(struct.Struct(order + _codes(kind)).pack, numbers))


def read_section(layout: Layout, image: bytes | memoryview, kind: type) -> memoryview:
    """The records of one kind in a little-endian image."""
    offset, count = struct.unpack_from("<II", image, 8 + 8 * layout.sections.index(kind))
    return memoryview(image)[offset : offset + count * record_size(kind)]


def read_columns(
    layout: Layout, image: bytes | memoryview, kind: type, *fields: str
) -> Iterable[tuple[int, ...]]:
    """The numbers in those fields of each record, of which there must be at least two."""
    types, paths = field_types(kind), _number_paths(kind, "")
    places = (
        paths.index(path) for name in fields for path in _number_paths(types[name], f".{name}")
    )
    records = struct.iter_unpack("<" + _codes(kind), read_section(layout, image, kind))
    return map(operator.itemgetter(*places), records)

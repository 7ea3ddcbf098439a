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
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, NewType, TypeVar

from dfa_compiler.record import record as value_record

# Only classifiers need NumPy, which is slow to import.
if TYPE_CHECKING:
    from numpy.typing import NDArray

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


class Image:
    """Collects records. Equal runs of them are stored once, unless appended."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._records: dict[type, list[Any]] = {record: [] for record in layout.sections}
        self._arrays: dict[type, list[bytes]] = {kind: [] for kind in SCALAR_CODES}
        self._scalars = dict.fromkeys(SCALAR_CODES, 0)
        self._shared: dict[type, dict[Any, Span[Any]]] = {
            kind: {(): Span()} for kind in layout.sections
        }
        self._shared_bytes: dict[bytes, Span[Byte]] = {}

    def append(self, record: T) -> Index[T]:
        section = self._records[type(record)]
        section.append(record)
        return Index(len(section) - 1)

    def append_all(self, kind: type[T], records: Iterable[T]) -> Span[T]:
        # Making the records may add others to this section.
        run = tuple(records)
        section = self._records[kind]
        first = len(section)
        section += run
        return Span(first, len(run))

    def add(self, record: T) -> Index[T]:
        return Index(self.add_all(type(record), (record,)).first)

    def add_all(self, kind: type[T], records: Iterable[T]) -> Span[T]:
        run, shared = tuple(records), self._shared[kind]
        if (span := shared.get(run)) is None:
            span = shared[run] = self.append_all(kind, run)
        return span

    def add_bytes(self, data: bytes) -> Span[Byte]:
        if (span := self._shared_bytes.get(data)) is None:
            span = self._shared_bytes[data] = self._add_scalars(Byte, data, len(data))
        return span

    def add_array(self, kind: type[T], values: "memoryview | NDArray[Any]") -> Span[T]:
        """A memoryview must have the format of `kind` already."""
        code = SCALAR_CODES[kind]
        data = (values if isinstance(values, memoryview) else values.astype(code)).tobytes()
        return self._add_scalars(kind, data, len(data) // struct.calcsize(code))

    def _add_scalars(self, kind: type[T], values: bytes, count: int) -> Span[T]:
        self._arrays[kind].append(values)
        first = self._scalars[kind]
        self._scalars[kind] = first + count
        return Span(first, count)

    def to_bytes(self, order: ByteOrder = "<") -> bytes:
        sections = self._layout.sections
        words = [self._layout.signature, len(sections)]
        size = 8 + 8 * len(sections)
        parts = []
        for kind in sections:
            padding, data = bytes(-size % SECTION_ALIGNMENT), self._section(kind, order)
            words += [size + len(padding), self._scalars.get(kind) or len(self._records[kind])]
            parts += [padding, data]
            size += len(padding) + len(data)
        return b"".join([struct.pack(f"{order}{len(words)}I", *words), *parts])

    def _section(self, kind: type, order: ByteOrder) -> bytes:
        if kind in SCALAR_CODES:
            data = b"".join(self._arrays[kind])
            if order == _NATIVE_ORDER:
                return data
            swapped = array.array(SCALAR_CODES[kind], data)
            swapped.byteswap()
            return swapped.tobytes()
        pack = struct.Struct(order + _codes(kind)).pack
        paths = [path.removeprefix(".") for path in _number_paths(kind, "")]
        numbers = map(operator.attrgetter(*paths), self._records[kind])
        return b"".join(itertools.starmap(pack, numbers) if len(paths) > 1 else map(pack, numbers))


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

"""Where each header's fields live while a packet runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import block, identifier, literal, ones, unsigned_type
from targets.dpdk.translator.unsupported import UnsupportedError, check_width

STANDARD_METADATA = "standard_metadata"
VALID = "$valid$"

_STANDARD_FIELDS = {
    "ingress_port",
    "egress_spec",
    "egress_port",
    "instance_type",
    "packet_length",
    "checksum_error",
    "parser_error",
    "mcast_grp",
    "egress_rid",
}
_TIMESTAMPS = {"ingress_global_timestamp", "egress_global_timestamp"}


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    width: int
    is_signed: bool = False


class Header:
    """A header that stays in the frame until the program writes to it, and is then copied.

    An invalid header points at zeros. The C variable `is_edited` is set by whatever may make the
    frame leave otherwise than it came.
    """

    def __init__(self, instance: Json, header_type: Json) -> None:
        self.name: str = instance["name"]
        self.variable = f"h{instance['id']}_{identifier(self.name)}"
        self.valid = f"{self.variable}_valid"
        self.bytes = f"{self.variable}_bytes"
        self.copy = f"edits->{self.variable}"
        self.fields: dict[str, Field] = {}
        self.varbit: str | None = None

        offset = 0
        for name, width, *signed in header_type["fields"]:
            if self.varbit is not None:
                raise UnsupportedError("field after a varbit", f"{self.name}.{name}")
            if width == "*":
                self.varbit = name
            else:
                self.fields[name] = Field(name, offset, width, any(signed))
                offset += width
        self.fixed_bits = offset
        self.fixed_bytes = offset // 8
        self.max_bytes: int = header_type.get("max_length", self.fixed_bytes)
        self.length = f"{self.variable}_length" if self.varbit else str(self.fixed_bytes)

    def field(self, name: str) -> Field:
        if name == VALID:
            return Field(name, 0, 1)
        if name == self.varbit:
            raise UnsupportedError("access to a varbit", f"{self.name}.{name}")
        check_width(f"{self.name}.{name}", self.fields[name].width)
        return self.fields[name]

    def read(self, field: Field) -> str:
        if field.name == VALID:
            return self.valid
        return wire.read(self.bytes, field.offset, field.width)

    def assign(self, field: Field, value: str) -> Iterator[str]:
        lines = [f"const {unsigned_type(field.width)} assigned = {value};", "is_edited = true;"]
        lines += block(f"if ({self.bytes} != {self.copy})", self.take_copy())
        lines += wire.write(self.copy, field.offset, field.width, "assigned")
        yield from block("", lines)

    def take_copy(self) -> Iterator[str]:
        yield f"memcpy({self.copy}, {self.bytes}, {self.length});"
        yield f"{self.bytes} = {self.copy};"

    def declare(self) -> Iterator[str]:
        yield f"bool {self.valid} = false;"
        yield f"const uint8_t *{self.bytes} = zeros;"
        if self.varbit:
            yield f"size_t {self.length} = {self.fixed_bytes};"

    def variables(self) -> dict[str, str]:
        """All of the header's state, with the C type of each part."""
        own = {self.valid: "bool", self.bytes: "const uint8_t *"}
        return own | ({self.length: "size_t"} if self.varbit else {})

    def extract(self) -> Iterator[str]:
        """Takes the header from the parser's cursor, once its length is known to fit."""
        yield f"{self.valid} = true;"
        yield f"{self.bytes} = frame + cursor;"

    def set_valid(self) -> Iterator[str]:
        """As in bmv2, a header that becomes valid is all zeros."""
        reset = [f"{self.valid} = is_edited = true;", f"{self.bytes} = zeros;"]
        if self.varbit:
            reset.append(f"{self.length} = {self.fixed_bytes};")
        yield from block(f"if (!{self.valid})", reset)

    def set_invalid(self) -> Iterator[str]:
        yield f"is_edited |= {self.valid};"
        yield f"{self.valid} = false;"

    def is_in_frame_before(self, position: str) -> str:
        """The condition that the bytes just before `position` are this header as it is now."""
        return f"{self.bytes} + {self.length} == {position}"

    def serialize(self, target: str) -> Iterator[str]:
        yield f"memcpy({target}, {self.bytes}, {self.length});"


class Metadata(Header):
    """Every field is a C local that starts at zero."""

    def __init__(self, instance: Json, header_type: Json) -> None:
        super().__init__(instance, header_type)
        self.valid = "true"

    def storage(self, field: Field) -> str:
        return f"{self.variable}_{list(self.fields).index(field.name)}_{identifier(field.name)}"

    def read(self, field: Field) -> str:
        return self.valid if field.name == VALID else self.storage(field)

    def assign(self, field: Field, value: str) -> Iterator[str]:
        yield f"{self.storage(field)} = ({unsigned_type(field.width)}){value};"

    def declare(self) -> Iterator[str]:
        return (f"{kind} {name} = 0;" for name, kind in self.variables().items())

    def variables(self) -> dict[str, str]:
        for field in self.fields.values():
            check_width(f"{self.name}.{field.name}", field.width)
        return {self.storage(field): unsigned_type(field.width) for field in self.fields.values()}


class StandardMetadata(Metadata):
    """A timestamp is kept in nanoseconds, so that only a packet that reads it pays to divide."""

    def field(self, name: str) -> Field:
        if name not in (*_STANDARD_FIELDS, *_TIMESTAMPS):
            raise UnsupportedError("standard metadata", name)
        return super().field(name)

    def read(self, field: Field) -> str:
        if field.name in _TIMESTAMPS:
            return f"({self.storage(field)} / 1000 & {literal(ones(field.width))})"
        return super().read(field)

    def assign(self, field: Field, value: str) -> Iterator[str]:
        return super().assign(field, f"({value} * 1000)" if field.name in _TIMESTAMPS else value)


class ExternArgument(Header):
    """A struct in the worker. A field that no one has set holds an earlier packet's value."""

    def __init__(self, instance: Json, header_type: Json, struct: str) -> None:
        super().__init__(instance, header_type)
        if self.varbit or any(field.width > 64 for field in self.fields.values()):
            raise UnsupportedError("extern argument with a varbit or over 64 bits", self.name)
        self.struct = struct
        self.member = f"worker->arguments.{self.variable}"

    def read(self, field: Field) -> str:
        if field.name == VALID:
            return self.valid
        # The extern could have set a member's spare bits.
        return f"({self.member}.{field.name} & {literal(ones(field.width))})"

    def assign(self, field: Field, value: str) -> Iterator[str]:
        yield f"{self.member}.{field.name} = ({unsigned_type(field.width)}){value};"

    def variables(self) -> dict[str, str]:
        return {self.valid: "bool", self.member: f"struct {self.struct}"}

    def extract(self) -> Iterator[str]:
        yield f"{self.valid} = is_edited = true;"
        yield f"{self.bytes} = frame + cursor;"
        for field in self.fields.values():
            yield from self.assign(field, wire.read(self.bytes, field.offset, field.width))

    def set_valid(self) -> Iterator[str]:
        """It is no edit unless the header is still valid in the deparser, which looks."""
        yield f"{self.valid} = true;"

    def set_invalid(self) -> Iterator[str]:
        yield f"{self.valid} = false;"

    def is_in_frame_before(self, position: str) -> str:
        return "false"

    def serialize(self, target: str) -> Iterator[str]:
        for field in self.fields.values():
            yield from wire.write(target, field.offset, field.width, f"{self.member}.{field.name}")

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
    "ingress_global_timestamp",
    "egress_global_timestamp",
    "mcast_grp",
    "egress_rid",
}


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    width: int
    is_signed: bool = False


class Header:
    """A header that stays in the frame: a field is read from there unless the program writes it.

    An invalid header points at zeros. Written fields are C locals.
    """

    def __init__(self, instance: Json, header_type: Json) -> None:
        self.name: str = instance["name"]
        self.variable = f"h{instance['id']}_{identifier(self.name)}"
        self.valid = f"{self.variable}_valid"
        self.bytes = f"{self.variable}_bytes"
        self.changed = f"{self.variable}_changed"
        self.written: set[str] = set()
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
        if self.name == STANDARD_METADATA and name not in _STANDARD_FIELDS:
            raise UnsupportedError("standard metadata", name)
        check_width(f"{self.name}.{name}", self.fields[name].width)
        return self.fields[name]

    def storage(self, field: Field) -> str:
        """The C variable of a written field."""
        return f"{self.variable}_{list(self.fields).index(field.name)}_{identifier(field.name)}"

    def stored_fields(self) -> list[Field]:
        return [self.field(name) for name in self.fields if name in self.written]

    def read(self, field: Field) -> str:
        if field.name == VALID:
            return self.valid
        if field.name in self.written:
            return self.storage(field)
        return wire.read(self.bytes, field.offset, field.width)

    def assign(self, field: Field, value: str) -> Iterator[str]:
        yield f"{self.storage(field)} = ({unsigned_type(field.width)}){value};"
        yield f"{self.changed} = true;"

    def declare(self) -> Iterator[str]:
        yield f"bool {self.valid} = false, {self.changed} = false;"
        yield f"const uint8_t *{self.bytes} = zeros;"
        if self.varbit:
            yield f"size_t {self.length} = {self.fixed_bytes};"
        yield from self._declare_fields()

    def variables(self) -> dict[str, str]:
        """All of the header's state, with the C type of each part."""
        own = {self.valid: "bool", self.changed: "bool", self.bytes: "const uint8_t *"}
        return own | ({self.length: "size_t"} if self.varbit else {}) | self._field_variables()

    def extract(self) -> Iterator[str]:
        """Takes the header from the parser's cursor, once its length is known to fit."""
        yield f"{self.valid} = true;"
        yield f"{self.bytes} = frame + cursor;"
        for field in self.stored_fields():
            yield f"{self.storage(field)} = {wire.read(self.bytes, field.offset, field.width)};"

    def set_valid(self) -> Iterator[str]:
        """As in bmv2, a header that becomes valid is all zeros."""
        reset = [f"{self.valid} = {self.changed} = true;", f"{self.bytes} = zeros;"]
        if self.varbit:
            reset.append(f"{self.length} = {self.fixed_bytes};")
        reset += [f"{self.storage(field)} = 0;" for field in self.stored_fields()]
        yield from block(f"if (!{self.valid})", reset)

    def is_in_frame_before(self, position: str) -> str:
        """The condition that the bytes just before `position` are this header as it is now."""
        return f"!{self.changed} && {self.bytes} + {self.length} == {position}"

    def serialize(self, target: str) -> Iterator[str]:
        yield f"memcpy({target}, {self.bytes}, {self.length});"
        yield from self._write_fields(target)

    def _field_variables(self) -> dict[str, str]:
        return {self.storage(field): unsigned_type(field.width) for field in self.stored_fields()}

    def _declare_fields(self) -> Iterator[str]:
        return (f"{kind} {name} = 0;" for name, kind in self._field_variables().items())

    def _write_fields(self, target: str) -> Iterator[str]:
        for field in self.stored_fields():
            yield from wire.write(target, field.offset, field.width, self.storage(field))


class Metadata(Header):
    """Every field is a C local that starts at zero."""

    def __init__(self, instance: Json, header_type: Json) -> None:
        super().__init__(instance, header_type)
        self.valid = "true"
        is_standard = self.name == STANDARD_METADATA
        self.written = set(_STANDARD_FIELDS if is_standard else self.fields)

    def assign(self, field: Field, value: str) -> Iterator[str]:
        yield f"{self.storage(field)} = ({unsigned_type(field.width)}){value};"

    def declare(self) -> Iterator[str]:
        return self._declare_fields()

    def variables(self) -> dict[str, str]:
        return self._field_variables()


class ExternArgument(Header):
    """A struct in the worker. A field that no one has set holds an earlier packet's value."""

    def __init__(self, instance: Json, header_type: Json, struct: str) -> None:
        super().__init__(instance, header_type)
        if self.varbit or any(field.width > 64 for field in self.fields.values()):
            raise UnsupportedError("extern argument with a varbit or over 64 bits", self.name)
        self.written = set(self.fields)
        self.struct = struct
        self.member = f"worker->arguments.{self.variable}"

    def storage(self, field: Field) -> str:
        return f"{self.member}.{field.name}"

    def read(self, field: Field) -> str:
        # The extern could have set a member's spare bits.
        return f"({super().read(field)} & {literal(ones(field.width))})"

    def assign(self, field: Field, value: str) -> Iterator[str]:
        yield f"{self.storage(field)} = ({unsigned_type(field.width)}){value};"

    def declare(self) -> Iterator[str]:
        yield f"bool {self.valid} = false;"
        yield f"const uint8_t *{self.bytes} = zeros;"

    def variables(self) -> dict[str, str]:
        return {self.valid: "bool", self.member: f"struct {self.struct}"}

    def set_valid(self) -> Iterator[str]:
        yield f"{self.valid} = true;"

    def is_in_frame_before(self, position: str) -> str:
        return "false"

    def serialize(self, target: str) -> Iterator[str]:
        return self._write_fields(target)

"""The operands and assignment targets of p4c's JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.headers import Field, Header
from targets.dpdk.translator.instances import Headers, unwrapped
from targets.dpdk.translator.unsupported import UnsupportedError, check_width
from targets.dpdk.translator.values import Value, binary, choice, unary


@dataclass(frozen=True)
class _Place:
    """A field. In a stack, it is the one meant only under its condition."""

    header: Header
    field: Field
    condition: Value | None = None


@dataclass(frozen=True)
class Scope:
    """What an expression can refer to."""

    headers: Headers
    parameters: Sequence[Value] = ()

    def evaluate(self, node: Json) -> Value:
        node = unwrapped(node)
        if places := self._places(node):
            field = places[0].field
            return self.bits(node).as_int(field.width) if field.is_signed else self.bits(node)
        if "op" in node:
            return self._operation(node)
        kind, content = node["type"], node["value"]
        match kind:
            case "hexstr":
                return Value.of_constant(int(content, 16))
            case "bool":
                return Value.of_constant(int(content))
            case "runtime_data" | "local":
                return self.parameters[int(content)]
            case "lookahead":
                offset, width = content
                check_width("lookahead", width)
                return Value.of_code(wire.read("frame + cursor", offset, width), width)
        raise UnsupportedError("operand", kind)

    def bits(self, node: Json) -> Value:
        """Like `evaluate`, but a field has no sign. Outside its stack it is 0."""
        places = self._places(unwrapped(node))
        value = Value.of_constant(0) if places else self.evaluate(node)
        for place in places:
            read = Value.of_code(place.header.read(place.field), place.field.width)
            value = choice(place.condition, read, value) if place.condition else read
        return value

    def assign(self, target: Json, value: Value) -> Iterator[str]:
        places = self._places(unwrapped(target))
        if not places:
            raise UnsupportedError("assignment target", target["type"])
        for place in places:
            lines = place.header.assign(place.field, value.truncated(place.field.width))
            if place.condition:
                otherwise = "" if place is places[0] else "else "
                yield from block(f"{otherwise}if ({place.condition.whole()})", lines)
            else:
                yield from lines

    def _places(self, node: Json) -> list[_Place]:
        if node.get("type") == "field":
            header = self.headers[node["value"][0]]
            return [_Place(header, header.field(node["value"][1]))]
        if (access := self.headers.stack_access(node)) is None:
            return []
        stack, name, index_node = access
        index = self.evaluate(index_node) if index_node else stack.last_index()
        return [
            _Place(header, header.field(name), binary("==", index, Value.of_constant(position)))
            for position, header in enumerate(stack.elements)
        ]

    def _operation(self, node: Json) -> Value:
        operator = node["op"]
        if operator == "valid":
            return Value.of_code(self.headers.named_by(node["right"]).valid, 1)
        if operator == "last_stack_index":
            return self.headers.stacks[node["right"]["value"]].last_index()
        if operator == "size_stack":
            return Value.of_code(self.headers.stacks[node["right"]["value"]].next, 32)
        right = self.evaluate(node["right"])
        if node["left"] is None:
            return unary(operator, right)
        left = self.evaluate(node["left"])
        if operator == "?":
            return choice(self.evaluate(node["cond"]), left, right)
        return binary(operator, left, right)

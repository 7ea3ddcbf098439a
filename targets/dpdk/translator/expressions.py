"""Expressions. bmv2 computes with unbounded integers, and p4c adds the masks that P4 implies.

The low bits of a sum, product or bitwise result depend only on the low bits of its operands, so
those are computed modulo a C word. Whatever looks at a whole value, such as a comparison or a right
shift, needs a proven bound on it, and is refused without one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from p4src.c_headers import Json
from targets.dpdk.translator import wire
from targets.dpdk.translator.c_text import literal, ones, unsigned_type, word_width
from targets.dpdk.translator.headers import Headers
from targets.dpdk.translator.unsupported import MAX_WIDTH, UnsupportedError, check_width

_COMPARISONS = {"==", "!=", "<", "<=", ">", ">="}
_CONNECTIVES = {"and": "&&", "or": "||"}


@dataclass(frozen=True)
class Value:
    # The value is in [0, 2**width), or with None may be negative or huge.
    width: int | None
    # C code of a word type, 64 or 128 bits, for the value modulo that word.
    _modulo: Callable[[int], str]
    constant: int | None = None

    @staticmethod
    def of_constant(number: int) -> "Value":
        width = number.bit_length() if number >= 0 else None
        return Value(width, lambda word: _cast(literal(number & ones(word)), word), number)

    @staticmethod
    def of_code(code: str, width: int) -> "Value":
        return Value(width, lambda word: _cast(code, word))

    def modulo(self, word: int) -> str:
        if self.width is not None and self.width <= 64 < word:
            return _cast(self._modulo(64), word)
        return self._modulo(word)

    def bounded_width(self) -> int:
        if self.width is None or self.width > MAX_WIDTH:
            raise UnsupportedError("expression", f"it may be negative or exceed {MAX_WIDTH} bits")
        return self.width

    def whole(self) -> str:
        return self.modulo(word_width(self.bounded_width()))

    def truncated(self, width: int) -> str:
        code = self.modulo(word_width(width))
        fits = self.width is not None and self.width <= width
        return code if fits else f"({code} & {literal(ones(width))})"


def _cast(code: str, word: int) -> str:
    return f"({unsigned_type(word)}){code}"


def _arithmetic_width(operator: str, left: int | None, right: int | None) -> int | None:
    if operator == "&":
        return min((width for width in (left, right) if width is not None), default=None)
    if operator == "-" or left is None or right is None:
        return None
    return {"+": max(left, right) + 1, "*": left + right}.get(operator, max(left, right))


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    if operator == "&" and left.width is not None and right.constant is not None:
        keeps_every_bit = ones(left.width) & ~right.constant == 0
        if keeps_every_bit:
            return left
    width = _arithmetic_width(operator, left.width, right.width)
    return Value(width, lambda word: f"({left.modulo(word)} {operator} {right.modulo(word)})")


def _shift_code(code: str, operator: str, amount: Value, word: int) -> str:
    # C leaves a shift by the word's width or more undefined.
    if amount.constant is not None:
        return f"({code} {operator} {amount.constant})" if amount.constant < word else "0"
    return f"({amount.whole()} < {word} ? {code} {operator} {amount.whole()} : 0)"


def _shift_left(value: Value, amount: Value) -> Value:
    is_bounded = value.width is not None and amount.constant is not None
    width = (value.width or 0) + (amount.constant or 0) if is_bounded else None
    return Value(
        width, lambda word: _cast(_shift_code(value.modulo(word), "<<", amount, word), word)
    )


def _shift_right(value: Value, amount: Value) -> Value:
    width = value.bounded_width()
    code = _shift_code(value.whole(), ">>", amount, word_width(width))
    return Value.of_code(code, max(0, width - (amount.constant or 0)))


def _choice(condition: Value, left: Value, right: Value) -> Value:
    return Value(
        _arithmetic_width("|", left.width, right.width),
        lambda word: f"({condition.whole()} ? {left.modulo(word)} : {right.modulo(word)})",
    )


def _unary(operator: str, operand: Value) -> Value:
    if operator in ("b2d", "d2b"):
        return Value.of_code(f"({operand.whole()} != 0)", 1)
    if operator == "not":
        return Value.of_code(f"({operand.whole()} == 0)", 1)
    if operator in ("~", "-"):
        return Value(None, lambda word: f"({operator}{operand.modulo(word)})")
    raise UnsupportedError("operator", operator)


def _binary(operator: str, left: Value, right: Value) -> Value:
    if operator in _COMPARISONS or operator in _CONNECTIVES:
        symbol = _CONNECTIVES.get(operator, operator)
        return Value.of_code(f"({left.whole()} {symbol} {right.whole()})", 1)
    if operator in ("+", "-", "*", "&", "|", "^"):
        return _arithmetic(operator, left, right)
    if operator == "<<":
        return _shift_left(left, right)
    if operator == ">>":
        return _shift_right(left, right)
    raise UnsupportedError("operator", operator)


@dataclass(frozen=True)
class Scope:
    """What an expression can refer to."""

    headers: Headers
    parameters: Sequence[Value] = ()

    def evaluate(self, node: Json) -> Value:
        if "op" in node:
            return self._operation(node)
        kind, content = node["type"], node["value"]
        match kind:
            case "expression":
                return self.evaluate(content)
            case "hexstr":
                return Value.of_constant(int(content, 16))
            case "bool":
                return Value.of_constant(int(content))
            case "runtime_data" | "local":
                return self.parameters[int(content)]
            case "field":
                header = self.headers[content[0]]
                field = header.field(content[1])
                return Value.of_code(header.read(field), field.width)
            case "lookahead":
                offset, width = content
                check_width("lookahead", width)
                return Value.of_code(wire.read("frame + cursor", offset, width), width)
        raise UnsupportedError("operand", kind)

    def assign(self, target: Json, value: Value) -> Iterator[str]:
        if target["type"] != "field":
            raise UnsupportedError("assignment target", target["type"])
        header = self.headers[target["value"][0]]
        field = header.field(target["value"][1])
        return header.assign(field, value.truncated(field.width))

    def _operation(self, node: Json) -> Value:
        operator = node["op"]
        if operator == "valid":
            return Value.of_code(self.headers[node["right"]["value"]].valid, 1)
        right = self.evaluate(node["right"])
        if node["left"] is None:
            return _unary(operator, right)
        left = self.evaluate(node["left"])
        if operator == "?":
            return _choice(self.evaluate(node["cond"]), left, right)
        return _binary(operator, left, right)

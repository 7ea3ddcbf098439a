"""Arithmetic. bmv2 computes with unbounded integers, and p4c adds the masks that P4 implies.

The low bits of a sum, product or bitwise result depend only on the low bits of its operands, so
those are computed modulo a C word. Whatever looks at a whole value, such as a comparison or a right
shift, needs a proven bound on it, and is refused without one.
"""

from collections.abc import Callable
from dataclasses import dataclass

from targets.dpdk.translator.c_text import literal, ones, unsigned_type, word_width
from targets.dpdk.translator.unsupported import MAX_WIDTH, UnsupportedError

_COMPARISONS = {"==", "!=", "<", "<=", ">", ">="}
_CONNECTIVES = {"and": "&&", "or": "||"}


@dataclass(frozen=True)
class Value:
    # The value is in [0, 2**width), or with None may be negative or huge.
    width: int | None
    # C code of a word type, 64 or 128 bits, for the value modulo that word.
    _modulo: Callable[[int], str]
    constant: int | None = None
    # Without a width, the bits of two's complement that hold it, if there is such a bound.
    _signed_width: int | None = None

    @staticmethod
    def of_constant(number: int) -> "Value":
        return Value(
            number.bit_length() if number >= 0 else None,
            lambda word: _cast(literal(number & ones(word)), word),
            number,
            (~number).bit_length() + 1,
        )

    @staticmethod
    def of_code(code: str, width: int) -> "Value":
        return Value(width, lambda word: _cast(code, word))

    @property
    def signed_width(self) -> int | None:
        return self._signed_width if self.width is None else self.width + 1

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

    def signed_word(self) -> int:
        if self.signed_width is None or self.signed_width > MAX_WIDTH:
            raise UnsupportedError("expression", f"with its sign it may exceed {MAX_WIDTH} bits")
        return word_width(self.signed_width)

    def signed(self) -> str:
        word = self.signed_word()
        return f"({'int64_t' if word == 64 else 'p4_int128'}){self.modulo(word)}"

    def truncated(self, width: int) -> str:
        code = self.modulo(word_width(width))
        fits = self.width is not None and self.width <= width
        return code if fits else f"({code} & {literal(ones(width))})"

    def as_int(self, width: int) -> "Value":
        """The low bits, read as two's complement."""
        bits, sign = self.truncated(width), literal(1 << width - 1)
        return Value(
            None,
            lambda word: _cast(f"(({_cast(bits, word)} ^ {sign}) - {sign})", word),
            None,
            width,
        )


def _cast(code: str, word: int) -> str:
    return f"({unsigned_type(word)}){code}"


def _result_width(operator: str, left: int | None, right: int | None) -> int | None:
    if left is None or right is None:
        return None
    return left + right if operator == "*" else max(left, right) + (operator in ("+", "-"))


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    width = None if operator == "-" else _result_width(operator, left.width, right.width)
    if operator == "&":
        if left.width is not None and right.constant is not None:
            keeps_every_bit = ones(left.width) & ~right.constant == 0
            if keeps_every_bit:
                return left
        width = min((each for each in (left.width, right.width) if each is not None), default=None)
    return Value(
        width,
        lambda word: f"({left.modulo(word)} {operator} {right.modulo(word)})",
        None,
        _result_width(operator, left.signed_width, right.signed_width),
    )


def _shift_code(code: str, operator: str, amount: Value, word: int) -> str:
    # C leaves a shift by the word's width or more undefined.
    if amount.constant is not None:
        return f"({code} {operator} {amount.constant})" if amount.constant < word else "0"
    return f"({amount.whole()} < {word} ? {code} {operator} {amount.whole()} : 0)"


def _shift_left(value: Value, amount: Value) -> Value:
    def widened(width: int | None) -> int | None:
        return None if width is None or amount.constant is None else width + amount.constant

    return Value(
        widened(value.width),
        lambda word: _cast(_shift_code(value.modulo(word), "<<", amount, word), word),
        None,
        widened(value.signed_width),
    )


def _shift_right(value: Value, amount: Value) -> Value:
    if value.width is None:
        most = value.signed_word() - 1
        code = f"({value.signed()} >> ({amount.whole()} < {most} ? {amount.whole()} : {most}))"
        return Value(None, lambda word: _cast(code, word), None, value.signed_width)
    code = _shift_code(value.whole(), ">>", amount, word_width(value.width))
    return Value.of_code(code, max(0, value.width - (amount.constant or 0)))


def _comparison(operator: str, left: Value, right: Value) -> Value:
    if left.width is None or right.width is None:
        return Value.of_code(f"({left.signed()} {operator} {right.signed()})", 1)
    return Value.of_code(f"({left.whole()} {operator} {right.whole()})", 1)


def _clamped(value: Value, lowest: int, highest: int) -> Value:
    low, high = Value.of_constant(lowest), Value.of_constant(highest)
    capped = choice(_comparison(">", value, high), high, value)
    return choice(_comparison("<", value, low), low, capped)


def choice(condition: Value, left: Value, right: Value) -> Value:
    return Value(
        _result_width("|", left.width, right.width),
        lambda word: f"({condition.whole()} ? {left.modulo(word)} : {right.modulo(word)})",
        None,
        _result_width("|", left.signed_width, right.signed_width),
    )


def unary(operator: str, operand: Value) -> Value:
    if operator in ("b2d", "d2b", "not"):
        return _comparison("==" if operator == "not" else "!=", operand, Value.of_constant(0))
    if operator in ("~", "-"):
        bound = _result_width("-", operand.signed_width, 0)
        return Value(None, lambda word: f"({operator}{operand.modulo(word)})", None, bound)
    raise UnsupportedError("operator", operator)


def binary(operator: str, left: Value, right: Value) -> Value:
    if operator in _COMPARISONS:
        return _comparison(operator, left, right)
    if operator in _CONNECTIVES:
        return Value.of_code(f"({left.whole()} {_CONNECTIVES[operator]} {right.whole()})", 1)
    if operator in ("+", "-", "*", "&", "|", "^"):
        return _arithmetic(operator, left, right)
    if operator == "<<":
        return _shift_left(left, right)
    if operator == ">>":
        return _shift_right(left, right)
    if width := right.constant:
        if operator == "two_comp_mod":
            return left.as_int(width)
        if operator == "sat_cast":
            return _clamped(left, -(1 << width - 1), ones(width - 1)).as_int(width)
        if operator == "usat_cast":
            return Value.of_code(_clamped(left, 0, ones(width)).truncated(width), width)
    raise UnsupportedError("operator", operator)

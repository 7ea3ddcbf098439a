"""byte_test, byte_jump, byte_extract and byte_math: the keywords that read a number."""

from dfa_compiler.model import (
    Arithmetic,
    ByteExtract,
    ByteJump,
    ByteMath,
    ByteTest,
    Comparison,
    JumpOrigin,
    Number,
)
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import (
    U16,
    U32,
    U64,
    arguments,
    choice,
    integer,
    named_arguments,
    negation,
)

_MOST_BYTES = 8
_MOST_DIGITS = 23
_FARTHEST = 2**31 - 1
_BASES = {"hex": 16, "dec": 10, "oct": 8}
_BASE_FROM_PREFIX = 0
_NUMBER_FLAGS = ("relative", "big", "little", "string", *_BASES)

_COMPARISONS = {
    "=": Comparison.EQUAL,
    "<": Comparison.LESS,
    ">": Comparison.GREATER,
    "<=": Comparison.LESS_OR_EQUAL,
    ">=": Comparison.GREATER_OR_EQUAL,
    "&": Comparison.AND,
    "^": Comparison.XOR,
}
_ARITHMETIC = {
    "+": Arithmetic.ADD,
    "-": Arithmetic.SUBTRACT,
    "*": Arithmetic.MULTIPLY,
    "/": Arithmetic.DIVIDE,
    "<<": Arithmetic.SHIFT_LEFT,
    ">>": Arithmetic.SHIFT_RIGHT,
}


def _byte_test(draft: Draft, text: str) -> None:
    (size, operator, operand, offset), rest = _positional(text, "BYTES,OPERATOR,VALUE,OFFSET")
    options = named_arguments(rest, optional=("bitmask",), flags=_NUMBER_FLAGS)
    negated, operator = negation("!=" if operator == "!" else operator)
    # Zero digits means as many as there are.
    fewest = 0 if "string" in options else 1
    number = _number(
        draft, size, offset, options, _BASE_FROM_PREFIX, fewest_bytes=fewest, octal_offset=True
    )
    comparison = choice(operator, _COMPARISONS)
    value = draft.value(operand, 0, U64, octal=True)
    _add(draft, ByteTest(number, comparison, value, negated, _bitmask(options)))


def _byte_jump(draft: Draft, text: str) -> None:
    (size, offset), rest = _positional(text, "BYTES,OFFSET")
    options = named_arguments(
        rest,
        optional=("multiplier", "post_offset", "bitmask"),
        flags=(*_NUMBER_FLAGS, "align", "from_beginning", "from_end"),
    )
    origins = {"from_beginning": JumpOrigin.BEGINNING, "from_end": JumpOrigin.END}
    origin = _one_of(options, *origins)
    _add(
        draft,
        ByteJump(
            # Reading no bytes is how a rule jumps by post_offset alone.
            _number(draft, size, offset, options, _BASE_FROM_PREFIX, fewest_bytes=0),
            multiplier=_multiplier(options),
            align=4 if "align" in options else 1,
            post_offset=integer(options.get("post_offset", "0"), -U16, U16),
            origin=origins[origin] if origin else JumpOrigin.AFTER_NUMBER,
            bitmask=_bitmask(options),
        ),
    )


def _byte_extract(draft: Draft, text: str) -> None:
    (size, offset, name), rest = _positional(text, "BYTES,OFFSET,NAME")
    options = named_arguments(rest, optional=("multiplier", "align"), flags=_NUMBER_FLAGS)
    number = _number(draft, size, offset, options, default_base=10)
    align = choice(options["align"], {"2": 2, "4": 4}) if "align" in options else 1
    slot = draft.define_variable(name)
    _add(draft, ByteExtract(number, slot, _multiplier(options), align))


def _byte_math(draft: Draft, text: str) -> None:
    options = named_arguments(
        arguments(text),
        required=("bytes", "offset", "oper", "rvalue", "result"),
        optional=("endian", "string", "bitmask"),
        flags=("relative",),
    )
    # It writes as values what the other keywords write as flags.
    if "endian" in options:
        options[choice(options["endian"], {"big": "big", "little": "little"})] = ""
    base = choice(options["string"], _BASES) if "string" in options else 10
    number = _number(draft, options["bytes"], options["offset"], options, base)
    arithmetic = choice(options["oper"], _ARITHMETIC)
    operand = draft.value(options["rvalue"], 0, U32)
    slot = draft.define_variable(options["result"])
    _add(draft, ByteMath(number, arithmetic, operand, slot, _bitmask(options)))


def _add(draft: Draft, test: ByteTest | ByteJump | ByteExtract | ByteMath) -> None:
    draft.add(test, follows=test.number.relative)


def _positional(text: str, form: str) -> tuple[list[str], list[str]]:
    """The leading arguments that `form` names, and the rest."""
    items = arguments(text)
    count = form.count(",") + 1
    if len(items) < count:
        raise RuleError(f"expected {form}, found {shown(text)}")
    return items[:count], items[count:]


def _number(
    draft: Draft,
    size: str,
    offset: str,
    options: dict[str, str],
    default_base: int,
    *,
    fewest_bytes: int = 1,
    octal_offset: bool = False,
) -> Number:
    is_text = "string" in options
    base_name = _one_of(options, *_BASES)
    if base_name and not is_text:
        raise RuleError(f"{base_name} needs string")
    base = _BASES[base_name] if base_name else default_base
    return Number(
        size=draft.value(size, fewest_bytes, _MOST_DIGITS if is_text else _MOST_BYTES),
        offset=draft.value(offset, -_FARTHEST, _FARTHEST, octal=octal_offset),
        relative="relative" in options,
        little_endian=_one_of(options, "big", "little") == "little",
        base=base if is_text else None,
    )


def _one_of(options: dict[str, str], *names: str) -> str | None:
    given = [name for name in names if name in options]
    if len(given) > 1:
        raise RuleError(f"{given[0]} cannot be mixed with {given[1]}")
    return given[0] if given else None


def _multiplier(options: dict[str, str]) -> int:
    return integer(options.get("multiplier", "1"), 1, U16)


def _bitmask(options: dict[str, str]) -> int | None:
    return integer(options["bitmask"], 1, U32, octal=True) if "bitmask" in options else None


KEYWORDS = {
    "byte_test": Keyword(_byte_test),
    "byte_jump": Keyword(_byte_jump),
    "byte_extract": Keyword(_byte_extract),
    "byte_math": Keyword(_byte_math),
}

"""Small pieces of C syntax."""

import re
from collections.abc import Iterable


def identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name)


def ones(width: int) -> int:
    return (1 << width) - 1


def word_width(width: int) -> int:
    """The width of the C type that arithmetic on `width` bits is done in."""
    return 64 if width <= 64 else 128


def unsigned_type(width: int) -> str:
    """The narrowest C type that holds `width` bits."""
    return next((f"uint{bits}_t" for bits in (8, 16, 32, 64) if width <= bits), "p4_uint128")


def literal(value: int) -> str:
    if value <= ones(64):
        return f"UINT64_C({value:#x})"
    return f"((p4_uint128){literal(value >> 64)} << 64 | {literal(value & ones(64))})"


def shifted(code: str, left_by: int) -> str:
    """Shifts right when `left_by` is negative."""
    if left_by == 0:
        return code
    return f"({code} << {left_by})" if left_by > 0 else f"({code} >> {-left_by})"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def block(opening: str, lines: Iterable[str], closing: str = "}") -> list[str]:
    return [f"{opening} {{".lstrip(), *indented(lines), closing]

"""The small forms that keywords share: numbers, quoted text, choices and argument lists."""

import functools
import re
from collections.abc import Collection, Mapping
from typing import TypeVar

from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.text import readable
from dfa_compiler.text_files import CURLY_QUOTES

T = TypeVar("T")

U8 = 2**8 - 1
U16 = 2**16 - 1
U32 = 2**32 - 1
U64 = 2**64 - 1

_INTEGER = re.compile(r"[-+]?(?:(?P<hex>0[xX][0-9a-fA-F]{1,32})|(?P<zero>0)?[0-9]{1,32})")


def integer(text: str, low: int, high: int, *, octal: bool = False) -> int:
    """A decimal or 0x number. With `octal`, a leading zero means base 8, as it does in C."""
    is_plain = len(text) <= 10 and text.isdigit() and text.isascii()
    if is_plain and (text[0] != "0" or text == "0") and low <= (value := int(text)) <= high:
        return value
    form = _INTEGER.fullmatch(text)
    if not form:
        raise RuleError(f"expected a number, found {shown(text)}")
    try:
        value = int(text, 16 if form["hex"] else 8 if octal and form["zero"] else 10)
    except ValueError:
        raise RuleError(f"{text} starts with 0 but is not an octal number") from None
    if not low <= value <= high:
        raise RuleError(f"{text} is not between {low} and {high}")
    return value


def negation(text: str) -> tuple[bool, str]:
    """Whether the text starts with `!`, and the rest."""
    return (True, text[1:].lstrip()) if text[:1] == "!" else (False, text.lstrip())


def refuse_curly_quotes(text: str) -> None:
    """Around a value, where a web page or a word processor has put them."""
    if readable(text[:1]) in CURLY_QUOTES or readable(text[-1:]) in CURLY_QUOTES:
        raise RuleError('curly quotes must be replaced by straight ones (")')


def quoted(text: str) -> str:
    """What stands between the double quotes, with its escapes untouched."""
    if len(text) >= 2 and text[0] == '"' == text[-1]:
        return text[1:-1]
    refuse_curly_quotes(text)
    if not text.startswith('"'):
        raise RuleError(f"expected text in double quotes, found {shown(text)}")
    raise RuleError(
        f"{shown(text)} does not end in a quote: a ';' is missing after it, "
        "or one inside it needs a backslash"
    )


def unquoted(text: str) -> str:
    """A value whose quotes are optional."""
    if text[:1] == '"':
        return quoted(text).strip()
    if not text.isascii():
        refuse_curly_quotes(text)
    return text


@functools.lru_cache(maxsize=1024)
def hexadecimal(text: str) -> bytes:
    try:
        return bytes.fromhex("".join(text.replace(",", " ").split()))
    except ValueError:
        raise RuleError(f"{shown(text)} is not pairs of hexadecimal digits") from None


def choice(text: str, choices: Mapping[str, T]) -> T:
    if text.lower() not in choices:
        raise RuleError(f"expected one of {', '.join(choices)}; found {shown(text)}")
    return choices[text.lower()]


def arguments(text: str) -> list[str]:
    return [argument.strip() for argument in text.split(",")]


def first_word(text: str) -> tuple[str, str]:
    """The first word and the rest; either may be empty."""
    words = [*text.split(maxsplit=1), "", ""]
    return words[0], words[1]


def named_arguments(
    items: list[str],
    *,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    flags: Collection[str] = (),
) -> dict[str, str]:
    """Items of the form `name value`, or just `name` for `flags`, in any order."""
    found: dict[str, str] = {}
    for item in items:
        name, value = first_word(item)
        name = name.lower()
        if name not in (*required, *optional, *flags):
            raise RuleError(f"the argument {shown(name)} is not supported")
        if name in found:
            raise RuleError(f"{name} is given twice")
        if name in flags and value:
            raise RuleError(f"{name} takes no value, found {shown(value)}")
        found[name] = value
    if missing := [name for name in required if name not in found]:
        raise RuleError(f"{missing[0]} is missing")
    return found

"""From the bytes of a file to its logical lines, and from their text back to bytes."""

import codecs
import re
from collections.abc import Iterator

from dfa_compiler.text_files import decode, without_utf16

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_BACKSLASH_BY_COMMENT = re.compile(r"\\\s*(?:#|$)")
_BEFORE_COMMENT = re.compile(r'((?:[^"\\]|\\.|"(?:[^"\\]|\\.)*+")*?([;)]))\s*+(\\?)\s*+#')


def logical_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Each line that is no comment, joined with its continuations, and the number it starts at."""
    first = 0
    parts: list[str] = []
    # The empty line at the end closes a continuation that the file leaves open.
    for number, raw in enumerate([*without_utf16(data).splitlines(), b""], start=1):
        if not parts and (not raw or raw[:1] == b"#"):
            continue
        # Files that were concatenated have byte-order marks in the middle.
        line = raw.removeprefix(codecs.BOM_UTF8).decode("utf-8", "surrogateescape").rstrip()
        if line.lstrip().startswith("#"):
            continue
        if "#" in line and _BACKSLASH_BY_COMMENT.search(line):
            line = _without_comment(line)
        if not parts:
            first = number
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield first, joined
            parts.clear()


def _without_comment(line: str) -> str:
    """A backslash before or after the comment continues a rule, unless that is complete."""
    if not (found := _BEFORE_COMMENT.match(line)):
        return line
    options, last, backslash = found.groups()
    return f"{options} \\" if last == ";" and (backslash or line.endswith("\\")) else options


def original_bytes(text: str) -> bytes:
    """What the file held, so that a pattern matches the same bytes in any encoding."""
    return text.encode("utf-8", "surrogateescape")


def readable(text: str) -> str:
    """Text that can be written as UTF-8. Bytes that were not UTF-8 are taken for Latin-1."""
    if text.isascii():
        return text
    return _ESCAPED_BYTE.sub(lambda byte: decode(original_bytes(byte[0])), text)

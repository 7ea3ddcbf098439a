"""From the bytes of a file to its logical lines, and from their text back to bytes."""

import codecs
import re
from collections.abc import Iterator

from dfa_compiler.text_files import without_utf16

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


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
        if not parts:
            first = number
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := "".join(parts).strip():
                yield first, joined
            parts.clear()


def original_bytes(text: str) -> bytes:
    """What the file held, so that a pattern matches the same bytes in any encoding."""
    return text.encode("utf-8", "surrogateescape")


def readable(text: str) -> str:
    """Text that can be written as UTF-8. Bytes that were not UTF-8 are taken for Latin-1."""
    if text.isascii():
        return text
    return _ESCAPED_BYTE.sub(lambda byte: original_bytes(byte[0]).decode("latin-1"), text)

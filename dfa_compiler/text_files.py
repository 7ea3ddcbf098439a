"""Text files as editors save them."""

import codecs

# What web pages and word processors put in place of quotes and spaces.
CURLY_QUOTES = tuple("\u201c\u201d\u201e\u2018\u2019")
NO_BREAK_SPACE = "\xa0"

NUL_BYTES = "it has NUL bytes; save it as UTF-8, or as UTF-16 with a byte-order mark"


def without_utf16(data: bytes) -> bytes:
    """UTF-16, which is known by its byte-order mark, becomes UTF-8. The rest stays as it is."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data


def decode(data: bytes) -> str:
    """UTF-16, else UTF-8, else Latin-1 with what Windows adds to it."""
    data = without_utf16(data).removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")

"""Text files as editors save them."""

import codecs


def without_utf16(data: bytes) -> bytes:
    """UTF-16, which is known by its byte-order mark, becomes UTF-8. The rest stays as it is."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace").encode()
    return data


def decode(data: bytes) -> str:
    """UTF-16, else UTF-8, else Latin-1."""
    data = without_utf16(data).removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")

"""Many ways to write an HTTP message, and a model of the server or browser that reads it."""

import posixpath
import re
import zlib
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

_WINDOW_BITS = {"gzip": 31, "zlib": 15, "raw": -15}


@dataclass
class Message:
    path: bytes
    headers: dict
    body: bytes
    """As much as has come, since a receiver may act on it at once."""


def read_messages(stream):
    """Yields each message whose head is complete."""
    while head := re.match(rb"[\r\n]*([^\r\n]+)\r?\n((?:[^\r\n]+\r?\n)*)\r?\n", stream):
        lines = re.sub(rb"\r?\n[ \t]+", b" ", head[2]).splitlines()
        fields = (line.partition(b":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        body, stream = _unframed(head[1], headers, stream[head.end() :])
        for _ in re.findall(rb"gzip|deflate", headers.get(b"content-encoding", b"").lower()):
            body = _inflated(body)
        yield Message(_path(head[1]), headers, body)


def _path(line):
    target = re.sub(rb"^http://[^/]*", b"", [*line.split(), b""][1]).partition(b"?")[0]
    target = re.sub(rb"%u00(..)", rb"%\1", target)
    return posixpath.normpath(re.sub(rb"[/\\]+", b"/", unquote_to_bytes(target)))


def _unframed(line, headers, rest):
    if headers.get(b"transfer-encoding", b"").lower() == b"chunked":
        body = b""
        while size := re.match(rb"(?:\r?\n)?([0-9a-fA-F]+)[^\n]*\n", rest):
            count, rest = int(size[1], 16), rest[size.end() :]
            if count == 0:
                return body, rest
            body, rest = body + rest[:count], rest[count:]
        return body, b""
    length = headers.get(b"content-length", b"")
    is_endless = re.match(rb"HTTP/1.. 200", line)
    count = int(length) if length.isdigit() else len(rest) if is_endless else 0
    return rest[:count], rest[count:]


def _inflated(data):
    for bits in _WINDOW_BITS.values():
        try:
            inflater = zlib.decompressobj(bits)
            return inflater.decompress(data) + (
                _inflated(inflater.unused_data) if inflater.unused_data else b""
            )
        except zlib.error:
            continue
    return b""


def encoded(path, rng):
    def spell(character):
        if character == "/":
            return rng.choice(["/", "//", "/./", "/x/../", "/%2e/", "/x/%2E%2e/", "%2f", "\\"])
        return rng.choice(["%%%02x", "%%%02X", "%%u%04x"]) % ord(character)

    rest = "".join(spell(each) if rng.random() < 0.5 else each for each in path.decode()[1:])
    return (rng.choice(["", "", "http://host"]) + "/" + rest + rng.choice(["", "?a=b"])).encode()


def folded(line, rng):
    """Breaks the line at one or more of its spaces."""
    first, *words = line.split(b" ")
    breaks = [rng.choice([b" ", b"\r\n ", b"\n "]) for _ in words]
    breaks[rng.randrange(len(words))] = b"\r\n "
    return first + b"".join(gap + word for gap, word in zip(breaks, words, strict=True))


def chunked(body, rng):
    chunks, most = [], max(rng.choice([1, 3, 20]), len(body) // 40)
    while body:
        count = rng.randint(1, most)
        size = rng.choice([b"%x", b"%X", b"%08x", b"%x;name=value", b"%x "]) % len(body[:count])
        end = rng.choice([b"\r\n", b"\r\n", b"\n"])
        chunks.append(size + end + body[:count] + end)
        body = body[count:]
    name = rng.choice([b"Transfer-Encoding: ", b"transfer-encoding:\t", b"Transfer-Encoding:\r\n "])
    headers = [name + rng.choice([b"chunked", b"Chunked", b"chunked "])]
    headers += rng.choice([[], [], [b"Content-Length: 3"]])
    return rng.sample(headers, len(headers)), b"".join(chunks) + b"0\r\n\r\n"


def compressed(body, rng):
    codings = []
    for wrapper in rng.choices(list(_WINDOW_BITS), k=rng.choice([1, 1, 2])):
        middle = rng.randrange(len(body))
        members = [body]
        if wrapper == "gzip" and rng.random() < 0.3:
            members = [body[:middle], body[middle:]]
        body = b"".join(_deflated(member, wrapper, rng) for member in members)
        codings.append(
            rng.choice([b"gzip", b"GZIP", b"x-gzip"]) if wrapper == "gzip" else b"deflate"
        )
    return [b"Content-Encoding: " + b", ".join(codings)], body


def _deflated(data, wrapper, rng):
    """In blocks that may be stored, tiny or empty."""
    deflater = zlib.compressobj(rng.choice([0, 1, 9]), wbits=_WINDOW_BITS[wrapper])
    step = max(rng.choice([5, len(data)]), len(data) // 20, 1)
    blocks = (
        deflater.compress(data[at : at + step]) + deflater.flush(zlib.Z_SYNC_FLUSH)
        for at in range(0, len(data), step)
    )
    return b"".join(blocks) + deflater.flush()

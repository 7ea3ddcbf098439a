"""Estimates how seldom some bytes occur in traffic, in bits of surprise."""

import functools
import string

from dfa_compiler.profile import NO_PROFILE, Profile
from dfa_compiler.record import record

# What clear-text protocols and web pages keep saying. Only its runs of three bytes matter.
_COMMON_TEXT = (
    b"GET / HTTP/1.1\r\nHost: www..com\r\nUser-Agent: Mozilla/5.0 (compatible; MSIE Windows NT "
    b"Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/ Safari/ Firefox/\r\n"
    b"Accept: text/html,application/xhtml+xml, */*\r\nAccept-Encoding: gzip, deflate\r\n"
    b"Accept-Language: en-US\r\nConnection: keep-alive close\r\nCookie: \r\nReferer: http://\r\n"
    b"\r\nPOST /index.php? HTTP/1.0 200 OK\r\nServer: \r\nDate: GMT\r\nContent-Length: 0\r\n"
    b"Content-Type: image/ text/plain; charset=utf-8 x-www-form-urlencoded octet-stream json\r\n"
    b"Cache-Control: no-cache max-age=\r\nLast-Modified: Expires: Transfer- Location: https://"
    b'<?xml version="1.0" <html><head><title></div><a href="" class="" id="" src="" name="" '
    b'value="" style="width: height <script type="text/javascript"></script> function(){ var '
    b"return this. document. window. null true false string data the and that with from for "
    b"\xffSMB \xfeSMB \x16\x03\x01\x00 \x17\x03\x03"
).lower()
_COMMON_RUNS = frozenset(_COMMON_TEXT[at : at + 3] for at in range(len(_COMMON_TEXT) - 2))

_EXPECTED_BITS = 1.5
_AMPLE_BITS = 36.0


def _bits_alone(byte: int) -> float:
    character = chr(byte)
    if byte == 0:
        return 3.0
    if character in " etaoinsr":
        return 4.5
    if character in string.ascii_lowercase + string.digits + '\r\n./"=\xff\x01':
        return 5.5
    if byte < 0x80:
        return 7.0
    return 8.0


_BITS_ALONE = tuple(_bits_alone(byte) for byte in range(256))


def bits_of_each(text: bytes) -> list[float]:
    """The surprise of each byte of a folded text, given those before it."""
    bits = []
    for at, byte in enumerate(text):
        repeats = byte in text[max(at - 2, 0) : at] and (byte == text[at - 1] or byte == 0)
        expected = repeats or (at >= 2 and text[at - 2 : at + 1] in _COMMON_RUNS)
        bits.append(_EXPECTED_BITS if expected else _BITS_ALONE[byte])
    return bits


@record
class Excerpt:
    """Part of a pattern, case folded."""

    text: bytes
    start: int
    bits: float

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@functools.lru_cache(maxsize=1 << 16)
def rarest_excerpt(pattern: bytes, most_bytes: int, profile: Profile = NO_PROFILE) -> Excerpt:
    text = pattern.lower()
    length = min(most_bytes, len(text))
    bits = bits_of_each(text)

    def rarity(start: int, count: int) -> float:
        end = start + min(count, length)
        estimate = _BITS_ALONE[text[start]] + sum(bits[start + 1 : end])
        return min(estimate, profile.bits(text[start:end])) if profile.size else estimate

    def merit(start: int) -> tuple[float, float]:
        """Among those rare enough, a rare beginning keeps the automaton in its shallow states."""
        return min(rarity(start, length), _AMPLE_BITS), rarity(start, 2) + rarity(start, 3)

    start = max(range(len(text) - length + 1), key=merit)
    return Excerpt(text[start : start + length], start, rarity(start, length))

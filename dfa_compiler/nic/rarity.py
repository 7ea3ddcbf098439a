"""Estimates how seldom some bytes occur in traffic, in bits of surprise."""

import functools
import itertools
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

# Prose and programs, in the same way.
_COMMON_WORDS = (
    b" about after all also any are been before but can could each first has have here into its "
    b"may more most must new not now only other our out over should some such than their them then "
    b"there these they time use used using was were what when where which will would you your "
    b"-ation -ations -ing -ment -ness -able -ally -ence -ance -ities -ive -ous -ted -ter -ers "
    b"account address append argument array attribute background base border break button case "
    b"char check class client code color command config const control create default define delete "
    b"description display element else error event exec file font form format get group header "
    b"index info input item key label length line link list login mail margin message meta method "
    b"mode name number object option padding page param password path port position prototype "
    b"public query request response result search select service session set size source span "
    b"start state status system table target test token type undefined update url user while "
)

_EXPECTED_BITS = 1.5
_IN_A_RUN_BITS = 0.5
_BITS_OF_THIRD_BYTE = {
    text[at : at + 3]: bits
    for text, bits in ((_COMMON_WORDS, 2.5), (_COMMON_TEXT, _EXPECTED_BITS))
    for at in range(len(text) - 2)
}

_AMPLE_BITS = 36.0
_ENDING_BYTES = 6
_AMPLE_BITS_OF_AN_ENDING = 26.0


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
    third = second = last = -1
    for at, byte in enumerate(text):
        if byte == last:
            bits.append(_IN_A_RUN_BITS if byte == second else _EXPECTED_BITS)
        elif byte == second and (byte == 0 or last == third):
            bits.append(_EXPECTED_BITS)
        else:
            bits.append(_BITS_OF_THIRD_BYTE.get(text[at - 2 : at + 1]) or _BITS_ALONE[byte])
        third, second, last = second, last, byte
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
    sums = list(itertools.accumulate(bits_of_each(text)))

    def rarities(skipped: int, count: int) -> list[float]:
        """Of that part of each excerpt."""
        starts = range(skipped, skipped + len(text) - length + 1)
        bits = [_BITS_ALONE[text[at]] + sums[at + count - 1] - sums[at] for at in starts]
        if profile.size:
            return list(map(min, bits, (profile.bits(text[at : at + count]) for at in starts)))
        return bits

    whole = rarities(0, length)
    enough = min(max(whole), _AMPLE_BITS)
    starts = [start for start, bits in enumerate(whole) if bits >= enough]
    start = starts[0]
    if len(starts) > 1:
        # A sieve goes by the ending, and a rare beginning keeps an automaton in its shallow states.
        ending = rarities(max(length - _ENDING_BYTES, 0), min(length, _ENDING_BYTES))
        beginning = rarities(0, min(length, 3))
        start = max(
            starts, key=lambda at: (min(ending[at], _AMPLE_BITS_OF_AN_ENDING), beginning[at])
        )
    return Excerpt(text[start : start + length], start, whole[start])

"""Tells Suricata's, Snort 2's and Snort 3's rules apart, since a few words differ between them."""

import enum
import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from dfa_compiler.record import cached_operators
from dfa_compiler.rules.options import Options


@cached_operators
class Dialect(enum.IntFlag):
    SURICATA = enum.auto()
    SNORT2 = enum.auto()
    SNORT3 = enum.auto()


ANY_DIALECT = Dialect.SURICATA | Dialect.SNORT2 | Dialect.SNORT3


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ONLY_SNORT3 = _words(
    """
    bufferlen enable http_raw_body http_raw_request http_raw_status http_version raw_data regex rem
    service
    """
)
_NOT_SNORT3 = _words(
    "depth distance fast_pattern nocase offset rawbytes threshold uricontent urilen within"
)
_ONLY_SURICATA = _words(
    """
    app-layer-protocol bsize dns_query endswith flowint hostbits http_accept http_accept_enc
    http_accept_lang http_connection http_content_len http_content_type http_header_names http_host
    http_protocol http_raw_host http_referer http_request_line http_response_line http_server_body
    http_start http_user_agent requires startswith xbits
    """
)
BEFORE_OR_AFTER = _words(
    """
    http_client_body http_cookie http_header http_method http_raw_cookie http_raw_header
    http_raw_uri http_stat_code http_stat_msg http_uri
    """
)
"""These follow their content in Snort 2 and Suricata, and come before it in Snort 3."""
_TESTS = _words("base64_decode byte_extract byte_jump byte_math byte_test content isdataat pcre")

_NAME_OF = operator.itemgetter(0)
_SNORT2_PROTOCOLS = _words("icmp ip tcp udp")
_COMMA_MODIFIER = re.compile(r'content\s*:\s*+!?\s*+"(?:[^"\\]|\\.)*"\s*,\s*[a-z]', re.IGNORECASE)
_PCRE_BUFFER_FLAGS = frozenset("CDHIKMPQSUVWYZ")
_TALOS_METADATA = re.compile(r",\s*(?:ruleset |service |policy [\w-]+-ips\b)")


def possible_dialects(header: str, body: str, options: Options, *, spans_lines: bool) -> Dialect:
    """Those that the rule's own text leaves. Weaker evidence never overrules stronger."""
    possible = ANY_DIALECT
    for evidence in _evidence(header, body, options, spans_lines):
        possible = possible & evidence or possible
        if possible.bit_count() == 1:
            break
    return possible


def _evidence(header: str, body: str, options: Options, spans_lines: bool) -> Iterator[Dialect]:
    names = set(map(_NAME_OF, options))
    if not names.isdisjoint(_ONLY_SNORT3) or ('",' in body and _COMMA_MODIFIER.search(body)):
        yield Dialect.SNORT3
    if not names.isdisjoint(_ONLY_SURICATA) or "." in "".join(names):
        yield Dialect.SURICATA
    if not names.isdisjoint(_NOT_SNORT3):
        yield ~Dialect.SNORT3
    if "pcre" in names and any(name == "pcre" and _names_buffer(text) for name, text in options):
        yield ~Dialect.SNORT3
    if not names.isdisjoint(BEFORE_OR_AFTER):
        yield _by_position(options)
    words = header.split()
    if 2 <= len(words) < 7:
        yield Dialect.SNORT3
    if words[1:] and words[1].lower() not in _SNORT2_PROTOCOLS:
        yield ~Dialect.SNORT2
    if _is_from_talos(options):
        yield ~Dialect.SURICATA
    if spans_lines:
        yield Dialect.SNORT3


def _is_from_talos(options: Options) -> bool:
    metadata = ",".join([value for name, value in options if name == "metadata"])
    return bool(_TALOS_METADATA.search("," + metadata))


def _names_buffer(pcre: str) -> bool:
    _, slash, flags = pcre.rpartition("/")
    return bool(slash) and flags[:-1].isalpha() and not _PCRE_BUFFER_FLAGS.isdisjoint(flags)


def _by_position(options: Options) -> Dialect:
    """A modifier needs a content of its own before it, and a sticky buffer a test after it."""
    has_free_content = awaits_test = False
    for name, value in options:
        if name in BEFORE_OR_AFTER:
            if value or not has_free_content:
                return Dialect.SNORT3
            has_free_content, awaits_test = False, True
        elif name in _TESTS:
            has_free_content |= name == "content"
            awaits_test = False
    return ~Dialect.SNORT3 if awaits_test else ANY_DIALECT


def by_prevalence(rules: Iterable[Dialect]) -> list[Dialect]:
    """The dialects, from the one that most rules of a file allow. Of equals, Suricata is first."""
    counts = Counter(rules)
    return sorted(Dialect, key=lambda d: -sum(n for each, n in counts.items() if d in each))

"""Keywords that compare one value of a protocol, and so come down to a test of its buffer."""

import re
from collections.abc import Callable, Iterable

from dfa_compiler.model import (
    ByteTest,
    Comparison,
    Content,
    Number,
    PayloadTest,
    Pcre,
    PcreOption,
)
from dfa_compiler.protocols import Buffer, TlsState
from dfa_compiler.rules.comparisons import Bounds, bounds
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.keywords.content import pattern
from dfa_compiler.rules.values import U8, U32, arguments, choice, negation, unquoted

# Regular expressions for the two bytes. Drafts of TLS 1.3 count as TLS 1.3.
_VERSIONS = {
    "sslv2": rb"\x00\x02",
    "sslv3": rb"\x03\x00",
    "tls1.0": rb"\x03\x01",
    "tls1.1": rb"\x03\x02",
    "tls1.2": rb"\x03\x03",
    "tls1.3": rb"\x03\x04|\x7f.",
}
_TLS_VERSIONS = {name[3:]: form for name, form in _VERSIONS.items() if name.startswith("tls")}
_RAW_VERSION = re.compile(r"0x[0-9a-f]{4}", re.IGNORECASE)

_STATES = {
    "client_hello": TlsState.CLIENT_HELLO,
    "server_hello": TlsState.SERVER_HELLO,
    "client_keyx": TlsState.CLIENT_KEY_EXCHANGE,
    "server_keyx": TlsState.SERVER_KEY_EXCHANGE,
    "unknown": TlsState.OTHER,
}


def _starts_with_any(forms: Iterable[bytes]) -> list[PayloadTest]:
    return [Pcre(b"^(?:" + b"|".join(forms) + b")", PcreOption.DOTALL)]


def _exactly(value: bytes) -> list[PayloadTest]:
    return [Content(value, span=len(value), ends_with=True)]


def _number_within(size: int, wanted: Bounds) -> list[PayloadTest]:
    number = Number(size, 0)
    if wanted.low == wanted.high:
        return [ByteTest(number, Comparison.EQUAL, wanted.low, wanted.negated)]
    return [
        ByteTest(number, Comparison.GREATER_OR_EQUAL, wanted.low),
        ByteTest(number, Comparison.LESS_OR_EQUAL, wanted.high),
    ]


def _tls_version(text: str) -> list[PayloadTest]:
    text = unquoted(text)
    if _RAW_VERSION.fullmatch(text):
        return _exactly(bytes.fromhex(text[2:]))
    return _starts_with_any([choice(text, _TLS_VERSIONS)])


def _ssl_version(text: str) -> list[PayloadTest]:
    items = [negation(item) for item in unquoted(text).replace(",", " ").split()]
    wanted = [choice(name, _VERSIONS) for negated, name in items if not negated]
    unwanted = [choice(name, _VERSIONS) for negated, name in items if negated]
    forms = [form for form in wanted or _VERSIONS.values() if form not in unwanted]
    if not items or not forms:
        raise RuleError(f"{shown(text)} leaves no version")
    return _starts_with_any(forms)


def _ssl_state(text: str) -> list[PayloadTest]:
    """Holds if a state that it names is present, or one that it negates is absent."""
    named = absent = 0
    for item in arguments(unquoted(text).replace("|", ",")):
        negated, name = negation(item)
        named |= choice(name, _STATES)
        absent |= choice(name, _STATES) if negated else 0
    if not absent:
        return [ByteTest(Number(1, 0), Comparison.AND, int(named))]
    states = range(sum(TlsState) + 1)
    return _starts_with_any(rb"\x%02x" % state for state in states if state & named != absent)


def _substring(text: str) -> list[PayloadTest]:
    negated, text = negation(text)
    return [Content(pattern(unquoted(text)), negated=negated)]


def _ssh_protoversion(text: str) -> list[PayloadTest]:
    if unquoted(text) == "2_compat":
        return _starts_with_any([b"2", rb"1\.99"])
    return _exactly(pattern(unquoted(text)))


def _filename(text: str) -> list[PayloadTest]:
    negated, text = negation(text)
    return [Content(pattern(unquoted(text)), nocase=True, negated=negated)]


def _fileext(text: str) -> list[PayloadTest]:
    negated, text = negation(text)
    return [Content(b"." + pattern(unquoted(text)), nocase=True, negated=negated, ends_with=True)]


_TESTS: dict[str, tuple[Buffer, Callable[[str], list[PayloadTest]]]] = {
    "tls.version": (Buffer.TLS_VERSION, _tls_version),
    "ssl_version": (Buffer.TLS_VERSION, _ssl_version),
    "ssl_state": (Buffer.TLS_STATE, _ssl_state),
    "tls.subject": (Buffer.TLS_CERT_SUBJECT, _substring),
    "tls.issuerdn": (Buffer.TLS_CERT_ISSUER, _substring),
    "tls.fingerprint": (Buffer.TLS_CERT_FINGERPRINT, _substring),
    "tls.cert_chain_len": (
        Buffer.TLS_CERT_CHAIN_LENGTH,
        lambda text: _number_within(4, bounds(text, U32)),
    ),
    "ssh.protoversion": (Buffer.SSH_PROTO, _ssh_protoversion),
    "ssh.softwareversion": (Buffer.SSH_SOFTWARE, lambda text: _exactly(pattern(unquoted(text)))),
    "dns.opcode": (Buffer.DNS_OPCODE, lambda text: _number_within(1, bounds(text, U8))),
    "filename": (Buffer.FILE_NAME, _filename),
    "fileext": (Buffer.FILE_NAME, _fileext),
}
_TAKE_MODIFIERS = ("filename", "fileext", "tls.fingerprint")


def _keyword(name: str, buffer: Buffer, tests: Callable[[str], list[PayloadTest]]) -> Keyword:
    def apply(draft: Draft, text: str) -> None:
        is_content = name in _TAKE_MODIFIERS
        draft.add_aside(buffer, name, tests(text), leads=is_content)
        if is_content:
            draft.content_modifiers.clear()

    return Keyword(apply)


def _ftpbounce(draft: Draft, _text: str) -> None:
    draft.add_aside(Buffer.FTP_BOUNCE, "ftpbounce", [Content(b"PORT", nocase=True)])


KEYWORDS = {
    **{name: _keyword(name, *how) for name, how in _TESTS.items()},
    "ftpbounce": Keyword(_ftpbounce, takes_value=False),
}

"""The application protocols, and the buffers that their parsers offer to rules."""

import enum

from dfa_compiler.record import record


class Service(enum.IntEnum):
    """What a flow was found to carry."""

    UNKNOWN = 0
    """Not yet decided."""
    FAILED = 1
    """None of the others."""
    HTTP = 2
    TLS = 3
    DNS = 4
    SSH = 5
    SMTP = 6
    FTP = 7
    SMB = 8
    DCERPC = 9


def with_carriers(services: set[Service]) -> set[Service]:
    """Adds those that must be parsed to see TLS begin, after CONNECT, STARTTLS or AUTH TLS."""
    carriers = {Service.HTTP, Service.SMTP, Service.FTP}
    return services | carriers if Service.TLS in services else services


class Stage(enum.IntEnum):
    """How far one direction of a transaction has come."""

    NOTHING = 0
    FIRST = 1
    """An HTTP start line, a TLS hello, a DNS message, an SSH banner, a command."""
    SECOND = 2
    """HTTP headers, TLS certificates, an SSH key exchange."""
    GROWING = 3
    """A body or file has more bytes, or a connection has a new state."""
    WHOLE = 4
    """That body or file is complete, or has reached the inspection limit."""


class Buffer(enum.IntEnum):
    """Numbers are big-endian. A keyword that tests a number or a state becomes a test of bytes."""

    HTTP_METHOD = 0
    HTTP_URI = enum.auto()
    HTTP_URI_RAW = enum.auto()
    HTTP_REQUEST_LINE = enum.auto()
    HTTP_RESPONSE_LINE = enum.auto()
    HTTP_PROTOCOL = enum.auto()
    HTTP_STAT_CODE = enum.auto()
    HTTP_STAT_MSG = enum.auto()
    HTTP_START = enum.auto()
    HTTP_HEADER = enum.auto()
    HTTP_HEADER_RAW = enum.auto()
    HTTP_HEADER_NAMES = enum.auto()
    HTTP_REQUEST_HEADER = enum.auto()
    HTTP_RESPONSE_HEADER = enum.auto()
    HTTP_HOST = enum.auto()
    HTTP_HOST_RAW = enum.auto()
    HTTP_USER_AGENT = enum.auto()
    HTTP_ACCEPT = enum.auto()
    HTTP_ACCEPT_ENC = enum.auto()
    HTTP_ACCEPT_LANG = enum.auto()
    HTTP_REFERER = enum.auto()
    HTTP_COOKIE = enum.auto()
    HTTP_CONNECTION = enum.auto()
    HTTP_CONTENT_TYPE = enum.auto()
    HTTP_CONTENT_LEN = enum.auto()
    HTTP_SERVER = enum.auto()
    HTTP_LOCATION = enum.auto()
    HTTP_REQUEST_BODY = enum.auto()
    HTTP_RESPONSE_BODY = enum.auto()

    FILE_DATA = enum.auto()
    FILE_NAME = enum.auto()

    TLS_SNI = enum.auto()
    TLS_VERSION = enum.auto()
    """Two bytes, as `tls.version` sees them in each direction."""
    TLS_STATE = enum.auto()
    """One byte of TlsState."""
    TLS_RANDOM = enum.auto()
    TLS_RANDOM_TIME = enum.auto()
    TLS_RANDOM_BYTES = enum.auto()
    JA3_HASH = enum.auto()
    JA3_STRING = enum.auto()
    JA3S_HASH = enum.auto()
    JA3S_STRING = enum.auto()
    TLS_CERTS = enum.auto()
    TLS_CERT_SUBJECT = enum.auto()
    TLS_CERT_ISSUER = enum.auto()
    TLS_CERT_SERIAL = enum.auto()
    TLS_CERT_FINGERPRINT = enum.auto()
    TLS_CERT_CHAIN_LENGTH = enum.auto()
    """Four bytes."""

    DNS_QUERY = enum.auto()
    DNS_OPCODE = enum.auto()
    """One byte."""

    SSH_PROTO = enum.auto()
    SSH_SOFTWARE = enum.auto()
    SSH_HASSH = enum.auto()
    SSH_HASSH_STRING = enum.auto()
    SSH_HASSH_SERVER = enum.auto()
    SSH_HASSH_SERVER_STRING = enum.auto()

    FTP_BOUNCE = enum.auto()
    """The line of a PORT command that names another address than the client's."""

    IPV4_HEADER = enum.auto()
    IPV6_HEADER = enum.auto()
    TCP_HEADER = enum.auto()
    UDP_HEADER = enum.auto()
    ICMPV4_HEADER = enum.auto()
    ICMPV6_HEADER = enum.auto()


class TlsState(enum.IntFlag):
    """The handshake messages in the bytes that the parser was last given."""

    CLIENT_HELLO = 1
    SERVER_HELLO = 2
    CLIENT_KEY_EXCHANGE = 4
    SERVER_KEY_EXCHANGE = 8
    OTHER = 16


@record
class BufferTraits:
    services: frozenset[Service]
    """Empty for a header of the packet, which no parser is needed for."""
    stage: Stage
    """When it is first there."""
    to_server: bool = True
    to_client: bool = True
    repeats: bool = False
    """A transaction may have several at once, and a rule needs one that passes all its tests."""


def _traits(
    services: set[Service], stage: Stage, names: str, **more: bool
) -> dict[Buffer, BufferTraits]:
    return {
        Buffer[name]: BufferTraits(frozenset(services), stage, **more) for name in names.split()
    }


_HTTP, _TLS, _SSH = {Service.HTTP}, {Service.TLS}, {Service.SSH}
_REQUEST, _RESPONSE = {"to_client": False}, {"to_server": False}

TRAITS: dict[Buffer, BufferTraits] = {
    **_traits(_HTTP, Stage.FIRST, "HTTP_METHOD HTTP_URI HTTP_URI_RAW", **_REQUEST),
    **_traits(_HTTP, Stage.FIRST, "HTTP_REQUEST_LINE", **_REQUEST),
    **_traits(_HTTP, Stage.FIRST, "HTTP_RESPONSE_LINE HTTP_STAT_CODE HTTP_STAT_MSG", **_RESPONSE),
    **_traits(_HTTP, Stage.FIRST, "HTTP_PROTOCOL"),
    **_traits(_HTTP, Stage.SECOND, "HTTP_START HTTP_HEADER HTTP_HEADER_RAW HTTP_HEADER_NAMES"),
    **_traits(_HTTP, Stage.SECOND, "HTTP_COOKIE HTTP_CONNECTION"),
    **_traits(_HTTP, Stage.SECOND, "HTTP_CONTENT_TYPE HTTP_CONTENT_LEN"),
    **_traits(_HTTP, Stage.SECOND, "HTTP_HOST HTTP_HOST_RAW HTTP_USER_AGENT", **_REQUEST),
    **_traits(_HTTP, Stage.SECOND, "HTTP_ACCEPT HTTP_ACCEPT_ENC HTTP_ACCEPT_LANG", **_REQUEST),
    **_traits(_HTTP, Stage.SECOND, "HTTP_REFERER", **_REQUEST),
    **_traits(_HTTP, Stage.SECOND, "HTTP_SERVER HTTP_LOCATION", **_RESPONSE),
    **_traits(_HTTP, Stage.SECOND, "HTTP_REQUEST_HEADER", repeats=True, **_REQUEST),
    **_traits(_HTTP, Stage.SECOND, "HTTP_RESPONSE_HEADER", repeats=True, **_RESPONSE),
    **_traits(_HTTP, Stage.GROWING, "HTTP_REQUEST_BODY", **_REQUEST),
    **_traits(_HTTP, Stage.GROWING, "HTTP_RESPONSE_BODY", **_RESPONSE),
    **_traits({Service.HTTP, Service.SMTP}, Stage.GROWING, "FILE_DATA FILE_NAME"),
    **_traits(_TLS, Stage.FIRST, "TLS_SNI JA3_HASH JA3_STRING", **_REQUEST),
    **_traits(_TLS, Stage.FIRST, "JA3S_HASH JA3S_STRING", **_RESPONSE),
    **_traits(_TLS, Stage.FIRST, "TLS_VERSION TLS_RANDOM TLS_RANDOM_TIME TLS_RANDOM_BYTES"),
    **_traits(_TLS, Stage.SECOND, "TLS_CERT_SUBJECT TLS_CERT_ISSUER TLS_CERT_SERIAL"),
    **_traits(_TLS, Stage.SECOND, "TLS_CERT_FINGERPRINT"),
    **_traits(_TLS, Stage.SECOND, "TLS_CERT_CHAIN_LENGTH", **_RESPONSE),
    **_traits(_TLS, Stage.SECOND, "TLS_CERTS", repeats=True),
    **_traits(_TLS, Stage.GROWING, "TLS_STATE"),
    **_traits({Service.DNS}, Stage.FIRST, "DNS_QUERY", repeats=True, **_REQUEST),
    **_traits({Service.DNS}, Stage.FIRST, "DNS_OPCODE"),
    **_traits(_SSH, Stage.FIRST, "SSH_PROTO SSH_SOFTWARE"),
    **_traits(_SSH, Stage.SECOND, "SSH_HASSH SSH_HASSH_STRING", **_REQUEST),
    **_traits(_SSH, Stage.SECOND, "SSH_HASSH_SERVER SSH_HASSH_SERVER_STRING", **_RESPONSE),
    **_traits({Service.FTP}, Stage.FIRST, "FTP_BOUNCE", **_REQUEST),
    **_traits(set(), Stage.NOTHING, "IPV4_HEADER IPV6_HEADER TCP_HEADER UDP_HEADER"),
    **_traits(set(), Stage.NOTHING, "ICMPV4_HEADER ICMPV6_HEADER"),
}

PARSED = frozenset(buffer for buffer, traits in TRAITS.items() if traits.services)
"""The buffers that it takes a protocol's parser to find."""

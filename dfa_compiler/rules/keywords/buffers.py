"""Sticky buffers, the older modifiers that move a content into one, and base64."""

from dfa_compiler.model import Base64Decode
from dfa_compiler.protocols import TRAITS, Buffer
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.keywords import content
from dfa_compiler.rules.values import U16, arguments, integer, named_arguments

_STICKY = {
    Buffer.HTTP_METHOD: "http.method",
    Buffer.HTTP_URI: "http.uri http.uri.normalized",
    Buffer.HTTP_URI_RAW: "http.uri.raw",
    Buffer.HTTP_REQUEST_LINE: "http.request_line http_request_line",
    Buffer.HTTP_RESPONSE_LINE: "http.response_line http_response_line",
    Buffer.HTTP_PROTOCOL: "http.protocol http_protocol",
    Buffer.HTTP_STAT_CODE: "http.stat_code",
    Buffer.HTTP_STAT_MSG: "http.stat_msg",
    Buffer.HTTP_START: "http.start http_start",
    Buffer.HTTP_HEADER: "http.header",
    Buffer.HTTP_HEADER_RAW: "http.header.raw",
    Buffer.HTTP_HEADER_NAMES: "http.header_names http_header_names",
    Buffer.HTTP_REQUEST_HEADER: "http.request_header",
    Buffer.HTTP_RESPONSE_HEADER: "http.response_header",
    Buffer.HTTP_HOST: "http.host",
    Buffer.HTTP_HOST_RAW: "http.host.raw",
    Buffer.HTTP_USER_AGENT: "http.user_agent",
    Buffer.HTTP_ACCEPT: "http.accept http_accept",
    Buffer.HTTP_ACCEPT_ENC: "http.accept_enc http_accept_enc",
    Buffer.HTTP_ACCEPT_LANG: "http.accept_lang http_accept_lang",
    Buffer.HTTP_REFERER: "http.referer http_referer",
    Buffer.HTTP_COOKIE: "http.cookie",
    Buffer.HTTP_CONNECTION: "http.connection http_connection",
    Buffer.HTTP_CONTENT_TYPE: "http.content_type http_content_type",
    Buffer.HTTP_CONTENT_LEN: "http.content_len http_content_len",
    Buffer.HTTP_SERVER: "http.server",
    Buffer.HTTP_LOCATION: "http.location",
    Buffer.HTTP_REQUEST_BODY: "http.request_body",
    Buffer.HTTP_RESPONSE_BODY: "http.response_body",
    Buffer.FILE_DATA: "file.data file_data",
    Buffer.FILE_NAME: "file.name",
    Buffer.TLS_SNI: "tls.sni tls_sni",
    Buffer.TLS_RANDOM: "tls.random",
    Buffer.TLS_RANDOM_TIME: "tls.random_time",
    Buffer.TLS_RANDOM_BYTES: "tls.random_bytes",
    Buffer.JA3_HASH: "ja3.hash ja3_hash",
    Buffer.JA3_STRING: "ja3.string ja3_string",
    Buffer.JA3S_HASH: "ja3s.hash",
    Buffer.JA3S_STRING: "ja3s.string",
    Buffer.TLS_CERTS: "tls.certs",
    Buffer.TLS_CERT_SUBJECT: "tls.cert_subject tls_cert_subject",
    Buffer.TLS_CERT_ISSUER: "tls.cert_issuer tls_cert_issuer",
    Buffer.TLS_CERT_SERIAL: "tls.cert_serial tls_cert_serial",
    Buffer.TLS_CERT_FINGERPRINT: "tls.cert_fingerprint tls_cert_fingerprint",
    Buffer.DNS_QUERY: "dns.query dns_query",
    Buffer.SSH_PROTO: "ssh.proto ssh_proto",
    Buffer.SSH_SOFTWARE: "ssh.software ssh_software",
    Buffer.SSH_HASSH: "ssh.hassh ssh-hassh",
    Buffer.SSH_HASSH_STRING: "ssh.hassh.string ssh-hassh-string",
    Buffer.SSH_HASSH_SERVER: "ssh.hassh.server ssh-hassh-server",
    Buffer.SSH_HASSH_SERVER_STRING: "ssh.hassh.server.string ssh-hassh-server-string",
    Buffer.IPV4_HEADER: "ipv4.hdr",
    Buffer.IPV6_HEADER: "ipv6.hdr",
    Buffer.TCP_HEADER: "tcp.hdr",
    Buffer.UDP_HEADER: "udp.hdr",
    Buffer.ICMPV4_HEADER: "icmpv4.hdr",
    Buffer.ICMPV6_HEADER: "icmpv6.hdr",
}

MODIFIERS = {
    "http_method": Buffer.HTTP_METHOD,
    "http_uri": Buffer.HTTP_URI,
    "http_raw_uri": Buffer.HTTP_URI_RAW,
    "http_stat_code": Buffer.HTTP_STAT_CODE,
    "http_stat_msg": Buffer.HTTP_STAT_MSG,
    "http_header": Buffer.HTTP_HEADER,
    "http_raw_header": Buffer.HTTP_HEADER_RAW,
    "http_host": Buffer.HTTP_HOST,
    "http_raw_host": Buffer.HTTP_HOST_RAW,
    "http_user_agent": Buffer.HTTP_USER_AGENT,
    "http_cookie": Buffer.HTTP_COOKIE,
    "http_raw_cookie": Buffer.HTTP_COOKIE,
    "http_client_body": Buffer.HTTP_REQUEST_BODY,
    "http_server_body": Buffer.HTTP_RESPONSE_BODY,
}


def _sticky(name: str, buffer: Buffer) -> Keyword:
    def apply(draft: Draft, _text: str) -> None:
        draft.sections.select(buffer, name)
        draft.packet_only |= not TRAITS[buffer].services

    return Keyword(apply, takes_value=False)


def _modifier(name: str, buffer: Buffer) -> Keyword:
    def apply(draft: Draft, _text: str) -> None:
        section, _, _ = draft.sections.last_content()
        if section.buffer not in (None, Buffer.FILE_DATA, buffer):
            raise RuleError(f"the content before it already belongs to {section.keyword}")
        draft.sections.move_last_content(draft.named_section(buffer, name))

    return Keyword(apply, takes_value=False)


def _uricontent(draft: Draft, text: str) -> None:
    content.add_content(draft, text, draft.named_section(Buffer.HTTP_URI, "uricontent"))


def _base64_decode(draft: Draft, text: str) -> None:
    items = arguments(text) if text else []
    options = named_arguments(items, optional=("bytes", "offset"), flags=("relative",))
    test = Base64Decode(
        size=integer(options.get("bytes", "0"), 0, U16),
        offset=integer(options.get("offset", "0"), 0, U16),
        relative="relative" in options,
    )
    draft.add(test, follows=True)


KEYWORDS = {
    **{name: _sticky(name, buffer) for buffer, names in _STICKY.items() for name in names.split()},
    **{name: _modifier(name, buffer) for name, buffer in MODIFIERS.items()},
    "uricontent": Keyword(_uricontent),
    "pkt_data": Keyword(lambda draft, _: draft.sections.deselect(), takes_value=False),
    "base64_decode": Keyword(_base64_decode),
    "base64_data": Keyword(lambda draft, _: draft.sections.select_decoded(), takes_value=False),
}

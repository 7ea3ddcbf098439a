import hashlib

from tests.protocols.exchanges import Case, client, counted, exactly, server
from tests.protocols.table_checks import checks_of

RANDOM = bytes(range(32))
RETRY = hashlib.sha256(b"HelloRetryRequest").digest()
COMMON_NAME, COUNTRY, UNIT, UNKNOWN = (b"\x55\x04" + bytes([last]) for last in (3, 6, 11, 97))
EMAIL = bytes.fromhex("2a864886f70d010901")


def record(kind, *parts):
    return bytes([kind, 3, 1]) + counted(2, *parts)


def handshake(kind, *parts):
    return bytes([kind]) + counted(3, *parts)


def extension(kind, *parts):
    return kind.to_bytes(2) + counted(2, *parts)


def server_name(name):
    return extension(0, counted(2, b"\0", counted(2, name)))


def client_hello(*extensions):
    ciphers = counted(2, b"\x1a\x1a\x13\x01\0\x2f")
    return handshake(1, b"\3\3", RANDOM, b"\0", ciphers, b"\1\0", counted(2, *extensions))


def server_hello(*extensions, random=RANDOM[::-1]):
    return handshake(2, b"\3\3", random, b"\0\0\x2f\0", counted(2, *extensions))


def der(tag, *parts):
    is_short = len(b"".join(parts)) < 128
    return bytes([tag]) + (counted(1, *parts) if is_short else b"\x82" + counted(2, *parts))


def attribute(identifier, value, tag=12):
    return der(0x30, der(6, identifier), der(tag, value))


def certificate(*subject):
    algorithm = der(0x30, der(6, bytes.fromhex("2a864886f70d01010b")), der(5))
    fields = der(
        0x30,
        der(0xA0, der(2, b"\2")),
        der(2, b"\0\xab\1"),
        algorithm,
        der(0x30, der(0x31, attribute(COMMON_NAME, b"Issuer"))),
        der(0x30, der(0x17, b"990102030405Z"), der(0x18, b"20600101000000Z")),
        der(0x30, *(der(0x31, each) for each in subject)),
        der(0x30, algorithm, der(3, b"\0key")),
    )
    return der(0x30, fields, algorithm, der(3, b"\0signature"))


def chain(*certificates):
    return handshake(11, counted(3, *(counted(3, each) for each in certificates)))


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def subject_case(title, attributes, text, **more):
    messages = [HELLO, server(record(22, server_hello(), chain(certificate(*attributes)), DONE))]
    return Case(title, messages, [exactly("tls.cert_subject", text)], **more)


OFFERS_1_3 = extension(43, counted(1, b"\x2a\x2a\3\4\3\3"))
CHOOSES_1_3 = extension(43, b"\3\4")
GROUPS = extension(10, counted(2, b"\x3a\x3a\0\x1d\0\x17")) + extension(11, counted(1, b"\0\1"))
FULL_HELLO = client_hello(extension(0x4A4A), server_name(b"Host.example"), GROUPS)
HELLO, HELLO_1_3 = client(record(22, FULL_HELLO)), client(record(22, client_hello(OFFERS_1_3)))
LEAF = certificate(attribute(COUNTRY, b"US", 19), attribute(COMMON_NAME, b"leaf"))
ROOT = certificate(attribute(COMMON_NAME, b"root"))
DONE, CHANGE_CIPHER, DATA = handshake(14), record(20, b"\1"), record(23, bytes(40))
ANSWER = server(record(22, server_hello(extension(23))), record(22, chain(LEAF, ROOT), DONE))
ANSWER_1_3 = server(record(22, server_hello(CHOOSES_1_3)), CHANGE_CIPHER, DATA)
ASKS_AGAIN = server(record(22, server_hello(CHOOSES_1_3, random=RETRY)), CHANGE_CIPHER)
FINISH = CHANGE_CIPHER + record(22, b"\x0b" * 40)
SSL2_HELLO = b"\x80" + counted(1, b"\1\3\1\0\3\0\0\0\x10\0\0\x2f", bytes(16))

JA3, JA3S = "771,4865-47,0-10-11,29-23,0-1", "771,47,23"
FINGERPRINT = hashlib.sha1(LEAF).digest().hex(":")
SNI, SUBJECT = exactly("tls.sni", "Host.example"), exactly("tls.cert_subject", "C=US, CN=leaf")
ATTACK = [client(DATA), server(DATA), client(record(23, b"attack"))]
SEES_ATTACK = 'tcp: content:"attack";'

CASES = [
    Case(
        "whole handshake",
        [HELLO, ANSWER, client(record(22, handshake(16, b"key")), FINISH), server(FINISH), *ATTACK],
        [
            SUBJECT,
            SNI,
            exactly("ja3.string", JA3),
            exactly("ja3s.string", JA3S),
            f'ja3.hash; content:"{md5(JA3)}";',
            f'ja3s.hash; content:"{md5(JA3S)}";',
            exactly("tls.random", RANDOM),
            exactly("tls.random_time", RANDOM[::-1][:4]),
            exactly("tls.random_bytes", RANDOM[4:]),
            exactly("tls.cert_issuer", "CN=Issuer"),
            'tls.cert_serial; content:"00:AB:01"; bsize:8;',
            f'tls.cert_fingerprint; content:"{FINGERPRINT}";',
            exactly("tls.certs", ROOT),
            "tls.cert_chain_len:2;",
            "tls.version:1.2;",
            "ssl_state:client_hello;",
            "ssl_state:client_keyx;",
        ],
        [
            SEES_ATTACK,
            "tls.version:1.1;",
            "ssl_state:server_keyx;",
            exactly("tls.cert_subject", "CN=root"),
        ],
    ),
    Case(
        "raw bytes after the last message that is read",
        [
            HELLO,
            ANSWER,
            client(record(22, handshake(16, b"key"))),
            server(record(22, handshake(4, b"ticket"))),
        ],
        ['flow:to_client; tls.version:1.2; pkt_data; content:"ticket";'],
        ['flow:to_client; tls.version:1.1; pkt_data; content:"ticket";'],
    ),
    Case(
        "raw bytes after the last record",
        [HELLO, ANSWER, client(record(22, handshake(16, b"key"))), server(b"no record at all")],
        ['flow:to_client; tls.version:1.2; pkt_data; content:"at all";'],
        like_suricata=False,
    ),
    Case(
        "after CONNECT",
        [
            client(b"CONNECT a:443 HTTP/1.1\r\n\r\n"),
            server(b"HTTP/1.1 200 OK\r\n\r\n"),
            HELLO,
            ANSWER,
        ],
        [SNI],
        ports=(40000, 8080),
    ),
    Case(
        "after STARTTLS",
        [
            server(b"220 a\r\n"),
            client(b"EHLO b\r\n"),
            server(b"250 a\r\n"),
            client(b"STARTTLS\r\n"),
            server(b"220 Go\r\n"),
            HELLO,
            ANSWER,
        ],
        [SNI],
        ports=(40000, 25),
    ),
    Case(
        "early data",
        [HELLO_1_3, client(CHANGE_CIPHER, DATA, record(23, b"attack"))],
        [SEES_ATTACK],
        like_suricata=False,
    ),
    Case(
        "handshake after early data",
        [HELLO_1_3, client(CHANGE_CIPHER, DATA), ANSWER_1_3, *ATTACK],
        silent=[SEES_ATTACK],
    ),
    Case("any port", [HELLO, ANSWER], [SNI, SUBJECT], ports=(40000, 7000)),
    Case(
        "hello in two records",
        [client(record(22, FULL_HELLO[:50]), record(22, FULL_HELLO[50:])), ANSWER],
        [SNI],
    ),
    Case(
        "a record for each byte",
        [client(*(record(22, bytes([byte])) for byte in FULL_HELLO)), ANSWER],
        [SNI],
        like_suricata=False,
    ),
    Case(
        "no extensions",
        [client(record(22, client_hello())), ANSWER],
        [exactly("ja3.string", "771,4865-47,,,")],
        ['tls.sni; content:!"a";'],
    ),
    Case(
        "two hellos",
        [HELLO, client(record(22, client_hello(server_name(b"b")))), ANSWER],
        [SNI, exactly("ja3.string", JA3)],
        [exactly("tls.sni", "b")],
    ),
    Case(
        "name in the second hello",
        [HELLO_1_3, ASKS_AGAIN, client(record(22, FULL_HELLO))],
        [SNI],
        like_suricata=False,
    ),
    Case(
        "client's certificate",
        [HELLO, ANSWER, client(record(22, chain(ROOT)))],
        ["flow:to_server; " + exactly("tls.cert_subject", "CN=root")],
        like_suricata=False,
    ),
    Case(
        "SSLv2 hello", [client(SSL2_HELLO), ANSWER], ["flow:to_server; tls.version:1.0;", SUBJECT]
    ),
    Case(
        "alert for an answer",
        [HELLO, server(record(21, b"\2\x28"))],
        ["flow:to_client; tls.version:1.0;"],
    ),
    subject_case(
        "several values", [attribute(UNIT, b"a") + attribute(EMAIL, b"b@c")], "OU=a + Email=b@c"
    ),
    subject_case("unknown attribute", [attribute(UNKNOWN, b"\xab", 4)], "OID(2.5.4.97)=AB"),
    subject_case("wide string", [attribute(UNIT, "aé慢".encode("utf-16be"), 30)], "OU=aé慢"),
    subject_case("Latin-1", [attribute(UNIT, b"\xe9", 20)], "<X509Error: Invalid X.509 name>"),
    subject_case("NUL in a name", [attribute(UNIT, b"a\0b")], "OU=a\0b", like_suricata=False),
    Case(
        "TLS 1.3",
        [HELLO_1_3, ANSWER_1_3, *ATTACK],
        ["flow:to_server; tls.version:1.3;", "flow:to_client; tls.version:1.3;"],
        [SEES_ATTACK],
    ),
    Case(
        "TLS 1.3 retried",
        [HELLO_1_3, ASKS_AGAIN, client(CHANGE_CIPHER), HELLO_1_3, ANSWER_1_3, *ATTACK],
        silent=[SEES_ATTACK],
    ),
    Case(
        "client alone", [HELLO, client(FINISH, DATA), ATTACK[2]], [SEES_ATTACK], like_suricata=False
    ),
    Case(
        "client plays both sides",
        [HELLO, client(ANSWER[1]), *ATTACK],
        [SEES_ATTACK],
        like_suricata=False,
    ),
    Case(
        "echo",
        [client(HELLO[1], ANSWER[1]), server(HELLO[1], ANSWER[1]), *ATTACK],
        [SEES_ATTACK],
        like_suricata=False,
    ),
    Case(
        "plain answer",
        [HELLO, client(DATA), server(b"500 What?\r\n"), client(b"attack")],
        [SEES_ATTACK],
        like_suricata=False,
    ),
    Case(
        "only asked to retry", [HELLO_1_3, ASKS_AGAIN, *ATTACK], [SEES_ATTACK], like_suricata=False
    ),
    Case(
        "client hurries past the certificate",
        [
            HELLO,
            server(record(22, server_hello())),
            client(CHANGE_CIPHER, DATA),
            server(record(22, chain(LEAF))),
        ],
        [SUBJECT],
        like_suricata=False,
    ),
    Case(
        "no handshake",
        [client(DATA), server(DATA), client(b"attack")],
        [SEES_ATTACK],
        like_suricata=False,
    ),
]


class TestTls(checks_of("tls", 443, CASES)):
    def test_alerts_describe_the_handshake(self, table):
        assert table.event("whole handshake", SUBJECT)["tls"] == {
            "subject": "C=US, CN=leaf",
            "issuerdn": "CN=Issuer",
            "serial": "00:AB:01",
            "fingerprint": FINGERPRINT,
            "sni": "Host.example",
            "version": "TLS 1.2",
            "notbefore": "1999-01-02T03:04:05",
            "notafter": "2060-01-01T00:00:00",
            "ja3": {"hash": md5(JA3), "string": JA3},
            "ja3s": {"hash": md5(JA3S), "string": JA3S},
        }

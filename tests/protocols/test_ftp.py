from tests.protocols.exchanges import Case, client, server
from tests.protocols.table_checks import checks_of
from tests.protocols.test_tls import ANSWER, HELLO, SNI

GREETING = server(b"220-Hello\r\n220 Ready\r\n")
LOGIN = [GREETING, client(b"USER a\r\n"), server(b"230 In\r\n")]
SEES_LIST, OK = 'content:"LIST";', server(b"200 OK\r\n")
ASKS_FOR_TLS = client(b"AUTH TLS\r\n")

CASES = [
    # The client of the first case is 10.0.1.1.
    Case("own address", [*LOGIN, client(b"PORT 10,0,1,1,4,1\r\n"), OK], silent=["ftpbounce;"]),
    Case("by the client", [*LOGIN, client(b"LIST\r\n"), OK], [SEES_LIST], ["smtp: " + SEES_LIST]),
    Case("greeting", LOGIN, ['flow:to_client; content:"220 Ready";']),
    Case("any port", [*LOGIN, client(b"LIST\r\n"), OK], [SEES_LIST], ports=(40000, 7000)),
    Case("by the server", [server(b"220 (a)\r\n"), client(b"LIST\r\n"), OK], [SEES_LIST]),
    Case("by neither", [GREETING, client(b"LIST\r\n"), OK], silent=[SEES_LIST]),
    Case(
        "options first",
        [GREETING, client(b"OPTS UTF8 ON\r\n"), OK, client(b"LIST\r\n"), OK],
        [SEES_LIST],
        like_suricata=False,
    ),
    Case("bounce", [*LOGIN, client(b"port 10,9,8,7,4,1\r\n"), OK], ["ftpbounce;"]),
    Case(
        "no address",
        [*LOGIN, client(b"PORT 10,9,8\r\nPORT 10,9,8,700,4,1\r\n"), OK],
        silent=["ftpbounce;"],
    ),
    Case(
        "TLS", [*LOGIN[:2], OK, ASKS_FOR_TLS, server(b"234 Go\r\n"), HELLO, ANSWER], ["tls: " + SNI]
    ),
    Case(
        "TLS refused",
        [*LOGIN, ASKS_FOR_TLS, server(b"500 No\r\n"), client(b"LIST\r\n"), OK],
        [SEES_LIST],
    ),
]


TestFtp = checks_of("ftp", 21, CASES)

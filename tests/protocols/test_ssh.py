import hashlib

from tests.protocols.exchanges import Case, client, counted, exactly, server
from tests.protocols.table_checks import checks_of


def packet(kind, body=b""):
    return counted(4, bytes([4, kind]), body, bytes(4))


LISTS = [b"kex", b"key", b"c1,c2", b"c3", b"m1", b"m2", b"z1", b"z2", b"", b""]
KEXINIT = packet(20, bytes(16) + b"".join(counted(4, each) for each in LISTS) + bytes(5))
NEWKEYS = packet(21)
BANNERS = [server(b"SSH-1.99-Server_1\n"), client(b"SSH-2.0-Client-2 a comment\r\n")]
CLIENT_STRING, SERVER_STRING = "kex;c1,c2;m1;z1", "kex;c3;m2;z2"
HASSH = hashlib.md5(CLIENT_STRING.encode()).hexdigest()
HAS_HASSH = f'ssh.hassh; content:"{HASSH}";'
SEES_ATTACK = 'tcp: content:"attack";'
SERVER_SOFTWARE = exactly("ssh.software", "Server_1")

CASES = [
    Case(
        "whole handshake",
        [
            *BANNERS,
            client(packet(2, b"x"), KEXINIT),
            server(KEXINIT),
            client(NEWKEYS),
            server(NEWKEYS),
            client(b"0" * 9),
            client(b"attack"),
        ],
        [
            HAS_HASSH,
            exactly("ssh.proto", "2.0"),
            exactly("ssh.proto", "1.99"),
            exactly("ssh.software", "Client-2"),
            SERVER_SOFTWARE,
            exactly("ssh.hassh.string", CLIENT_STRING),
            exactly("ssh.hassh.server.string", SERVER_STRING),
            f'ssh.hassh.server; content:"{hashlib.md5(SERVER_STRING.encode()).hexdigest()}";',
        ],
        [SEES_ATTACK],
    ),
    Case("any port", BANNERS, [SERVER_SOFTWARE], ports=(40000, 7000)),
    Case(
        "lone carriage return",
        [client(b"SSH-2.0-a\r", KEXINIT), BANNERS[0]],
        [exactly("ssh.software", "a"), HAS_HASSH],
    ),
    Case(
        "endless banner",
        [BANNERS[0], client(b"SSH-2.0-", b"A" * 400)],
        ['ssh.software; content:"AAAA"; bsize:>200;'],
        like_suricata=False,
    ),
    Case(
        "lines before the banner",
        [BANNERS[1], server(b"Welcome\r\n\r\n", BANNERS[0][1])],
        [SERVER_SOFTWARE],
        like_suricata=False,
    ),
    Case("client alone", [*BANNERS, client(KEXINIT, NEWKEYS), client(b"attack")], [SEES_ATTACK]),
    Case(
        "plain answer",
        [BANNERS[1], client(NEWKEYS), server(b"What?\n", NEWKEYS), client(b"attack")],
        [SEES_ATTACK],
    ),
]


class TestSsh(checks_of("ssh", 22, CASES)):
    def test_alerts_describe_both_sides(self, table):
        assert table.event("whole handshake", HAS_HASSH)["ssh"] == {
            "client": {
                "proto_version": "2.0",
                "software_version": "Client-2",
                "hassh": {"hash": HASSH, "string": CLIENT_STRING},
            },
            "server": {"proto_version": "1.99", "software_version": "Server_1"},
        }

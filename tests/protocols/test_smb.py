from tests.protocols.exchanges import Case, client, counted, server
from tests.protocols.table_checks import checks_of

SMB, DCERPC = 'smb: content:"attack";', 'dcerpc: content:"attack";'


def smb(version):
    return counted(4, bytes([version]), b"SMB\x40", bytes(70), b"attack")


def call(version=5, formats=b"\x10\0"):
    return bytes([version, 0, 0, 3]) + formats + b"\0\0\x56\0" + bytes(70) + b"attack"


NETBIOS = [client(b"\x81", counted(3, b" " + b"A" * 67)), server(b"\x82\0\0\0")]

CASES = [
    Case("SMB 1", [client(smb(0xFF))], [SMB, DCERPC]),
    Case("SMB 2", [client(smb(0xFE))], [SMB]),
    Case("SMB 3", [client(smb(0xFD))], [SMB]),
    Case("any port", [client(smb(0xFE))], [SMB], ports=(40000, 7000)),
    Case(
        "NetBIOS session",
        [*NETBIOS, client(smb(0xFF)), server(smb(0xFF))],
        [SMB],
        ports=(40000, 139),
    ),
    Case("not SMB", [client(smb(0xFC))], silent=[SMB]),
    Case("call", [client(call())], [DCERPC], [SMB], ports=(40000, 135)),
    Case("unknown formats", [client(call(formats=b"\x20\0"))], silent=[DCERPC], ports=(40000, 135)),
    Case("datagram", [client(call(4))], [DCERPC], ports=(40000, 135), is_udp=True),
    Case("short datagram", [client(call(4)[:20], b"attack")], silent=[DCERPC], is_udp=True),
]

TestSmb = checks_of("smb", 445, CASES)

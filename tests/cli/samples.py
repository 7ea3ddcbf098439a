"""Rules and traffic that the tests of the command share."""

from tests.support.connection import CLIENT, Connection
from tests.support.frames import UDP, Packet

RULES = """\
drop tcp $HOME_NET any -> any any (msg:"Attack"; flow:established; content:"attack"; sid:1;)
alert udp any any -> any any (msg:"Probe"; content:"probe"; sid:2;)
"""


def datagram(payload, **fields):
    return Packet(protocol=UDP, source_port=4000, destination_port=5000, payload=payload, **fields)


def traffic():
    """Seven packets: the fourth fires sid 2, and the last sid 1."""
    connection = Connection()
    return [
        *connection.handshake(),
        datagram(b"a probe"),
        datagram(b"hello"),
        datagram(b"goodbye"),
        connection.packet(CLIENT, 0, b"an attack"),
    ]


def assert_one_line_error(done, *parts, status=1):
    assert done.returncode == status, done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith("weir: ")
    for part in parts:
        assert part in line

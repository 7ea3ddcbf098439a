import struct

from tests.protocols.exchanges import Case, client, counted, exactly, server
from tests.protocols.table_checks import checks_of


def name(text):
    return b"".join(counted(1, label.encode()) for label in text.split(".")) + b"\0"


def message(*names, flags=0x0100, tail=b""):
    questions = b"".join(each + b"\0\x10\0\1" for each in names)
    return struct.pack(">6H", 7, flags, len(names), 0, 0, 0) + questions + tail


def query(text):
    return exactly("dns.query", text)


ONE, TWO = message(name("One.example")), message(name("two.example"))
ANSWER = message(name("One.example"), flags=0x8183)
LONG_NAME = ".".join(["a" * 63] * 6)
TO_CLIENT = "flow:to_client; dns.opcode:0;"


def udp(title, messages, fires=(), silent=(), **more):
    return Case(title, messages, list(fires), list(silent), is_udp=True, **more)


CASES = [
    udp(
        "query",
        [client(ONE), server(ANSWER)],
        [query("One.example"), TO_CLIENT],
        [query("one.example")],
    ),
    udp("each datagram", [client(ONE), client(TWO)], [query("One.example"), query("two.example")]),
    udp(
        "pointer",
        [client(message(name("a.example"), b"\1b\xc0\x0e"))],
        [query("a.example"), query("b.example")],
    ),
    udp("forward pointer", [client(message(b"\1a\xc0\x14", tail=name("late")))], [query("a.late")]),
    udp("loop", [client(message(b"\1a\xc0\x0c"))], [query(".".join("a" * 128))]),
    udp("long name", [client(message(name(LONG_NAME)))], [query(LONG_NAME)]),
    udp("long datagram", [client(ONE + bytes(900))], [query("One.example")]),
    udp("root", [client(message(b"\0"))], ["dns.opcode:0;"], ['dns.query; content:!"a";']),
    udp(
        "opcode", [client(message(name("a"), flags=5 << 11))], ["dns.opcode:5;"], ["dns.opcode:0;"]
    ),
    udp("cut short", [client(ONE[:-2])], silent=[query("One.example")]),
    udp("other port", [client(ONE)], silent=[query("One.example")], ports=(40000, 54)),
    udp(
        "response first",
        [client(ANSWER), server(TWO)],
        [query("two.example")],
        ports=(53, 40000),
        like_suricata=False,
    ),
    udp(
        "decoy response", [client(ANSWER), client(TWO)], [query("two.example")], like_suricata=False
    ),
    udp(
        "name after the root",
        [client(message(b"\0", name("b")))],
        [query("b")],
        like_suricata=False,
    ),
    Case(
        "pipelined",
        [client(counted(2, ONE), counted(2), counted(2, TWO)), server(counted(2, ANSWER))],
        [query("One.example"), query("two.example"), TO_CLIENT],
    ),
    Case(
        "query after nonsense",
        [client(counted(2, ONE), counted(2, b"\xff" * 20), counted(2, TWO))],
        [query("two.example")],
        like_suricata=False,
    ),
]


class TestDns(checks_of("dns", 53, CASES)):
    def test_alerts_describe_the_message(self, table):
        asked = {"id": 7, "rrname": "One.example", "rrtype": "TXT", "opcode": 0}
        flags = {"flags": "8183", "qr": True, "rd": True, "ra": True, "rcode": "NXDOMAIN"}
        assert table.event("query", query("One.example"))["dns"] == {
            "version": 2,
            "query": [{"type": "query", "tx_id": 0, **asked}],
        }
        answer = table.event("query", TO_CLIENT)["dns"]["answer"]
        assert answer == {"version": 2, "type": "answer", **asked, **flags}

import base64

from tests.protocols.exchanges import Case, client, exactly, server
from tests.protocols.table_checks import checks_of
from tests.protocols.test_tls import ANSWER, HELLO, SNI

OK, GO, REFUSED = server(b"250 OK\r\n"), server(b"354 Go\r\n"), server(b"554 No\r\n")
OPENING = [server(b"220 Ready\r\n"), client(b"EHLO me\r\n"), server(b"250-Hi\r\n250 CHUNKING\r\n")]
ENVELOPE = [client(b"MAIL FROM:<a@b> SIZE=1\r\n"), OK, client(b"RCPT TO:<c@d>\r\n"), OK]
DATA = client(b"DATA\r\n")


def lines(*each):
    return b"\r\n".join(each)


def named(name, body, encoding=b"7bit"):
    disposition = b'Content-Disposition: attachment; filename="%s"' % name
    return lines(disposition, b"Content-Transfer-Encoding: " + encoding, b"", body)


def encoded(name, data):
    return named(name, lines(*base64.encodebytes(data).split()), b"BASE64")


def multipart(boundary, *parts):
    head = lines(b"Content-Type: multipart/mixed;", b'\tboundary="%s"' % boundary, b"", b"preamble")
    return lines(head, *(lines(b"--" + boundary, part) for part in parts), b"--%s--" % boundary)


def sending(message):
    return [*ENVELOPE, DATA, GO, client(message, b"\r\n.\r\n"), OK]


def mail(title, message, fires=(), silent=(), **more):
    return Case(title, [*OPENING, *sending(message)], list(fires), list(silent), **more)


def chunk(data, last=b""):
    return client(b"BDAT %d%s\r\n" % (len(data), last), data)


def data(value):
    return exactly("file.data", value)


def name(value):
    return exactly("file.name", value)


BINARY = bytes(range(200))
TEXT = lines(b"Content-Type: text/plain", b"", b"just text")
ONE = multipart(b"b", TEXT, encoded(b"one.exe", BINARY))
HEADERS = lines(b"From: A <a@b>", b'To: "C, D" <c@d>, e@f', b"")
HAS_ONE = [name("one.exe"), data(BINARY)]
NEEDLE = 'file.data; content:"needle";'

CASES = [
    mail("base64", HEADERS + ONE, HAS_ONE, ['file.data; content:"just text";']),
    mail("any port", ONE, HAS_ONE, ports=(40000, 7000)),
    mail("no parts", named(b"a", b"x\r\n\r\ny"), [data("x\r\n\r\ny")]),
    mail("plain", multipart(b"b", named(b"a", b"x\r\n--c\r\ny\r\n")), [data("x\r\n--c\r\ny\r\n")]),
    mail(
        "quoted-printable",
        multipart(b"b", named(b"a", b"a=3Db=\r\nc=Zd\r\n\r\n=41", b"quoted-printable")),
        [data("a=bcZd\r\n\r\nA\r\n")],
    ),
    mail(
        "noise in base64",
        multipart(b"b", named(b"a", b"bm V\r\nl*ZG\r\nxl", b"base64")),
        [data("needle")],
    ),
    mail(
        "nested",
        multipart(b"outer", multipart(b"inner", TEXT, named(b"a", b"1")), named(b"b", b"2")),
        [name("a"), data("1"), name("b"), data("2")],
    ),
    mail(
        "forwarded",
        multipart(b"outer", lines(b"Content-Type: message/rfc822", b"", ONE), named(b"b", b"2")),
        [*HAS_ONE, data("2")],
    ),
    mail(
        "name in the type",
        multipart(b"b", lines(b"content-type: a/b; name=x.js", b"", b"1")),
        [name("x.js")],
    ),
    mail(
        "name in sections",
        multipart(
            b"b", lines(b'Content-Disposition: inline; filename*1="b;c"; filename*0=a', b"", b"1")
        ),
        [name("ab;c")],
    ),
    mail(
        "long file",
        multipart(b"b", encoded(b"a", bytes(102_397) + b"needle" + bytes(9000))),
        [NEEDLE],
    ),
    Case(
        "two messages",
        [*OPENING, *sending(named(b"a", b"1")), *sending(ONE)],
        [name("a"), *HAS_ONE],
    ),
    Case(
        "refused at first",
        [*OPENING, *ENVELOPE, DATA, REFUSED, client(b"RSET\r\n"), OK, *sending(ONE)],
        HAS_ONE,
    ),
    Case(
        "STARTTLS",
        [*OPENING, client(b"STARTTLS\r\n"), server(b"220 Go\r\n"), HELLO, ANSWER],
        ["tls: " + SNI],
    ),
    Case("STARTTLS refused", [*OPENING, client(b"STARTTLS\r\n"), REFUSED, *sending(ONE)], HAS_ONE),
    mail("stuffed dots", named(b"a", b"..x\r\n.y"), [data(".x\r\ny")], like_suricata=False),
    mail("dot between line feeds", named(b"a", b"x\n.\nneedle"), [NEEDLE], like_suricata=False),
    mail("long line", named(b"a", base64.b64encode(bytes(9000) + b"needle"), b"base64"), [NEEDLE]),
    mail(
        "almost a boundary",
        multipart(b"b", named(b"a", b"--bb\r\nneedle")),
        [NEEDLE],
        like_suricata=False,
    ),
    mail(
        "file that claims to be a message",
        multipart(b"b", lines(b"Content-Type: message/rfc822", encoded(b"one.exe", BINARY))),
        HAS_ONE,
        like_suricata=False,
    ),
    Case(
        "decoy headers after a refusal",
        [*OPENING, DATA, REFUSED, client(multipart(b"x")[:-5]), REFUSED, *sending(ONE)],
        HAS_ONE,
        like_suricata=False,
    ),
    Case(
        "chunks",
        [*OPENING, *ENVELOPE, chunk(ONE[:301]), OK, chunk(ONE[301:], b" LAST"), OK],
        HAS_ONE,
        like_suricata=False,
    ),
    Case(
        "never finished", [*OPENING, *ENVELOPE, DATA, GO, client(named(b"a", b"needle"))], [NEEDLE]
    ),
]


class TestMail(checks_of("smtp", 25, CASES)):
    def test_alerts_describe_the_message(self, table):
        event = table.event("base64", HAS_ONE[0])
        assert event["smtp"] == {"helo": "me", "mail_from": "<a@b>", "rcpt_to": ["<c@d>"]}
        assert event["email"] == {
            "from": "A <a@b>",
            "to": ['"C, D" <c@d>', "e@f"],
            "attachment": ["one.exe"],
        }

"""One HTTP request and its response."""

import enum
import gzip
import re
from dataclasses import replace

from dfa_compiler.model import ByteTest, Content
from dfa_compiler.protocols import Buffer
from tests.support.connection import CLIENT, SERVER
from tests.support.witness_fields import Shape
from tests.support.witness_plan import PAYLOAD

_END = b"\r\n"
_LONGEST_BODY = 60_000
_HOST = b"www.example.test"
_FIELDS = {
    Buffer.HTTP_HOST_RAW: b"Host",
    Buffer.HTTP_USER_AGENT: b"User-Agent",
    Buffer.HTTP_ACCEPT: b"Accept",
    Buffer.HTTP_ACCEPT_ENC: b"Accept-Encoding",
    Buffer.HTTP_ACCEPT_LANG: b"Accept-Language",
    Buffer.HTTP_REFERER: b"Referer",
    Buffer.HTTP_CONNECTION: b"Connection",
    Buffer.HTTP_CONTENT_TYPE: b"Content-Type",
    Buffer.HTTP_SERVER: b"Server",
    Buffer.HTTP_LOCATION: b"Location",
}
_BODIES = Buffer.HTTP_REQUEST_BODY, Buffer.HTTP_RESPONSE_BODY, Buffer.FILE_DATA
_RAW_URIS = Buffer.HTTP_URI_RAW, Buffer.HTTP_REQUEST_LINE, Buffer.HTTP_START


class Encoding(enum.Enum):
    PERCENT = "percent-encoded"
    CHUNKED = "chunked"
    GZIP = "compressed"


def encodings_for(plan):
    """Those that hide a buffer which the rule reads in its normalised form."""
    if plan.wants(Buffer.HTTP_URI) and not plan.wants(*_RAW_URIS):
        yield Encoding.PERCENT
    # A 1xx response has no framing, and a compressed body cannot have the length that a rule says.
    if plan.wants(*_BODIES) and not _start(plan, True, None).startswith(b"HTTP/1.1 1"):
        yield Encoding.CHUNKED
        if not _fixes_length(plan):
            yield Encoding.GZIP


def _fixes_length(plan):
    tests = [test for each in plan.tests.values() for test in each if isinstance(test, Content)]
    return plan.wants(Buffer.HTTP_CONTENT_LEN) or any(
        b"content-length:" in test.pattern.lower() for test in tests
    )


def exchange(plan, encoding=None):
    message = _message(plan, encoding)
    if plan.sender is CLIENT:
        return [(CLIENT, message), (SERVER, b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")]
    path = _escaped(plan.value(Buffer.FILE_NAME, _VALUE, b""))
    return [(CLIENT, b"GET /%s HTTP/1.1\r\nHost: %s\r\n\r\n" % (path, _HOST)), (SERVER, message)]


def _matching(pattern):
    return lambda data: data if re.fullmatch(pattern, data, re.DOTALL) else None


def _stable_uri(data):
    """A path that normalisation would change cannot be what a rule sees."""
    return None if not data or re.search(rb"//|\\|/\.\.?(/|$)|\0", data.split(b"?")[0]) else data


def _trimmed_value(data):
    data = re.sub(rb"\A(?=\s)|(?<=\s)\Z|\A\Z", b"x", data)
    return None if re.search(rb"[\r\n\0]", data) else data


def _host_name(data):
    return _matching(rb"[^\s:]+")(re.sub(rb"\A(?=\.)|(?<=\.)\Z|\A\Z", b"x", data.lower()))


def _request_line(data):
    parts = re.fullmatch(rb"(\S+) (\S.*?)( (?:H(?:T(?:T(?:P(?:/(?:1(?:\.\d?)?)?)?)?)?)?)?)?", data)
    if not parts:
        return None
    version = parts[3] or b""
    return data + b" HTTP/1.1"[len(version) :]


def _header_lines(data):
    lines = data.removesuffix(_END).removesuffix(_END).removesuffix(b"\r").split(_END)
    return b"".join(_header_line(line, index) + _END for index, line in enumerate(lines))


def _header_line(line, index):
    if re.fullmatch(rb"[\w-]+: \S(.*\S)?", line):
        return line
    if named := re.fullmatch(rb"([\w-]+)(?::( .*)?)?", line):
        return named[1] + b":" + (named[2] or b" ") + (b"1" if b"ength" in line else b"x")
    return b"X-%d: " % index + (_trimmed_value(line) or b"x")


def _header_names(data):
    return _END + b"".join(name + _END for name in data.split()) + _END


def _head(data):
    line, _, lines = data.partition(_END)
    line = line if line.startswith(b"HTTP/") else _request_line(line)
    return line and line + _END + (_header_lines(lines) if lines.strip() else b"") + _END


_TOKEN = Shape(finish=_matching(rb"\S+"))
_VALUE = Shape(starts=(b"", b"x"), finish=_trimmed_value)
_HOST_NAME = Shape(starts=(b"", b"x"), gaps=(b"", b"."), finish=_host_name)
_URI = Shape(starts=(b"/", b"/?", b""), gaps=(b"", b"&", b" "), finish=_stable_uri)
_RAW_URI = Shape(gaps=(b"", b"&"), finish=_matching(rb"[^\r\n]*\S"))
_LINES = Shape(starts=(b"", b"X: x"), gaps=(_END, b""), finish=_header_lines)
_NAMES = Shape(starts=(_END,), gaps=(b"", _END), finish=_header_names)
_BODY = Shape(starts=(b"", b"x"), gaps=(b"", b" ", b"&"), finish=_matching(rb".+"), lead=6000)
_STATUS = Shape(filler=b"0", finish=lambda data: data.ljust(3, b"0"))


def _message(plan, encoding):
    body = next((plan.value(buffer, _BODY) for buffer in _BODIES if plan.wants(buffer)), b"")
    start = _start(plan, bool(body), encoding)
    message = _with_headers(plan, start, body, encoding)
    if not plan.wants(PAYLOAD):
        return message
    raw = plan.value(PAYLOAD, guesses=[_with_headers(plan, start, body, None)])
    if raw.startswith(start[:8]) and _END * 2 in raw:
        return message if encoding else raw
    if re.match(rb"[A-Z]{3,8} /|HTTP/1", raw):
        return raw if _END * 2 in raw else _head(raw) or raw
    if body and not any(plan.allows(each, body + raw) for each in _BODIES if plan.wants(each)):
        return _with_headers(plan, start + _header_lines(raw), body, encoding)
    return _with_headers(plan, start, body + raw, encoding)


def _start(plan, has_body, encoding):
    """The first line, and the headers that `http.start` wants behind it."""
    version = plan.value(Buffer.HTTP_PROTOCOL, _TOKEN, b"HTTP/1.1", [b"HTTP/1.1", b"HTTP/1.0"])
    if plan.sender is CLIENT:
        methods = [b"POST", b"GET"] if has_body else [b"GET", b"POST"]
        method = plan.value(Buffer.HTTP_METHOD, _TOKEN, methods[0], methods)
        opening = method + b" " + _uri(plan, encoding)
        line = opening + b" " + version
        shape = Shape(starts=(opening, method + b" ", b""), finish=_request_line)
        line = plan.value(Buffer.HTTP_REQUEST_LINE, shape, line, [line])
    else:
        code = plan.value(Buffer.HTTP_STAT_CODE, _STATUS, b"200", [b"200"])
        opening = version + b" " + code
        line = opening + b" " + plan.value(Buffer.HTTP_STAT_MSG, _VALUE, b"OK")
        shape = Shape(starts=(opening, version + b" ", b""), finish=_matching(rb"HTTP/[^\r\n]+"))
        line = plan.value(Buffer.HTTP_RESPONSE_LINE, shape, line, [line])
    shape = Shape(starts=(line + _END, opening, b""), gaps=(b"", _END), finish=_head)
    return plan.value(Buffer.HTTP_START, shape, line).rstrip(_END) + _END


def _uri(plan, encoding):
    uri = plan.value(Buffer.HTTP_URI, _URI, b"/" + plan.value(Buffer.FILE_NAME, _VALUE, b""))
    if encoding is Encoding.PERCENT:
        return _escaped(uri, rb"[^/?]")
    raw = _escaped(uri)
    return plan.value(Buffer.HTTP_URI_RAW, replace(_RAW_URI, starts=(raw, b"/", b"")), raw, [raw])


def _escaped(uri, unsafe=rb"[^!-~]|#|%(?=[0-9a-fA-Fu])"):
    return re.sub(unsafe, lambda found: b"%%%02X" % found[0][0], uri)


def _with_headers(plan, start, body, encoding):
    fields = {name: plan.value(buffer, _VALUE) for buffer, name in _FIELDS.items()}
    fields[b"Host"] = fields[b"Host"] or plan.value(Buffer.HTTP_HOST, _HOST_NAME, guesses=[_HOST])
    cookie = b"Cookie" if plan.sender is CLIENT else b"Set-Cookie"
    fields[cookie] = plan.value(Buffer.HTTP_COOKIE, _VALUE)
    framing, body = _framed(plan, body, encoding)
    fields = {name: value for name, value in (fields | framing).items() if value is not None}
    return start + b"".join(line + _END for line in _headers(plan, start, fields)) + _END + body


def _framed(plan, body, encoding):
    if encoding is Encoding.CHUNKED:
        size = max(7, len(body) // 100)
        chunks = [body[at : at + size] for at in range(0, len(body), size)] + [b""]
        chunked = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
        return {b"Transfer-Encoding": b"chunked"}, chunked
    fields = {}
    if encoding is Encoding.GZIP:
        fields, body = {b"Content-Encoding": b"gzip"}, gzip.compress(body, mtime=0)
    if body or plan.sender is SERVER or plan.wants(Buffer.HTTP_CONTENT_LEN):
        tests = plan.tests.get(Buffer.HTTP_CONTENT_LEN, ())
        bounds = [test.operand for test in tests if isinstance(test, ByteTest)]
        sizes = [len(body), *(b + step for b in bounds if isinstance(b, int) for step in (0, 1))]
        guesses = [b"%d" % size for size in sizes]
        length = plan.value(Buffer.HTTP_CONTENT_LEN, Shape(filler=b"1"), guesses[0], guesses)
        fields[b"Content-Length"] = length
        if length.isdigit():
            body = body.ljust(min(int(length), _LONGEST_BODY), b"x")
    return fields, body


def _headers(plan, start, fields):
    """The header lines, in the first arrangement that the rule allows."""
    texts = Buffer.HTTP_HEADER, Buffer.HTTP_HEADER_RAW
    texts += Buffer.HTTP_REQUEST_HEADER, Buffer.HTTP_RESPONSE_HEADER
    text = b"".join(plan.value(buffer, _LINES, b"") for buffer in texts)
    length = b"Content-Length: " + fields.get(b"Content-Length", b"0")
    spelled = [
        length if line == b"Content-Length: 1" else line for line in text.split(_END) if line
    ]
    early = start.split(_END)[1:-1]
    taken = {_name(line).lower() for line in early + spelled}
    others = [name + b": " + value for name, value in fields.items() if name.lower() not in taken]
    by_name = {_name(line).lower(): line.partition(b":")[2] for line in others + spelled}
    names = plan.value(Buffer.HTTP_HEADER_NAMES, _NAMES, b"").split()
    listed = [
        name + b":" + by_name.get(name.lower(), b" 0" if b"ength" in name else b" x")
        for name in names
        if name not in map(_name, early)
    ]
    lowered = {name.lower() for name in names}
    unlisted = [line for line in spelled + others if _name(line).lower() not in lowered]
    missing = [line for line in listed if _name(line).lower() not in by_name]
    arrangements = [listed + unlisted, unlisted + listed, missing + others + spelled]
    if plan.sender is CLIENT and b"host" not in {*by_name, *lowered, *taken}:
        arrangements.insert(0, [b"Host: " + _HOST, *listed, *unlisted])
    return next((each for each in arrangements if _allows(plan, early + each)), listed + unlisted)


def _allows(plan, lines):
    names = _header_names(b" ".join(map(_name, lines)))
    text = b"".join(line + _END for line in lines if b"Cookie" not in _name(line))
    return plan.allows(Buffer.HTTP_HEADER_NAMES, names) and plan.allows(Buffer.HTTP_HEADER, text)


def _name(line):
    return line.partition(b":")[0]

"""The keywords that only Snort 3 has, or writes in its own way."""

import re

from dfa_compiler.inspection import Fact
from dfa_compiler.model import (
    NO_PCRE_OPTIONS,
    Field,
    FieldTest,
    Pcre,
    PcreOption,
    Size,
    Transform,
    TransformKind,
)
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules import libpcre2
from dfa_compiler.rules.comparisons import bounds
from dfa_compiler.rules.dialects import BEFORE_OR_AFTER
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.keywords import buffers, content, pcre
from dfa_compiler.rules.services import DIRECTIONS
from dfa_compiler.rules.text import original_bytes
from dfa_compiler.rules.values import (
    U16,
    U32,
    arguments,
    choice,
    integer,
    named_arguments,
    quoted,
    unquoted,
)

_TEXT_AND_OPTIONS = re.compile(r'(!?\s*"(?:[^"\\]|\\.)*")\s*(?:,(.*))?')
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|(.))")
_CONTROL_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_TUNING = ("fast_pattern_offset", "fast_pattern_length")
_REGEX_OPTIONS = {
    "nocase": PcreOption.CASELESS,
    "dotall": PcreOption.DOTALL,
    "multiline": PcreOption.MULTILINE,
}
_DELIMITED = re.compile(r"/(.*)/([ismR]*)")

_HTTP_BUFFERS = {
    **{name: buffers.MODIFIERS[name] for name in sorted(BEFORE_OR_AFTER)},
    "http_raw_request": Buffer.HTTP_REQUEST_LINE,
    "http_raw_status": Buffer.HTTP_RESPONSE_LINE,
    "http_version": Buffer.HTTP_PROTOCOL,
}
# They make a buffer last until a later part of its message, as all of Weir's do.
_TIMING = ("with_header", "with_body", "with_trailer")
_FIELD_NAME = re.compile(r"[\w.-]+", re.ASCII)
_FIELD_BUFFERS = {
    "accept": Buffer.HTTP_ACCEPT,
    "accept-encoding": Buffer.HTTP_ACCEPT_ENC,
    "accept-language": Buffer.HTTP_ACCEPT_LANG,
    "connection": Buffer.HTTP_CONNECTION,
    "content-length": Buffer.HTTP_CONTENT_LEN,
    "content-type": Buffer.HTTP_CONTENT_TYPE,
    "cookie": Buffer.HTTP_COOKIE,
    "location": Buffer.HTTP_LOCATION,
    "referer": Buffer.HTTP_REFERER,
    "server": Buffer.HTTP_SERVER,
    "set-cookie": Buffer.HTTP_COOKIE,
    "user-agent": Buffer.HTTP_USER_AGENT,
}
_URI_PARTS = {
    "path": rb"^(?:\w+://[^/?#]*)?([^?#]*)",
    "query": rb"^[^?#]*\?([^#]*)",
    "fragment": rb"(?s)#(.*)",
}
# The normalised URI has lost these.
_ORIGIN_PARTS = {
    "scheme": rb"^(\w+)://",
    "host": rb"^\w+://(\[[^]]*\]|[^:/?#]*)",
    "port": rb"^\w+://[^/?#]*:(\d+)(?:[/?#]|$)",
}
_STREAM_SIDES = {
    "to_server": (Field.CLIENT_SIZE,),
    "to_client": (Field.SERVER_SIZE,),
    "both": (Field.CLIENT_SIZE, Field.SERVER_SIZE),
    "either": (Field.EITHER_SIZE,),
}


def _text_and_options(text: str) -> tuple[str, list[str]]:
    form = _TEXT_AND_OPTIONS.fullmatch(text)
    if not form:
        raise RuleError(f"expected text in double quotes, then options; found {shown(text)}")
    return form[1], arguments(form[2]) if form[2] else []


def _content(draft: Draft, text: str) -> None:
    text, items = _text_and_options(text)
    options = named_arguments(
        items,
        optional=("offset", "depth", "distance", "within", *_TUNING),
        flags=("nocase", "fast_pattern"),
    )
    content.add_content(draft, _ESCAPE.sub(_as_hexadecimal, text), draft.sections.current())
    for name, value in options.items():
        if name in _TUNING:
            integer(value, 0, U16)
        else:
            content.KEYWORDS[name].apply(draft, value)


def _as_hexadecimal(escape: re.Match[str]) -> str:
    digits = escape[1] or original_bytes(_CONTROL_ESCAPES.get(escape[2], escape[2])).hex()
    return f"|{digits}|"


def _regex(draft: Draft, text: str) -> None:
    text, items = _text_and_options(text)
    flags = named_arguments(items, flags=(*_REGEX_OPTIONS, "relative", "fast_pattern"))
    expression, letters = quoted(text), ""
    if delimited := _DELIMITED.fullmatch(expression):
        expression, letters = delimited.groups()
    options = pcre.options_of(letters)
    for name, option in _REGEX_OPTIONS.items():
        options |= option if name in flags else NO_PCRE_OPTIONS
    pattern = original_bytes(expression)
    if error := libpcre2.compile_error(pattern, options):
        raise RuleError(error)
    draft.add(Pcre(pattern, options, relative="relative" in flags or "R" in letters))


def _http_buffer(name: str, buffer: Buffer) -> Keyword:
    is_uri = buffer in (Buffer.HTTP_URI, Buffer.HTTP_URI_RAW)
    is_header = buffer in (Buffer.HTTP_HEADER, Buffer.HTTP_HEADER_RAW)
    parts = (*_URI_PARTS, *_ORIGIN_PARTS) if is_uri else ()

    def apply(draft: Draft, text: str) -> None:
        options = named_arguments(
            arguments(text) if text else [],
            optional=("field",) if is_header else (),
            flags=("request", *_TIMING, *parts),
        )
        if "request" in options:
            draft.needs |= Fact.TO_SERVER
        match [part for part in parts if part in options]:
            case [] if "field" in options:
                _select_field(draft, name, buffer, unquoted(options["field"]).lower())
            case []:
                draft.sections.select(buffer, name, afresh=True)
            case [part] if part in _URI_PARTS:
                _select_part(draft, name, buffer, _URI_PARTS[part])
            case [part]:
                _select_part(draft, name, Buffer.HTTP_URI_RAW, _ORIGIN_PARTS[part])
            case _:
                raise RuleError("can name only one part of the URI")

    return Keyword(apply)


def _select_field(draft: Draft, keyword: str, buffer: Buffer, field: str) -> None:
    if not _FIELD_NAME.fullmatch(field):
        raise RuleError(f"expected the name of a header, found {shown(field)}")
    if field in _FIELD_BUFFERS:
        draft.sections.select(_FIELD_BUFFERS[field], keyword, afresh=True)
    else:
        expression = rb"(?im)^%s[ \t]*:[ \t]*([^\r\n]*)" % re.escape(field.encode())
        _select_part(draft, keyword, buffer, expression)


def _select_part(draft: Draft, keyword: str, buffer: Buffer, expression: bytes) -> None:
    # A capture that fails leaves the buffer whole, so the part must first be seen to exist.
    draft.sections.select(buffer, keyword, afresh=True)
    draft.add(Pcre(expression))
    draft.sections.transform(Transform(TransformKind.PCRE_CAPTURE, expression))


def _http_raw_body(draft: Draft, _text: str) -> None:
    bodies = {Fact.TO_SERVER: Buffer.HTTP_REQUEST_BODY, Fact.TO_CLIENT: Buffer.HTTP_RESPONSE_BODY}
    if (direction := draft.needs & DIRECTIONS) not in bodies:
        raise RuleError("is not supported without flow:to_server or flow:to_client before it")
    draft.sections.select(bodies[direction], "http_raw_body", afresh=True)


def _select_payload(draft: Draft, _text: str) -> None:
    draft.sections.deselect()
    draft.sections.sticky = draft.sections.payload


def _bufferlen(draft: Draft, text: str) -> None:
    size, *rest = arguments(text)
    flags = named_arguments(rest, flags=("relative",))
    draft.add(Size(*bounds(size, U32), relative="relative" in flags))


def _stream_size(draft: Draft, text: str) -> None:
    size, _, side = (part.strip() for part in text.partition(","))
    low, high, negated = bounds(size, U32)
    fields = choice(side or "either", _STREAM_SIDES)
    draft.fields.extend(FieldTest(field, low, high, negated=negated) for field in fields)
    draft.needs |= Fact.HAS_STREAM


def _service(_draft: Draft, text: str) -> None:
    """The header's ports decide, as they do for the same rule in Snort 2."""
    if not all(arguments(text)):
        raise RuleError(f"expected names of services, found {shown(text)}")


def _rem(_draft: Draft, text: str) -> None:
    unquoted(text)


def _enable(_draft: Draft, text: str) -> None:
    if not choice(text or "yes", {"yes": True, "inherit": True, "no": False}):
        raise RuleError("the rule is disabled")


KEYWORDS = {
    **{name: _http_buffer(name, buffer) for name, buffer in _HTTP_BUFFERS.items()},
    "http_raw_body": Keyword(_http_raw_body, takes_value=False),
    "pkt_data": Keyword(_select_payload, takes_value=False),
    "raw_data": Keyword(_select_payload, takes_value=False),
    "content": Keyword(_content),
    "regex": Keyword(_regex),
    "bufferlen": Keyword(_bufferlen),
    "stream_size": Keyword(_stream_size),
    "service": Keyword(_service),
    "rem": Keyword(_rem),
    "enable": Keyword(_enable, repeats=False),
}

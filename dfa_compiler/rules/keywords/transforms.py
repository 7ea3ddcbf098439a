"""The keywords that change a sticky buffer before it is tested."""

from dfa_compiler.model import NO_PCRE_OPTIONS, Transform, TransformKind
from dfa_compiler.rules import libpcre2
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.text import original_bytes
from dfa_compiler.rules.values import U8, hexadecimal, quoted, unquoted

_PLAIN = {
    "dotprefix": TransformKind.DOT_PREFIX,
    "url_decode": TransformKind.URL_DECODE,
    "to_lowercase": TransformKind.TO_LOWERCASE,
    "to_uppercase": TransformKind.TO_UPPERCASE,
    "strip_whitespace": TransformKind.STRIP_WHITESPACE,
    "compress_whitespace": TransformKind.COMPRESS_WHITESPACE,
    "to_md5": TransformKind.TO_MD5,
    "to_sha1": TransformKind.TO_SHA1,
    "to_sha256": TransformKind.TO_SHA256,
    "header_lowercase": TransformKind.HEADER_LOWERCASE,
    "strip_pseudo_headers": TransformKind.STRIP_PSEUDO_HEADERS,
}


def _plain(kind: TransformKind) -> Keyword:
    transform = Transform(kind)
    return Keyword(lambda draft, _text: draft.sections.transform(transform), takes_value=False)


def _xor(draft: Draft, text: str) -> None:
    key = hexadecimal(unquoted(text))
    if not 0 < len(key) <= U8:
        raise RuleError(f"the key must have between 1 and {U8} bytes")
    draft.sections.transform(Transform(TransformKind.XOR, key))


def _pcrexform(draft: Draft, text: str) -> None:
    pattern = original_bytes(quoted(text))
    if error := libpcre2.compile_error(pattern, NO_PCRE_OPTIONS):
        raise RuleError(error)
    draft.sections.transform(Transform(TransformKind.PCRE_CAPTURE, pattern))


KEYWORDS = {
    **{name: _plain(kind) for name, kind in _PLAIN.items()},
    "xor": Keyword(_xor),
    "pcrexform": Keyword(_pcrexform),
}

"""What most clients and servers say. A rule that could be found by anything else should be."""

from dfa_compiler.protocols import Buffer

FEW_VALUES = frozenset(
    {
        Buffer.HTTP_METHOD,
        Buffer.HTTP_PROTOCOL,
        Buffer.HTTP_STAT_CODE,
        Buffer.HTTP_STAT_MSG,
        Buffer.HTTP_HEADER_NAMES,
        Buffer.HTTP_ACCEPT,
        Buffer.HTTP_ACCEPT_ENC,
        Buffer.HTTP_ACCEPT_LANG,
        Buffer.HTTP_CONNECTION,
        Buffer.HTTP_CONTENT_TYPE,
        Buffer.TLS_VERSION,
        Buffer.DNS_OPCODE,
        Buffer.SSH_PROTO,
    }
)
"""Most traffic has the same few values in these, however long they are."""

_USUAL = b"\0".join(
    (
        b"get / http/1.1\r\nhost: www.",
        b"http/1.1 200 ok\r\n",
        b"\r\nuser-agent: mozilla/5.0 (windows nt 10.0; win64; x64) applewebkit/537.36 "
        b"(khtml, like gecko) chrome/",
        b".0.0.0 safari/537.36\r\n",
        b"\r\nuser-agent: mozilla/5.0 (windows nt 6.1; wow64; rv:",
        b") gecko/20100101 firefox/",
        b"\r\nuser-agent: mozilla/4.0 (compatible; msie ",
        b"; windows nt 5.1; trident/",
        b"(macintosh; intel mac os x 10",
        b"(x11; linux x86_64",
        b"\r\naccept: */*\r\n",
        b"\r\naccept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n",
        b"\r\naccept-encoding: gzip, deflate, br\r\n",
        b"\r\naccept-encoding: gzip, deflate\r\n",
        b"\r\naccept-language: en-us,en;q=0.",
        b"\r\naccept-language: en-us\r\n",
        b"\r\nconnection: keep-alive\r\n\r\n",
        b"\r\nconnection: close\r\n\r\n",
        b"\r\nreferer: http://www.",
        b"\r\ncache-control: no-cache\r\npragma: no-cache\r\n",
        b"\r\ncontent-type: text/html; charset=utf-8\r\n",
        b"\r\ncontent-type: text/plain",
        b"\r\ncontent-type: image/jpeg",
        b"\r\ncontent-type: image/gif",
        b"\r\ncontent-type: image/png",
        b"\r\ncontent-type: application/javascript",
        b"\r\ncontent-type: application/x-www-form-urlencoded\r\n",
        b"\r\ncontent-length: \0\r\ncookie: \0\r\nset-cookie: \0\r\ndate: \0 gmt\r\n",
        b"\r\nlast-modified: \0\r\nexpires: \0\r\netag: \0\r\nserver: apache\0\r\nserver: nginx",
        b"\r\nhost\r\n\0\r\nuser-agent\r\n\0\r\naccept\r\n\0\r\naccept-encoding\r\n",
        b"\r\naccept-language\r\n\0\r\nreferer\r\n\0\r\ncookie\r\n\0\r\nconnection\r\n\r\n",
        b"\r\ncontent-type\r\n\0\r\ncontent-length\r\n",
        b'<!doctype html><html><head><title></title><script type="text/javascript"></script>',
        b"</head><body><div></div></body></html>",
        b"function(\0document.\0window.\0.com\0.html",
    )
)


def is_boilerplate(text: bytes) -> bool:
    return b"\0" not in text and text.lower() in _USUAL

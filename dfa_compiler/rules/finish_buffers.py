"""Turns a draft's sections into the tests of its buffers."""

from collections.abc import Callable
from dataclasses import replace

from dfa_compiler.model import BufferTests, Content, PayloadTest
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.errors import RuleError

# These are hexadecimal in one case, to which Suricata converts a content.
_CASES: dict[Buffer, Callable[[bytes], bytes]] = {
    Buffer.JA3_HASH: bytes.lower,
    Buffer.JA3S_HASH: bytes.lower,
    Buffer.SSH_HASSH: bytes.lower,
    Buffer.SSH_HASSH_SERVER: bytes.lower,
    Buffer.TLS_CERT_FINGERPRINT: bytes.lower,
    Buffer.TLS_CERT_SERIAL: bytes.upper,
}


def finish_buffers(draft: Draft) -> tuple[BufferTests, ...]:
    buffers = []
    for section in draft.sections.buffers:
        assert section.buffer is not None
        if not section.tests and draft.dialect is Dialect.SURICATA:
            raise RuleError(f"{section.keyword} has no test after it")
        tests = section.tests
        if section.buffer in _CASES and not section.transforms and not section.decodes:
            tests = [_in_case(test, _CASES[section.buffer]) for test in tests]
        buffers.append(BufferTests(section.buffer, section.transforms, tuple(tests)))
    return tuple(buffers)


def _in_case(test: PayloadTest, convert: Callable[[bytes], bytes]) -> PayloadTest:
    return replace(test, pattern=convert(test.pattern)) if isinstance(test, Content) else test

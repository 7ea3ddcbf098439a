"""Tells when a rule can judge a transaction, so that no cut in the stream changes its answer."""

import re

from dfa_compiler import model
from dfa_compiler.model import BufferTests, Rule, TransformKind
from dfa_compiler.protocols import TRAITS, Buffer, Service, Stage

BODIES = frozenset({Buffer.HTTP_REQUEST_BODY, Buffer.HTTP_RESPONSE_BODY, Buffer.FILE_DATA})
FILES = frozenset({Buffer.FILE_DATA, Buffer.FILE_NAME})

_REWRITING = frozenset(
    {
        TransformKind.URL_DECODE,
        TransformKind.TO_MD5,
        TransformKind.TO_SHA1,
        TransformKind.TO_SHA256,
        TransformKind.PCRE_CAPTURE,
    }
)
"""More input can change what these have already put out."""

_PLAIN_ESCAPE = re.compile(rb"\\[^zZbB]", re.DOTALL)
_SEES_THE_END = re.compile(rb"\$|\\[zZbB]|\(\?[!>(]|[*+?}]\+")


def source_stage(tests: BufferTests) -> Stage:
    """When the transformed buffer is first worth a scan."""
    if tests.buffer in BODIES and any(it.kind in _REWRITING for it in tests.transforms):
        return Stage.WHOLE
    return TRAITS[tests.buffer].stage


def rule_stage(rule: Rule) -> Stage:
    stage = max(map(_tests_stage, rule.buffers)) if rule.buffers else Stage.NOTHING
    if _forbids_state(rule) and stage is Stage.FIRST and rule.services == {Service.HTTP}:
        # A rule on the headers that came with the start line may yet set what this one forbids.
        return Stage.SECOND
    return stage


def _forbids_state(rule: Rule) -> bool:
    uses: tuple[model.Flowbit | model.Xbit, ...] = (*rule.flowbits, *rule.xbits)
    return bool(uses) and any(use.verb is model.FlowbitVerb.IS_NOT_SET for use in uses)


def _tests_stage(tests: BufferTests) -> Stage:
    if tests.buffer not in BODIES:
        return TRAITS[tests.buffer].stage
    return Stage.WHOLE if any(map(_can_be_undone, tests.tests)) else source_stage(tests)


def _can_be_undone(test: model.PayloadTest) -> bool:
    match test:
        case model.Content():
            return test.negated or test.ends_with
        case model.Pcre():
            return test.negated or bool(_SEES_THE_END.search(_PLAIN_ESCAPE.sub(b"_", test.pattern)))
        case model.IsDataAt():
            return test.negated
        case model.Size():
            return True
        case model.Base64Decode():
            return False
        case model.ByteJump(origin=model.JumpOrigin.END):
            return True
        case _:
            takes_all_digits = test.number.size == 0 or isinstance(test.number.size, model.Variable)
            return test.number.base is not None and takes_all_digits

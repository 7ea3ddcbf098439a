"""Turns a rule's payload tests into steps, marked with what lets the host prune its search."""

import functools
import itertools
import re
from collections.abc import Sequence

from dfa_compiler import model
from dfa_compiler.host import layout
from dfa_compiler.host.layout import Keyword
from dfa_compiler.image import I64, U64, Image, Span

_QUOTE_OR_ESCAPE = re.compile(rb"\\Q.*?(?:\\E|\Z)|\\.", re.DOTALL)
_ALL_BITS = 2**64 - 1
_MOST_BASE64_BYTES = 65535
_CONTENT = Keyword.CONTENT
_NoContent = (
    model.Pcre
    | model.Size
    | model.Base64Decode
    | model.IsDataAt
    | model.ByteTest
    | model.ByteJump
    | model.ByteExtract
    | model.ByteMath
)
_NO_PROGRAM = layout.Program(Span(), layout.NO_STEP, anchored=False, negates=False)


def add_program(image: Image, rule: model.Rule) -> layout.Program:
    if not rule.payload:
        return _NO_PROGRAM
    steps = _add_steps(image, rule, rule.payload)
    return layout.Program(steps, _key_step(rule.payload), rule.anchored, rule.negates)


def add_buffer_program(
    image: Image, rule: model.Rule, tests: Sequence[model.PayloadTest]
) -> layout.Program:
    """A buffer is no stream, so it has neither occurrences nor anchors."""
    steps = _add_steps(image, rule, tests)
    return layout.Program(steps, layout.NO_STEP, False, False)


def add_regex(image: Image, pattern: bytes, options: model.PcreOption) -> Span[layout.Regex]:
    regex = layout.Regex(image.add_bytes(_with_carets(pattern)), options)
    return image.add_all(layout.Regex, (regex,))


def _add_steps(
    image: Image, rule: model.Rule, tests: Sequence[model.PayloadTest]
) -> Span[layout.Step]:
    if len(tests) > layout.MOST_STEPS:
        raise model.CompileError(f"sid {rule.sid} has more than {layout.MOST_STEPS} payload tests")
    add_content, add_step = image.appender(layout.Content), image.appender(layout.Step)
    steps = []
    cursor_is_read = False
    awaited_slots: set[int] = set()
    for test in reversed(tests):
        if isinstance(test, model.Content):
            keyword, relative, negated = _CONTENT, test.relative, test.negated
            start, span = test.start or 0, layout.UNBOUNDED if test.span is None else test.span
            pattern = image.add_bytes(test.pattern.lower() if test.nocase else test.pattern)
            record: int = add_content(
                _operand(start), _operand(span), pattern, test.nocase, test.ends_with
            )
            is_plain = type(start) is int and type(span) is int
        else:
            keyword, record = _add_test(image, test)
            relative, negated = _is_relative(test), getattr(test, "negated", False)
            is_plain = False
        steps.append((keyword, record, relative, negated, cursor_is_read, bool(awaited_slots)))
        if is_plain:
            # Nearly all tests are such, and need little of what follows.
            cursor_is_read = relative or (cursor_is_read and negated)
            continue
        sets_cursor = model.moves_cursor(test) or isinstance(test, model.Base64Decode)
        cursor_is_read = relative or (cursor_is_read and not sets_cursor)
        if isinstance(test, model.ByteExtract | model.ByteMath):
            awaited_slots.discard(test.slot)
        awaited_slots.update(
            value.slot for value in _values(test) if isinstance(value, model.Variable)
        )
    first = image.count(layout.Step)
    while steps:
        add_step(*steps.pop())
    return Span(first, len(tests))


def _key_step(tests: Sequence[model.PayloadTest]) -> int:
    # What is found in decoded bytes has no place in the stream.
    tests = list(itertools.takewhile(lambda test: not isinstance(test, model.Base64Decode), tests))
    contents = {
        step: (test.fast_pattern, len(test.pattern))
        for step, test in enumerate(tests)
        if isinstance(test, model.Content) and not test.negated
    }
    if contents:
        return max(contents, key=contents.__getitem__)
    regexes = (
        step for step, test in enumerate(tests) if isinstance(test, model.Pcre) and not test.negated
    )
    return next(regexes, layout.NO_STEP)


def _is_relative(test: model.PayloadTest) -> bool:
    if isinstance(test, model.ByteTest | model.ByteJump | model.ByteExtract | model.ByteMath):
        return test.number.relative
    return test.relative


def _values(test: model.PayloadTest) -> tuple[model.Value | None, ...]:
    match test:
        case model.Content():
            return test.start, test.span
        case model.Pcre() | model.Size() | model.Base64Decode():
            return ()
        case model.IsDataAt():
            return (test.position,)
        case model.ByteTest() | model.ByteMath():
            return test.number.size, test.number.offset, test.operand
        case _:
            return test.number.size, test.number.offset


def _add_test(image: Image, test: _NoContent) -> tuple[Keyword, int]:
    match test:
        case model.Pcre():
            return Keyword.PCRE, add_regex(image, test.pattern, test.options).first
        case model.Size():
            low, high = (U64(min(max(bound, 0), _ALL_BITS)) for bound in (test.low, test.high))
            return Keyword.SIZE, image.add(layout.Size(low, high))
        case model.Base64Decode():
            size = test.size or _MOST_BASE64_BYTES
            return Keyword.BASE64_DECODE, image.add(layout.Base64Decode(size, test.offset))
        case model.IsDataAt():
            return Keyword.IS_DATA_AT, image.add(layout.IsDataAt(_operand(test.position)))
        case model.ByteTest():
            number = _number(test.number, test.bitmask)
            comparison = layout.ByteTest(number, _operand(test.operand), test.comparison)
            return Keyword.BYTE_TEST, image.add(comparison)
        case model.ByteJump():
            number = _number(test.number, test.bitmask)
            jump = layout.ByteJump(
                number, U64(test.multiplier), I64(test.post_offset), test.align, test.origin
            )
            return Keyword.BYTE_JUMP, image.add(jump)
        case model.ByteExtract():
            number = _number(test.number, None)
            extract = layout.ByteExtract(number, U64(test.multiplier), test.align, test.slot)
            return Keyword.BYTE_EXTRACT, image.add(extract)
        case model.ByteMath():
            number = _number(test.number, test.bitmask)
            math = layout.ByteMath(number, _operand(test.operand), test.arithmetic, test.slot)
            return Keyword.BYTE_MATH, image.add(math)


def _with_carets(pattern: bytes) -> bytes:
    r"""Where the start has left the window PCRE2_NOTBOL stops `^`, but neither \A nor \G."""
    return _QUOTE_OR_ESCAPE.sub(
        lambda token: b"(?-m:^)" if token[0] in (rb"\A", rb"\G") else token[0], pattern
    )


@functools.lru_cache(maxsize=1024)
def _operand(value: model.Value) -> layout.Operand:
    if isinstance(value, model.Variable):
        return layout.Operand(U64(0), is_variable=True, slot=value.slot)
    return layout.Operand(U64(value & _ALL_BITS), is_variable=False, slot=0)


def _number(number: model.Number, bitmask: int | None) -> layout.Number:
    mask = _ALL_BITS if bitmask is None else bitmask
    return layout.Number(
        size=_operand(number.size),
        offset=_operand(number.offset),
        bitmask=U64(mask),
        shift=(mask & -mask).bit_length() - 1 if mask else 0,
        little_endian=number.little_endian,
        is_text=number.base is not None,
        base=number.base or 0,
    )

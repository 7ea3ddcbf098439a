"""Refuses payload tests that could never hold together, so that the mistake is seen."""

from collections.abc import Iterator
from dataclasses import fields

from dfa_compiler.model import (
    Base64Decode,
    ByteExtract,
    ByteMath,
    Content,
    Field,
    Number,
    PayloadTest,
    Size,
    Variable,
)
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules.draft import Draft
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.sections import Section


def check_tests(draft: Draft) -> None:
    sections = [draft.sections.payload, *draft.sections.buffers]
    if draft.fields:
        dsizes = [t.high for t in draft.fields if t.field is Field.PAYLOAD_SIZE and not t.negated]
        if dsizes:
            _check_contents_fit(draft.sections.payload, min(dsizes), "dsize")
    for section in sections:
        if section.decodes and isinstance(section.tests[-1], Base64Decode):
            raise RuleError("base64_decode needs base64_data and a test after it")
        for test in section.tests:
            if isinstance(test, Size) and not (test.negated or test.relative or section.decodes):
                _check_contents_fit(section, test.high, f"the size of {section.keyword}")
        if section.buffer is Buffer.HTTP_HOST and not section.transforms:
            _check_lower_case(section)
    if draft.variables:
        _check_variables_come_first(sections, draft.variables)


def _required_contents(section: Section) -> Iterator[Content]:
    for test in section.tests:
        if isinstance(test, Base64Decode):
            return
        if isinstance(test, Content) and not test.negated:
            yield test


def _check_contents_fit(section: Section, size: int, limit: str) -> None:
    for content in _required_contents(section):
        offset = content.start if isinstance(content.start, int) and not content.relative else 0
        if (needed := offset + len(content.pattern)) > size:
            raise RuleError(f"a content needs {needed} bytes, but {limit} allows {size}")


def _check_lower_case(section: Section) -> None:
    for content in _required_contents(section):
        if not content.nocase and content.pattern != content.pattern.lower():
            raise RuleError(f"{section.keyword} is in lower case, and a content of it is not")


def _check_variables_come_first(sections: list[Section], names: list[str]) -> None:
    """Sections are evaluated one after the other, which need not be the order of the text."""
    defined = set()
    for section in sections:
        for test in section.tests:
            for slot in _slots_read(test):
                if slot not in defined:
                    raise RuleError(
                        f"using {shown(names[slot])} in {section.keyword} is not supported, "
                        "since a buffer that is evaluated later defines it"
                    )
            if isinstance(test, ByteExtract | ByteMath):
                defined.add(test.slot)


def _slots_read(test: PayloadTest | Number) -> Iterator[int]:
    for field in fields(test):
        value = getattr(test, field.name)
        if isinstance(value, Variable):
            yield value.slot
        elif isinstance(value, Number):
            yield from _slots_read(value)

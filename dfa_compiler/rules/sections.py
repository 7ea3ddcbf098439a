"""Which buffer each payload test of a rule belongs to, while its keywords are being read."""

from dataclasses import dataclass, field

from dfa_compiler.model import Base64Decode, Content, PayloadTest, Transform
from dfa_compiler.protocols import PARSED, TRAITS, Buffer
from dfa_compiler.rules import limits
from dfa_compiler.rules.errors import RuleError

# Suricata starts afresh when a rule names one of these again. Others keep their cursor.
_STARTS_AFRESH = {buffer for buffer, traits in TRAITS.items() if traits.repeats} | {
    Buffer.FILE_DATA,
    Buffer.FILE_NAME,
    Buffer.HTTP_RESPONSE_BODY,
    Buffer.TLS_CERT_SUBJECT,
}


@dataclass(eq=False, slots=True)
class Section:
    """Tests that share a cursor."""

    buffer: Buffer | None
    """None for the raw payload."""
    keyword: str
    """What named the buffer, for messages."""
    transforms: tuple[Transform, ...] = ()
    tests: list[PayloadTest] = field(default_factory=list)
    decodes: bool = False
    """A Base64Decode is among the tests, so no later one can see the buffer itself."""

    @property
    def is_parsed(self) -> bool:
        return self.buffer in PARSED


class Sections:
    def __init__(self) -> None:
        self.payload = Section(None, "pkt_data")
        self.buffers: list[Section] = []
        self.sticky: Section | None = None
        """What a sticky buffer has selected."""
        self._transforms: list[Transform] = []
        self._in_decoded = False
        self._latest = self.payload
        self._content: tuple[Section, int] | None = None
        self._count = 0

    def select(self, buffer: Buffer, keyword: str, *, afresh: bool = False) -> None:
        self.deselect()
        afresh = afresh or buffer in _STARTS_AFRESH
        self.sticky = self.open(buffer, keyword) if afresh else self.of(buffer, keyword)

    def deselect(self) -> None:
        if self._transforms:
            raise RuleError("the transform before it has no test")
        self.sticky = None
        self._in_decoded = False

    def select_decoded(self) -> None:
        section = self._latest
        if not section.decodes:
            raise RuleError("needs a base64_decode before it")
        self.sticky = section
        self._in_decoded = True

    def transform(self, transform: Transform) -> None:
        if self.sticky is None or self.sticky.buffer is None or self._in_decoded:
            raise RuleError("needs a sticky buffer before it")
        if self.sticky.transforms:
            raise RuleError("must come before the tests of a transformed buffer")
        if len(self._transforms) == limits.TRANSFORMS:
            raise RuleError(f"a buffer can have at most {limits.TRANSFORMS} transforms")
        self._transforms.append(transform)

    def of(self, buffer: Buffer, keyword: str) -> Section:
        """The section in which tests of the untransformed buffer go on."""
        for section in reversed(self.buffers):
            if section.buffer is buffer and not section.transforms and not section.decodes:
                return section
        return self.open(buffer, keyword)

    def open(self, buffer: Buffer, keyword: str) -> Section:
        if len(self.buffers) == limits.BUFFERS:
            raise RuleError(f"a rule can name at most {limits.BUFFERS} buffers")
        section = Section(buffer, keyword)
        self.buffers.append(section)
        return section

    def current(self, *, follows: bool = False) -> Section:
        """Where the next test goes. Without a sticky buffer, one that `follows` joins the last."""
        section = self.sticky
        if section is None:
            return self._latest if follows else self.payload
        if self._transforms and section.buffer is not None:
            if section.tests:
                section = self.sticky = self.open(section.buffer, section.keyword)
            section.transforms = tuple(self._transforms)
            self._transforms.clear()
        return section

    def add(self, test: PayloadTest, section: Section, *, leads: bool = True) -> None:
        """Later modifiers and relative tests refer to a test that `leads`."""
        self._count += 1
        if self._count > limits.PAYLOAD_TESTS:
            raise RuleError(f"the rule has more than {limits.PAYLOAD_TESTS} payload tests")
        if section.decodes and not (self._in_decoded and section is self.sticky):
            raise RuleError("a test of the undecoded bytes after base64_decode is not supported")
        if isinstance(test, Content) and leads:
            self._content = section, len(section.tests)
        elif isinstance(test, Base64Decode):
            section.decodes = True
            self._in_decoded = False
        section.tests.append(test)
        if leads:
            self._latest = section

    def last_content(self) -> tuple[Section, int, Content]:
        if self._content:
            section, index = self._content
            if isinstance(content := section.tests[index], Content):
                return section, index, content
        raise RuleError("needs a content before it")

    def move_last_content(self, target: Section) -> None:
        section, index, content = self.last_content()
        if section is not target:
            del section.tests[index]
            self._count -= 1
            self.add(content, target)

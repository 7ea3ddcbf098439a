"""A rule while its keywords are being read."""

from collections.abc import Callable
from dataclasses import field

from dfa_compiler.inspection import Fact
from dfa_compiler.model import (
    NO_FACTS,
    VARIABLE_SLOTS,
    FieldTest,
    Flowbit,
    Flowint,
    PayloadTest,
    Target,
    Threshold,
    Value,
    Variable,
    Xbit,
)
from dfa_compiler.protocols import Buffer, Service
from dfa_compiler.record import mutable_record, record
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.header import Header
from dfa_compiler.rules.sections import Section, Sections
from dfa_compiler.rules.values import integer


@mutable_record
class Draft:
    header: Header
    dialect: Dialect
    services: frozenset[Service]

    needs: Fact = NO_FACTS
    sections: Sections = field(default_factory=Sections)
    fields: list[FieldTest] = field(default_factory=list)
    flowbits: list[Flowbit] = field(default_factory=list)
    xbits: list[Xbit] = field(default_factory=list)
    ranking_xbits: list[Xbit] = field(default_factory=list)
    """Suricata orders rules by the tests of xbits and the changes of hostbits, and no others."""
    flowints: list[Flowint] = field(default_factory=list)
    threshold: Threshold | None = None
    no_alert: bool = False
    bypass: bool = False

    has_fast_pattern: bool = False
    packet_only: bool = False
    stream_only: bool = False

    sid: int | None = None
    gid: int = 1
    rev: int = 0
    message: str = ""
    classtypes: list[str] = field(default_factory=list)
    priority: int | None = None
    target: Target = Target.NONE
    metadata: tuple[tuple[str, str], ...] = ()

    keywords: set[str] = field(default_factory=set)
    """The names of the keywords read so far."""
    content_modifiers: set[str] = field(default_factory=set)
    """Those of the last content."""
    variables: list[str] = field(default_factory=list)
    """The name in each slot."""

    def add(self, test: PayloadTest, *, follows: bool = False) -> None:
        self.sections.add(test, self.sections.current(follows=follows))

    def add_aside(
        self, buffer: Buffer, keyword: str, tests: list[PayloadTest], *, leads: bool = False
    ) -> None:
        """For a keyword with a buffer of its own. In Suricata it ends another sticky buffer."""
        section = self.sections.of(buffer, keyword)
        if self.dialect is Dialect.SURICATA and self.sections.sticky is not section:
            self.sections.deselect()
        for test in tests:
            self.sections.add(test, section, leads=leads)

    def named_section(self, buffer: Buffer, keyword: str) -> Section:
        """For a modifier or a pcre flag. Snort 2 lets those override file_data."""
        sticky = self.sections.sticky
        if sticky and sticky.buffer is buffer:
            return self.sections.current()
        if sticky and sticky.buffer is Buffer.FILE_DATA and buffer is Buffer.HTTP_RESPONSE_BODY:
            self.needs |= Fact.TO_CLIENT  # In Suricata they are one buffer.
            return self.sections.current()
        if sticky and sticky.buffer not in (None, Buffer.FILE_DATA):
            raise RuleError(f"{sticky.keyword} is still selected; end it with pkt_data")
        return self.sections.of(buffer, keyword)

    def test_packet(self, *tests: FieldTest) -> None:
        """Adds tests that only a single packet can answer."""
        self.fields.extend(tests)
        self.packet_only = True

    def define_variable(self, name: str) -> int:
        if not name[:1].isalpha():
            raise RuleError(f"a variable's name must start with a letter, found {shown(name)}")
        if len(self.variables) == VARIABLE_SLOTS:
            raise RuleError(f"a rule can define at most {VARIABLE_SLOTS} variables")
        self.variables.append(name)
        return len(self.variables) - 1

    def value(self, text: str, low: int, high: int, *, octal: bool = False) -> Value:
        """A number, or the latest variable of that name."""
        if not text[:1].isalpha():
            return integer(text, low, high, octal=octal)
        slots = [slot for slot, name in enumerate(self.variables) if name == text]
        if not slots:
            raise RuleError(f"no earlier byte_extract or byte_math defines {shown(text)}")
        return Variable(slots[-1])


@record
class Keyword:
    apply: Callable[[Draft, str], None]
    """Takes the text after the colon, which is empty if there is none. Raises RuleError."""
    takes_value: bool = True
    repeats: bool = True

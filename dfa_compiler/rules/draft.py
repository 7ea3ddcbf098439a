"""A rule while its keywords are being read."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dfa_compiler.inspection import Fact
from dfa_compiler.model import (
    NO_FACTS,
    VARIABLE_SLOTS,
    FieldTest,
    Flowbit,
    PayloadTest,
    Target,
    Threshold,
    Value,
    Variable,
)
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.header import Header
from dfa_compiler.rules.values import integer


@dataclass
class Draft:
    header: Header

    needs: Fact = NO_FACTS
    payload: list[PayloadTest] = field(default_factory=list)
    fields: list[FieldTest] = field(default_factory=list)
    flowbits: list[Flowbit] = field(default_factory=list)
    threshold: Threshold | None = None
    no_alert: bool = False

    packet_only: bool = False
    stream_only: bool = False

    sid: int | None = None
    gid: int = 1
    rev: int = 0
    message: str = ""
    classtypes: list[str] = field(default_factory=list)
    priority: int | None = None
    target: Target = Target.NONE
    metadata: list[tuple[str, str]] = field(default_factory=list)

    keywords: set[str] = field(default_factory=set)
    """The names of the keywords read so far."""
    content_modifiers: set[str] = field(default_factory=set)
    """Those of the last content."""
    variables: list[str] = field(default_factory=list)
    """The name in each slot."""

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


@dataclass(frozen=True)
class Keyword:
    apply: Callable[[Draft, str], None]
    """Takes the text after the colon, which is empty if there is none. Raises RuleError."""
    takes_value: bool = True
    repeats: bool = True

"""Whatever a pattern holds, it compiles or is refused with a cause."""

from hypothesis import example, given

from dfa_compiler.classifiers import ClassifierError
from tests.classifiers.automata import compiled
from tests.support.mutation import mutations, seeded

PATTERNS = [
    r"(^|\r\n)\$\d{1,4}\r\n",
    r"(?i:a|b)+?[^\x00-\x1f[:alpha:]\w-]{2,}\Q*\E\x{41}\o{101}\101\cA",
    r"(?<name>a)(?#note)(?s).(?-s)\N\h\v\R(?|x|y){0}z",
    r"(?x) \A a [ ]b] # note",
    r"(*UTF)(?=a)(?<!b)(a)\1\b\p{L}\K$",
]


@seeded(200)
@given(mutations(PATTERNS))
@example("a{1\t}")
def test_a_damaged_pattern(text):
    try:
        assert len(compiled([text], "", most_states=300).rows) <= 300
    except ClassifierError as error:
        assert error.classifier.pattern == text
        assert error.reason.isprintable()

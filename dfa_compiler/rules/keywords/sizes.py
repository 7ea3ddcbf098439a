"""The sizes of a payload, a stream and a buffer."""

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Field, Size
from dfa_compiler.protocols import Buffer
from dfa_compiler.rules.comparisons import bounds, compare, compared_field
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import U16, U32, arguments, choice, integer

_SIDES = {
    "client": (Field.CLIENT_SIZE,),
    "server": (Field.SERVER_SIZE,),
    "both": (Field.CLIENT_SIZE, Field.SERVER_SIZE),
    "either": (Field.EITHER_SIZE,),
}
_URI_FORMS = {"norm": Buffer.HTTP_URI, "raw": Buffer.HTTP_URI_RAW}


def _stream_size(draft: Draft, text: str) -> None:
    match arguments(text):
        case [side, operator, number]:
            size = integer(number, 0, U32)
            draft.fields.extend(
                compare(field, operator, size, U32) for field in choice(side, _SIDES)
            )
            draft.needs |= Fact.HAS_STREAM
        case _:
            raise RuleError(f"expected SIDE,OPERATOR,NUMBER, found {shown(text)}")


def _bsize(draft: Draft, text: str) -> None:
    if draft.sections.sticky is None:
        raise RuleError("needs a sticky buffer before it")
    draft.add(Size(*bounds(text, U32)))


def _urilen(draft: Draft, text: str) -> None:
    """Snort 2 measures the raw URI unless told otherwise, and includes the ends of a range."""
    is_snort = draft.dialect is Dialect.SNORT2
    size, _, form = (part.strip() for part in text.partition(","))
    buffer = choice(form or ("raw" if is_snort else "norm"), _URI_FORMS)
    draft.add_aside(buffer, "urilen", [Size(*bounds(size, U32, inclusive=is_snort))])


KEYWORDS = {
    "bsize": Keyword(_bsize),
    "urilen": Keyword(_urilen),
    "dsize": compared_field(Field.PAYLOAD_SIZE, U16, repeats=False),
    "stream_size": Keyword(_stream_size),
}

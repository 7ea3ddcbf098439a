"""dsize and stream_size."""

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Field
from dfa_compiler.rules.comparisons import compare, compared_field
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import U16, U32, arguments, choice, integer

_SIDES = {
    "client": (Field.CLIENT_SIZE,),
    "server": (Field.SERVER_SIZE,),
    "both": (Field.CLIENT_SIZE, Field.SERVER_SIZE),
    "either": (Field.EITHER_SIZE,),
}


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


KEYWORDS = {
    "dsize": compared_field(Field.PAYLOAD_SIZE, U16, repeats=False),
    "stream_size": Keyword(_stream_size),
}

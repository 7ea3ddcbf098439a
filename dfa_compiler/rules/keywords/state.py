"""xbits, hostbits and flowint: what rules remember besides flowbits."""

from dfa_compiler.model import Flowint, FlowintVerb, Track, Xbit
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.keywords.flowbits import TESTS, VERBS
from dfa_compiler.rules.text import readable
from dfa_compiler.rules.values import U32, arguments, choice, integer, named_arguments

_XBIT_TRACKS = {
    "ip_src": Track.BY_SOURCE,
    "ip_dst": Track.BY_DESTINATION,
    "ip_pair": Track.BY_BOTH,
}
_HOSTBIT_TRACKS = {"src": Track.BY_SOURCE, "dst": Track.BY_DESTINATION}
_XBIT_SECONDS = 30
_HOSTBIT_SECONDS = 300

_PRESENCE = {
    "isset": FlowintVerb.IS_SET,
    "notset": FlowintVerb.IS_NOT_SET,
    "isnotset": FlowintVerb.IS_NOT_SET,
}
_OPERATORS = {
    "==": FlowintVerb.EQUAL,
    "!=": FlowintVerb.NOT_EQUAL,
    "<": FlowintVerb.LESS,
    "<=": FlowintVerb.LESS_OR_EQUAL,
    ">": FlowintVerb.GREATER,
    ">=": FlowintVerb.GREATER_OR_EQUAL,
    "=": FlowintVerb.SET,
    "+": FlowintVerb.ADD,
    "-": FlowintVerb.SUBTRACT,
}


def _xbits(draft: Draft, text: str) -> None:
    match arguments(text):
        case ["noalert"]:
            draft.no_alert = True
        case [verb, name, *rest]:
            options = named_arguments(rest, required=("track",), optional=("expire",))
            track = choice(options["track"], _XBIT_TRACKS)
            seconds = integer(options["expire"], 1, U32) if "expire" in options else _XBIT_SECONDS
            xbit = Xbit(choice(verb, VERBS), _name(name), track, seconds)
            draft.xbits.append(xbit)
            if xbit.verb in TESTS:
                draft.ranking_xbits.append(xbit)
        case _:
            raise RuleError(f"expected VERB,NAME,track T or noalert, found {shown(text)}")


def _hostbits(draft: Draft, text: str) -> None:
    match arguments(text):
        case ["noalert"]:
            draft.no_alert = True
        case [verb, name, *side] if len(side) <= 1:
            track = choice(side[0], _HOSTBIT_TRACKS) if side else Track.BY_SOURCE
            xbit = Xbit(choice(verb, VERBS), _name(name), track, _HOSTBIT_SECONDS)
            draft.xbits.append(xbit)
            if xbit.verb not in TESTS:
                draft.ranking_xbits.append(xbit)
        case _:
            raise RuleError(f"expected VERB,NAME[,SIDE] or noalert, found {shown(text)}")


def _flowint(draft: Draft, text: str) -> None:
    match arguments(text):
        case [name, verb]:
            draft.flowints.append(Flowint(choice(verb, _PRESENCE), _name(name)))
        case [name, operator, value]:
            operand = _name(value) if value[:1].isalpha() else integer(value, 0, U32)
            draft.flowints.append(Flowint(choice(operator, _OPERATORS), _name(name), operand))
        case _:
            raise RuleError(f"expected NAME,OPERATOR,VALUE or NAME,isset, found {shown(text)}")


def _name(text: str) -> str:
    if len(text.split()) != 1:
        raise RuleError(f"a name must be one word, found {shown(text)}")
    return readable(text)


KEYWORDS = {"xbits": Keyword(_xbits), "hostbits": Keyword(_hostbits), "flowint": Keyword(_flowint)}

"""flow and app-layer-protocol."""

import functools

from dfa_compiler.inspection import Fact
from dfa_compiler.model import NO_FACTS
from dfa_compiler.protocols import Service
from dfa_compiler.rules import unsupported
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, unknown
from dfa_compiler.rules.services import SERVICES
from dfa_compiler.rules.values import arguments, negation, unquoted

# Each option settles one aspect of the flow, and an aspect can be settled only once.
_OPTIONS = {
    "to_server": ("direction", Fact.TO_SERVER),
    "from_client": ("direction", Fact.TO_SERVER),
    "to_client": ("direction", Fact.TO_CLIENT),
    "from_server": ("direction", Fact.TO_CLIENT),
    "established": ("state", Fact.ESTABLISHED),
    "not_established": ("state", Fact.NOT_ESTABLISHED),
    "stateless": ("state", NO_FACTS),
    "only_stream": ("stream", NO_FACTS),
    "no_stream": ("stream", NO_FACTS),
    "no_frag": ("fragments", NO_FACTS),  # A rebuilt datagram counts as a packet like any other.
}

_DETECTED = {**SERVICES, "failed": frozenset({Service.FAILED})}
_DECIDED = frozenset(Service) - {Service.UNKNOWN}


def _flow(draft: Draft, text: str) -> None:
    needs, stream = _read_flow(text)
    draft.needs |= needs
    draft.stream_only |= stream == "only_stream"
    draft.packet_only |= stream == "no_stream"


@functools.lru_cache
def _read_flow(text: str) -> tuple[Fact, str | None]:
    needs = NO_FACTS
    settled: dict[str, str] = {}
    for option in arguments(text.lower()):
        if option == "only_frag":
            raise RuleError("only_frag is not supported")
        if option not in _OPTIONS:
            raise unknown("option", option, _OPTIONS)
        aspect, fact = _OPTIONS[option]
        if aspect in settled:
            raise RuleError(f"{option} cannot be mixed with {settled[aspect]}")
        settled[aspect] = option
        needs |= fact
    return needs, settled.get("stream")


def _app_layer_protocol(draft: Draft, text: str) -> None:
    negated, name = negation(text.lower())
    name = unquoted(name)
    if name in unsupported.PROTOCOLS:
        raise RuleError(f"protocol '{name}' is not supported")
    if name not in _DETECTED:
        raise unknown("protocol", name, _DETECTED)
    allowed = _DECIDED - _DETECTED[name] if negated else _DETECTED[name]
    draft.services = (draft.services or _DECIDED) & allowed
    if not draft.services:
        raise RuleError("conflicts with the protocol that the rule already names")


KEYWORDS = {
    "flow": Keyword(_flow, repeats=False),
    "app-layer-protocol": Keyword(_app_layer_protocol),
}

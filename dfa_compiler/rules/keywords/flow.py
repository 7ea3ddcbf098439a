"""flow."""

from dfa_compiler.inspection import Fact
from dfa_compiler.model import NO_FACTS
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, unknown
from dfa_compiler.rules.values import arguments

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
    "no_frag": ("fragments", NO_FACTS),  # Always true: no packet is rebuilt from fragments.
}


def _flow(draft: Draft, text: str) -> None:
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
        draft.needs |= fact
    draft.stream_only |= settled.get("stream") == "only_stream"
    draft.packet_only |= settled.get("stream") == "no_stream"


KEYWORDS = {"flow": Keyword(_flow, repeats=False)}

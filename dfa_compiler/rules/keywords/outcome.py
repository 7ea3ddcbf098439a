"""What a match does besides its action: alert, noalert, bypass and tag."""

from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.values import arguments, choice

_TAG_KINDS = dict.fromkeys(("session", "host", "host_src", "host_dst"))


def _alert(draft: Draft, _text: str) -> None:
    draft.no_alert = False


def _noalert(draft: Draft, _text: str) -> None:
    draft.no_alert = True


def _bypass(draft: Draft, _text: str) -> None:
    draft.bypass = True


def _tag(_draft: Draft, text: str) -> None:
    """It only logs further packets, and changes no alert."""
    choice(arguments(text)[0], _TAG_KINDS)


KEYWORDS = {
    "alert": Keyword(_alert, takes_value=False),
    "noalert": Keyword(_noalert, takes_value=False),
    "bypass": Keyword(_bypass, takes_value=False, repeats=False),
    "tag": Keyword(_tag),
}

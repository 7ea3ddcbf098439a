"""The keywords that name and describe a rule, and do not change what it matches."""

import functools
import re

from dfa_compiler.model import Target
from dfa_compiler.rules.classification import LOWEST_PRIORITY
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.text import readable
from dfa_compiler.rules.values import U32, choice, first_word, integer, quoted, unquoted

_ESCAPE = re.compile(r"\\(.)")
_CLASS_NAME = re.compile(r"[\w-]+")
_QUOTED_OPTION = re.compile(r'[\s"](?:content|pcre)\s*:\s*!?"', re.IGNORECASE)


def _free_text(text: str) -> str:
    """After a forgotten ';' it would swallow a pattern, and the rule would load without it."""
    if '"' in text and _QUOTED_OPTION.search(text):
        raise RuleError(f"a ';' is missing inside {shown(text)}")
    return text if text.isascii() else readable(text)


def _msg(draft: Draft, text: str) -> None:
    message = _free_text(quoted(text))
    draft.message = _ESCAPE.sub(r"\1", message) if "\\" in message else message


def _sid(draft: Draft, text: str) -> None:
    draft.sid = integer(unquoted(text), 1, U32)


def _gid(draft: Draft, text: str) -> None:
    draft.gid = integer(unquoted(text), 0, U32)


def _rev(draft: Draft, text: str) -> None:
    draft.rev = _revision(text)


@functools.lru_cache
def _revision(text: str) -> int:
    return integer(unquoted(text), 0, U32)


def _classtype(draft: Draft, text: str) -> None:
    draft.classtypes.append(_class_name(text))


@functools.lru_cache
def _class_name(text: str) -> str:
    if not _CLASS_NAME.fullmatch(text):
        raise RuleError(f"expected the name of a class, found {shown(text)}")
    return text.lower()


def _priority(draft: Draft, text: str) -> None:
    priority = integer(unquoted(text), 0, LOWEST_PRIORITY)
    draft.priority = priority if draft.priority is None else min(priority, draft.priority)


def _target(draft: Draft, text: str) -> None:
    target = choice(text, {"src_ip": Target.SOURCE, "dest_ip": Target.DESTINATION})
    if draft.target not in (Target.NONE, target):
        raise RuleError("both ends are named")
    draft.target = target


def _metadata(draft: Draft, text: str) -> None:
    draft.metadata += _metadata_pairs(text)


@functools.lru_cache(maxsize=256)
def _metadata_pairs(text: str) -> tuple[tuple[str, str], ...]:
    """Rules that were written on one day tend to have the same."""
    return tuple(filter(None, map(_metadata_pair, _free_text(text).split(","))))


@functools.lru_cache(maxsize=8192)
def _metadata_pair(text: str) -> tuple[str, str] | None:
    """Rule sets repeat a few pairs many times, so they are kept and shared."""
    key, value = first_word(text.strip())
    return (key, value) if value else None


def _reference(_draft: Draft, text: str) -> None:
    if "," not in _free_text(text):
        raise RuleError(f"expected SYSTEM,ID, found {shown(text)}")


KEYWORDS = {
    "msg": Keyword(_msg, repeats=False),
    "sid": Keyword(_sid, repeats=False),
    "gid": Keyword(_gid, repeats=False),
    "rev": Keyword(_rev, repeats=False),
    "classtype": Keyword(_classtype),
    "priority": Keyword(_priority),
    "target": Keyword(_target),
    "metadata": Keyword(_metadata),
    "reference": Keyword(_reference),
    "prefilter": Keyword(lambda _draft, _text: None, takes_value=False),
}

"""threshold.config: suppressions and thresholds that an operator adds to published rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from dfa_compiler.model import (
    Addresses,
    CompileError,
    Rule,
    SourceFile,
    Suppression,
    Threshold,
    Track,
)
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.keywords.thresholds import THRESHOLD_ARGUMENTS, read_threshold
from dfa_compiler.rules.text import logical_lines
from dfa_compiler.rules.values import U32, choice, first_word, integer, named_arguments

THRESHOLD_FILES = ("threshold.config", "threshold.conf")

_ALL = 0
_ITEM = re.compile(r"\s*ip\s+!?\[.*\]|[^,]+")
_TRACKS = {"by_src": Track.BY_SOURCE, "by_dst": Track.BY_DESTINATION, "by_either": Track.BY_BOTH}
_IDS = ("gen_id", "sig_id")

_Key = tuple[int, int]


def is_threshold_config(source: SourceFile) -> bool:
    return source.name.lower().endswith(THRESHOLD_FILES)


class ThresholdConfig:
    def __init__(
        self, sources: Iterable[SourceFile], addresses: Callable[[str], Addresses]
    ) -> None:
        """Raises CompileError for a line that cannot be honoured."""
        self._addresses = addresses
        self._silenced: set[_Key] = set()
        self._suppressions: defaultdict[_Key, list[Suppression]] = defaultdict(list)
        self._thresholds: dict[_Key, Threshold | None] = {}
        for source in filter(is_threshold_config, sources):
            for number, line in logical_lines(source.data):
                try:
                    self._read(line.partition("#")[0])
                except RuleError as error:
                    raise CompileError(f"{source.name}:{number}: {error}") from None

    def apply(self, rule: Rule) -> Rule:
        if not (self._silenced or self._suppressions or self._thresholds):
            return rule
        own = rule.gid, rule.sid
        keys = [own, (rule.gid, _ALL), (_ALL, _ALL)]
        if not self._silenced.isdisjoint(keys):
            rule = replace(rule, no_alert=True, alerts_on_pass=False)
        if suppressions := [each for key in keys for each in self._suppressions.get(key, ())]:
            rule = replace(rule, suppressions=tuple(suppressions))
        # A line for one sid replaces the rule's own threshold, and a wildcard does not.
        for key in keys if rule.threshold is None else [own]:
            if key in self._thresholds:
                return replace(rule, threshold=self._thresholds[key])
        return rule

    def _read(self, line: str) -> None:
        directive, rest = first_word(line)
        directive = directive.lower()
        items = [item.strip() for item in _ITEM.findall(rest) if item.strip()]
        if directive == "suppress":
            self._suppress(named_arguments(items, required=_IDS, optional=("track", "ip")))
        elif directive in ("threshold", "event_filter"):
            options = named_arguments(items, required=(*_IDS, *THRESHOLD_ARGUMENTS))
            # Snort's way to exempt a rule from a wildcard.
            exempt = options["count"] == "-1"
            self._thresholds[_key(options)] = None if exempt else read_threshold(options)
        elif directive == "rate_filter":
            raise RuleError("rate_filter is not supported")
        else:
            raise RuleError(
                f"expected suppress, threshold or event_filter, found {shown(directive)}"
            )

    def _suppress(self, options: dict[str, str]) -> None:
        if ("track" in options) != ("ip" in options):
            raise RuleError("suppress needs both track and ip, or neither")
        if "ip" in options:
            suppression = Suppression(
                choice(options["track"], _TRACKS), self._addresses(options["ip"])
            )
            self._suppressions[_key(options)].append(suppression)
        else:
            self._silenced.add(_key(options))


def _key(options: dict[str, str]) -> _Key:
    gid, sid = integer(options["gen_id"], 0, U32), integer(options["sig_id"], 0, U32)
    if gid == _ALL and sid != _ALL:
        raise RuleError("gen_id 0 means all rules, so sig_id must be 0 too")
    return gid, sid

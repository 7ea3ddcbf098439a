"""Which of the loaded rules a selector means."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from control_plane.policy.document import nearest
from control_plane.policy.model import Selector

if TYPE_CHECKING:
    from dfa_compiler.host.catalog import RuleSummary
    from dfa_compiler.model import Rule

_PASS, _DROP, _ALERT = range(3)
_ACTION_NAMES = {_PASS: "pass", _DROP: "drop", _ALERT: "alert"}


class RuleFacts(NamedTuple):
    """All that a policy needs to know of a rule."""

    sid: int
    action: int
    classtype: str
    metadata: Sequence[tuple[str, str]]
    no_alert: bool = False


def rule_facts(rule: "Rule | RuleSummary") -> RuleFacts:
    return RuleFacts(rule.sid, int(rule.action), rule.classtype, rule.metadata, rule.no_alert)


class RuleIndex:
    """Names are compared without case. A value that selects nothing adds to `warnings`."""

    def __init__(self, rules: Sequence["Rule | RuleFacts"], warnings: list[str]) -> None:
        self._rules = rules
        self._warnings = warnings
        self.sids = {rule.sid for rule in rules}
        self.silent = {rule.sid for rule in rules if rule.no_alert}
        self._by_action = _index((_ACTION_NAMES[rule.action], rule.sid) for rule in rules)
        self.dropping = self._by_action.get("drop", set())

    def select(self, selector: Selector) -> set[int]:
        where = selector.where
        warnings_before = len(self._warnings)
        conditions = []
        if selector.sids:
            conditions.append(self._by_sid(selector))
        if selector.classtypes:
            conditions.append(self._any(where, "classtype", selector.classtypes, self._classtypes))
        if selector.rule_actions:
            conditions.append(self._any(where, "action", selector.rule_actions, self._by_action))
        for key, texts in selector.metadata.items():
            conditions.append(self._by_metadata(where, key, texts))
        found = self.sids.intersection(*conditions)
        if not found and len(self._warnings) == warnings_before:
            self._warnings.append(f"{where}: no loaded rule meets all of these conditions")
        return found

    def select_matches(self, selector: Selector) -> set[int]:
        """Leaves out the rules whose match is no finding, unless the selector singles them out."""
        selected = self.select(selector)
        found = selected - self.silent
        if not selector.sids and "pass" not in selector.rule_actions:
            found -= self._by_action.get("pass", set())
        if selected and not found:
            self._warnings.append(f"{selector.where}: this selects only noalert and pass rules")
        return found

    @functools.cached_property
    def _classtypes(self) -> Mapping[str, set[int]]:
        return _index((rule.classtype, rule.sid) for rule in self._rules if rule.classtype)

    @functools.cached_property
    def _metadata(self) -> Mapping[str, list[tuple[str, int]]]:
        pairs = defaultdict(list)
        for rule in self._rules:
            for key, text in rule.metadata:
                pairs[key.lower()].append((text, rule.sid))
        return pairs

    def _by_sid(self, selector: Selector) -> set[int]:
        found: set[int] = set()
        for sids in selector.sids:
            if len(sids) < len(self.sids):
                these = self.sids.intersection(sids)
            else:
                these = {sid for sid in self.sids if sid in sids}
            if not these:
                what = f"sid {sids[0]}" if len(sids) == 1 else f"a sid in {sids[0]}-{sids[-1]}"
                self._warnings.append(f"{selector.where}: no loaded rule has {what}")
            found |= these
        return found

    def _by_metadata(self, where: str, key: str, texts: Sequence[str]) -> set[int]:
        if key.lower() in self._metadata:
            return self._any(where, key, texts, _index(self._metadata[key.lower()]))
        self._warn(where, "metadata", key, self._metadata)
        return set()

    def _any(
        self, where: str, what: str, names: Sequence[str], index: Mapping[str, set[int]]
    ) -> set[int]:
        found: set[int] = set()
        for name in names:
            if name.lower() not in index:
                self._warn(where, what, name, index)
            found |= index.get(name.lower(), set())
        return found

    def _warn(self, where: str, what: str, name: str, known: Iterable[str]) -> None:
        hint = f"; {nearest(name, known)}" if known else ""
        self._warnings.append(f"{where}: no loaded rule has the {what} '{name}'{hint}")


def _index(pairs: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for name, sid in pairs:
        index[name.lower()].add(sid)
    return dict(index)

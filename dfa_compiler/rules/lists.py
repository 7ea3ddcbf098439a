"""Address and port lists: brackets, negation and variables."""

import re
from collections import deque
from collections.abc import Mapping

from dfa_compiler.model import Ranges
from dfa_compiler.record import record
from dfa_compiler.rules import limits
from dfa_compiler.rules.errors import RuleError, shown, unknown
from dfa_compiler.rules.ranges import difference, union
from dfa_compiler.rules.spaces import Space

_TOKEN = re.compile(r"[][,!]|[^][,!\s]+")


@record
class Selection:
    """As in Suricata, an exclusion holds for the whole list, however deep it stands."""

    included: Ranges = ()
    excluded: Ranges = ()


class ListParser:
    def __init__(self, space: Space, variables: Mapping[str, str]) -> None:
        self._space = space
        self._variables = variables
        self._expanded: dict[str, Selection] = {}
        self._expanding: list[str] = []

    def parse(self, text: str) -> tuple[Ranges, bool]:
        """What the list matches, and whether it negates anything."""
        selection = self._whole(text, depth=0)
        ranges = self._resolve(selection)
        if not ranges:
            raise RuleError(f"{shown(text)} matches no {self._space.noun}")
        return ranges, bool(selection.excluded)

    def _resolve(self, selection: Selection) -> Ranges:
        # As in Suricata, !10.0.0.0/8 is the rest of IPv4 and holds no IPv6 address.
        implied = [
            family
            for family in self._space.families
            if _touches(selection.excluded, family) and not _touches(selection.included, family)
        ]
        return difference(union([*selection.included, *implied]), selection.excluded)

    def _whole(self, text: str, depth: int) -> Selection:
        tokens = deque(_TOKEN.findall(text))
        selection = self._sequence(tokens, depth)
        if tokens:
            raise RuleError(f"unexpected {shown(tokens[0])} in {shown(text)}")
        return selection

    def _sequence(self, tokens: deque[str], depth: int) -> Selection:
        if depth > limits.LIST_DEPTH:
            raise RuleError(f"lists and variables are nested more than {limits.LIST_DEPTH} deep")
        items = {self._item(tokens, depth)}
        while _take(tokens, ","):
            items.add(self._item(tokens, depth))
        return Selection(
            union(pair for item in items for pair in item.included),
            union(pair for item in items for pair in item.excluded),
        )

    def _item(self, tokens: deque[str], depth: int) -> Selection:
        negated = False
        while _take(tokens, "!"):
            negated = not negated
        selection = self._operand(tokens, depth)
        return Selection(excluded=self._resolve(selection)) if negated else selection

    def _operand(self, tokens: deque[str], depth: int) -> Selection:
        if not tokens or tokens[0] in (",", "]"):
            raise RuleError(f"the {self._space.noun} list has an empty item")
        token = tokens.popleft()
        if token == "[":
            selection = self._sequence(tokens, depth + 1)
            if not _take(tokens, "]"):
                raise RuleError(f"expected ',' or ']', found {shown(tokens[0] if tokens else '')}")
            return selection
        if token.startswith("$"):
            return self._variable(token[1:], depth)
        if token.lower() == "any":
            return Selection(self._space.families)
        low, high = self._space.parse_item(token)
        if low > high:
            raise RuleError(f"the range {shown(token)} runs backwards")
        return Selection(((low, high),))

    def _variable(self, name: str, depth: int) -> Selection:
        if name not in self._variables:
            raise unknown("variable", f"${name}", (f"${known}" for known in self._variables))
        if name in self._expanding:
            cycle = [*self._expanding[self._expanding.index(name) :], name]
            raise RuleError(f"variables form a cycle: ${' -> $'.join(cycle)}")
        if name not in self._expanded:
            self._expanding.append(name)
            try:
                self._expanded[name] = self._whole(self._variables[name], depth + 1)
            finally:
                self._expanding.pop()
        return self._expanded[name]


def _take(tokens: deque[str], expected: str) -> bool:
    found = bool(tokens) and tokens[0] == expected
    if found:
        tokens.popleft()
    return found


def _touches(ranges: Ranges, family: tuple[int, int]) -> bool:
    return any(family[0] <= low <= family[1] for low, _ in ranges)

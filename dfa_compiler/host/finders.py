"""Writes the lists of rules, and the scanners that lead from a literal to such a list."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from dfa_compiler.host import layout
from dfa_compiler.host.literals import Literal
from dfa_compiler.image import Image, Index, Span
from dfa_compiler.model import ALL_PORTS, Rule
from dfa_compiler.protocols import Service


def service_bits(services: Iterable[Service]) -> int:
    return sum(1 << service for service in services)


def _port_bounds(rule: Rule) -> tuple[int, int]:
    """Of the end at which they are closer."""
    source, destination = rule.source.ports or ALL_PORTS, rule.destination.ports or ALL_PORTS
    is_source = source[-1][1] - source[0][0] < destination[-1][1] - destination[0][0]
    ports = source if is_source else destination
    return ports[0][0], ports[-1][1]


class Finders:
    def __init__(self, image: Image, rules: Sequence[Rule]) -> None:
        self._image = image
        bits = functools.cache(lambda services: service_bits(services or Service))
        self._refs = [
            image.pack(layout.RuleRef(Index(number), bits(rule.services), *_port_bounds(rule)))
            for number, rule in enumerate(rules)
        ]

    def refs(self, numbers: Iterable[int]) -> Span[layout.RuleRef]:
        return self._image.append_packed(layout.RuleRef, [*map(self._refs.__getitem__, numbers)])

    def scanner(self, rules: Mapping[Literal, Iterable[int]]) -> Index[layout.Scanner]:
        first, add_literal = self._image.count(layout.Literal), self._image.appender(layout.Literal)
        for literal, numbers in rules.items():
            add_literal(self._image.add_bytes(literal.text), self.refs(numbers), *literal[1:])
        return self._image.append(layout.Scanner(Span(first, len(rules))))

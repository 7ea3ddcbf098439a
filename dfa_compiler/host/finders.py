"""Writes the lists of rules, and the scanners that lead from a literal to such a list."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future

from dfa_compiler.host import hyperscan, layout
from dfa_compiler.host.literals import Literal
from dfa_compiler.image import Image, Index, Span
from dfa_compiler.model import Rule
from dfa_compiler.protocols import Service

_Expressions = tuple[bytes, ...]


def service_bits(services: Iterable[Service]) -> int:
    return sum(1 << service for service in services)


_EVERY_SERVICE = service_bits(Service)


class Finders:
    """Hyperscan compiles on the executor while the rest of the database is written."""

    def __init__(self, image: Image, rules: Sequence[Rule], executor: Executor) -> None:
        self._image = image
        self._executor = executor
        self._refs = [
            layout.RuleRef(Index(number), service_bits(rule.services) or _EVERY_SERVICE)
            for number, rule in enumerate(rules)
        ]
        self._lists: dict[tuple[int, ...], Span[layout.RuleRef]] = {}
        self._compiled: dict[_Expressions, Future[bytes]] = {}
        self._scanners: dict[tuple[Span[layout.Literal], _Expressions], int] = {}

    def refs(self, numbers: Iterable[int]) -> Span[layout.RuleRef]:
        run = tuple(numbers)
        if (span := self._lists.get(run)) is None:
            refs = map(self._refs.__getitem__, run)
            span = self._lists[run] = self._image.append_all(layout.RuleRef, refs)
        return span

    def scanner(self, rules: Mapping[Literal, Iterable[int]]) -> Index[layout.Scanner]:
        expressions = tuple(literal.expression for literal in rules)
        if expressions and expressions not in self._compiled:
            compiled = self._executor.submit(hyperscan.serialized_database, expressions)
            self._compiled[expressions] = compiled
        literals = (
            layout.Literal(self._image.add_bytes(expression + b"\0"), self.refs(numbers))
            for expression, numbers in zip(expressions, rules.values(), strict=True)
        )
        key = self._image.add_all(layout.Literal, literals), expressions
        return Index(self._scanners.setdefault(key, len(self._scanners)))

    def finish(self) -> None:
        for literals, expressions in self._scanners:
            compiled = self._compiled[expressions].result() if expressions else b""
            self._image.append(layout.Scanner(literals, self._image.add_bytes(compiled)))

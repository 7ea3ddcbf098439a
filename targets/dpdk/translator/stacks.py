"""Header stacks. Each element is an ordinary header."""

from collections.abc import Iterator, Sequence

from targets.dpdk.translator.c_text import block, identifier
from targets.dpdk.translator.headers import Header
from targets.dpdk.translator.values import Value


class Stack:
    def __init__(self, name: str, elements: Sequence[Header]) -> None:
        self.elements = elements
        # The C variable for the index that the parser fills next.
        self.next = f"{elements[0].variable}_next_of_{identifier(name)}"

    def last_index(self) -> Value:
        return Value.of_code(f"(uint32_t)({self.next} - 1)", 32)

    def push_front(self, count: int) -> Iterator[str]:
        size = len(self.elements)
        yield f"{self.next} = {self.next} + {count} < {size} ? {self.next} + {count} : {size};"
        for position in reversed(range(size)):
            yield from self._move(position, position - count)

    def pop_front(self, count: int) -> Iterator[str]:
        yield f"{self.next} = {self.next} > {count} ? {self.next} - {count} : 0;"
        for position in range(len(self.elements)):
            yield from self._move(position, position + count)

    def _move(self, position: int, source: int) -> Iterator[str]:
        target = self.elements[position]
        if not 0 <= source < len(self.elements):
            yield f"{target.valid} = false;"
            return
        for left, right in zip(target.variables(), self.elements[source].variables(), strict=True):
            yield f"{left} = {right};"
        yield from block(f"if ({target.bytes} == {self.elements[source].copy})", target.take_copy())

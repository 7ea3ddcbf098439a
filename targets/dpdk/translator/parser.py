"""The parser. As in bmv2, an error ends parsing but not the packet, whose rest is then payload."""

import graphlib
from collections.abc import Iterator, Sequence

from p4src.c_headers import Json
from targets.dpdk.translator.actions import Actions
from targets.dpdk.translator.c_text import block, identifier, indented, literal, ones
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.headers import STANDARD_METADATA, Header
from targets.dpdk.translator.instances import Headers
from targets.dpdk.translator.unsupported import UnsupportedError
from targets.dpdk.translator.values import Value

# Ends a loop that consumes nothing. No frame has this many bytes.
_MOST_STEPS = 1 << 17
_CONSUMING = ("extract", "extract_VL", "advance")


def _consumed(operation: Json) -> str | None:
    """The header or stack that is extracted, or None for skipped bytes."""
    return None if operation["op"] == "advance" else str(operation["parameters"][0]["value"])


def _operands(node: object, kind: str) -> Iterator[Json]:
    """Those of one type, anywhere in a piece of JSON."""
    if isinstance(node, dict):
        if node.get("type") == kind:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for part in node:
            yield from _operands(part, kind)


class Parser:
    """Sets the C variables `cursor`, where parsing stopped, and `intact_from`.

    From `intact_from` on the frame holds only intact headers, and then the payload.
    """

    def __init__(self, program: Json, headers: Headers, actions: Actions) -> None:
        (parser,) = program["parsers"]
        self._states = {state["name"]: state for state in parser["parse_states"]}
        self._start: str = parser["init_state"]
        self._errors = dict(program["errors"])
        self._headers = headers
        self._actions = actions
        self._scope = Scope(headers)

        successors = {name: self._successors(name) for name in self._states}
        self._has_loop = False
        try:
            graphlib.TopologicalSorter(successors).prepare()
        except graphlib.CycleError:
            self._has_loop = True

    def special_ports(self) -> list[int]:
        """The ingress ports that the first state treats differently from the rest."""
        start = self._states[self._start]
        keys = [key["value"] for key in start["transition_key"]]
        if keys != [[STANDARD_METADATA, "ingress_port"]]:
            return []
        exact = (case for case in start["transitions"] if not case["mask"])
        return [int(case["value"], 16) for case in exact if case.get("type") == "hexstr"]

    def intact_headers(self, emitted: Sequence[str]) -> Sequence[str]:
        """The longest end of `emitted` that always leaves as it came, and so needs no deparsing."""
        for first in range(len(emitted)):
            candidates = emitted[first:]
            if self._headers.edited.isdisjoint(candidates) and not self._out_of_order(candidates):
                return candidates
        return []

    def code(self, emitted: Sequence[str], intact: Sequence[str]) -> Iterator[str]:
        put_back = set(emitted) - self._out_of_order(emitted)
        yield f"    goto {self._label(self._start)};"
        for name, state in self._states.items():
            yield f"{self._label(name)}:"
            if self._has_loop:
                yield f"    {self._fail_if(f'++parser_steps > {_MOST_STEPS}', 'ParserTimeout')}"
            for operation in state["parser_ops"]:
                yield from indented(self._operation(operation, intact))
                if operation["op"] in _CONSUMING and _consumed(operation) not in put_back:
                    yield "    is_edited = true;"
            yield from indented(self._transitions(state))
        yield f"{self._label(None)}:"

    def _successors(self, name: str) -> set[str]:
        return {way["next_state"] for way in self._states[name]["transitions"]} - {None}

    def _out_of_order(self, headers: Sequence[str]) -> set[str | None]:
        """What some path consumes after one of `headers`, other than a later one of them."""
        ranks: dict[str | None, int] = {name: rank for rank, name in enumerate(headers, start=1)}
        found: set[str | None] = {name for name in headers if headers.count(name) > 1}
        pending = [(self._start, 0)]
        seen = set(pending)
        while pending:
            name, reached = pending.pop()
            for operation in self._states[name]["parser_ops"]:
                if operation["op"] in _CONSUMING:
                    rank = ranks.get(_consumed(operation), 0)
                    if reached and rank <= reached:
                        found.add(_consumed(operation))
                    reached = max(reached, rank)
            unseen = {(successor, reached) for successor in self._successors(name)} - seen
            seen |= unseen
            pending += unseen
        return found

    def _label(self, state: str | None) -> str:
        if state is None:
            return "parsed"
        return f"state_{self._states[state]['id']}_{identifier(state)}"

    def _fail_if(self, condition: str, error: str | Value) -> str:
        code = self._errors[error] if isinstance(error, str) else error.truncated(32)
        report = f"{self._headers.standard('parser_error')} = {code};"
        return f"if (unlikely({condition})) {{ {report} goto {self._label(None)}; }}"

    def _need(self, size: str | int) -> str:
        return self._fail_if(f"length - cursor < {size}", "PacketTooShort")

    def _check_operands(self, node: object) -> Iterator[str]:
        if bits := max((sum(each["value"]) for each in _operands(node, "lookahead")), default=0):
            yield self._need((bits + 7) // 8)
        for last in _operands(node, "stack_field"):
            stack = self._headers.stacks[last["value"][0]]
            yield self._fail_if(f"{stack.next} == 0", "StackOutOfBounds")

    def _operation(self, operation: Json, intact: Sequence[str]) -> Iterator[str]:
        arguments = operation["parameters"]
        evaluate = self._scope.evaluate
        yield from self._check_operands(arguments)
        match operation["op"]:
            case "extract" | "extract_VL":
                name = arguments[0]["value"]
                varbit_width = evaluate(arguments[1]) if operation["op"] == "extract_VL" else None
                if arguments[0]["type"] == "stack":
                    yield from self._extract_next(name, varbit_width)
                elif arguments[0]["type"] == "regular":
                    yield from self._extract(self._headers[name], varbit_width)
                else:
                    raise UnsupportedError("extraction target", arguments[0]["type"])
                if name not in intact:
                    yield "intact_from = cursor;"
            case "advance":
                bits = evaluate(arguments[0]).truncated(32)
                yield self._fail_if(f"{bits} % 8 != 0", "ParserInvalidArgument")
                yield self._need(f"{bits} / 8")
                yield f"intact_from = cursor += {bits} / 8;"
            case "set":
                yield from self._scope.assign(arguments[0], evaluate(arguments[1]))
            case "verify":
                yield self._fail_if(f"!{evaluate(arguments[0]).whole()}", evaluate(arguments[1]))
            case "primitive":
                yield from self._actions.primitive(arguments[0], self._scope)
            case other:
                raise UnsupportedError("parser operation", other)

    def _extract_next(self, name: str, varbit_width: Value | None) -> Iterator[str]:
        stack = self._headers.stacks[name]
        yield self._fail_if(f"{stack.next} == {len(stack.elements)}", "StackOutOfBounds")
        for position, header in enumerate(stack.elements):
            yield from block(
                f"if ({stack.next} == {position})", self._extract(header, varbit_width)
            )
        yield f"{stack.next}++;"

    def _extract(self, header: Header, varbit_width: Value | None) -> Iterator[str]:
        if varbit_width is None:
            yield self._need(header.length)
        else:
            bits = varbit_width.truncated(32)
            size = f"{header.fixed_bytes} + {bits} / 8"
            yield self._fail_if(f"{bits} % 8 != 0", "ParserInvalidArgument")
            yield self._need(size)
            yield self._fail_if(f"{size} > {header.max_bytes}", "HeaderTooShort")
            yield f"{header.length} = {size};"
        yield from header.extract()
        yield f"cursor += {header.length};"

    def _transitions(self, state: Json) -> Iterator[str]:
        yield from self._check_operands(state["transition_key"])
        keys = [self._scope.bits(key) for key in state["transition_key"]]
        for transition in state["transitions"]:
            jump = f"goto {self._label(transition['next_state'])};"
            if "default" in (transition.get("type"), transition["value"]):
                yield jump
                return
            yield f"if ({_matches(keys, transition)}) {jump}"
        yield f"goto {self._label(None)};"


def _matches(keys: Sequence[Value], transition: Json) -> str:
    """A transition's value and mask are those of the keys joined, each padded to whole bytes."""
    value = int(transition["value"], 16)
    mask = int(transition["mask"], 16) if transition["mask"] else -1
    tests = []
    for key in reversed(keys):
        width = key.bounded_width()
        padded = (width + 7) // 8 * 8
        if key_mask := mask & ones(width):
            tests.append(f"({key.whole()} & {literal(key_mask)}) == {literal(value & key_mask)}")
        value >>= padded
        mask >>= padded
    return " && ".join(reversed(tests)) or "true"

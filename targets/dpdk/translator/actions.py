"""Actions and their primitives, expanded in place at each use."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from p4src.c_headers import Json
from targets.dpdk.translator.counters import Counter
from targets.dpdk.translator.expressions import Scope, Value
from targets.dpdk.translator.headers import ExternArgument, Header, Headers
from targets.dpdk.translator.unsupported import UnsupportedError

DROP_PORT = 511

_JUMPS = ("_jump", "_jump_if_zero")

# In the JSON, a user's extern looks like any other primitive. These are bmv2's own.
_UNSUPPORTED_PRIMITIVES = {
    "assert",
    "assign_header_stack",
    "assign_union",
    "assign_union_stack",
    "assign_VL",
    "assume",
    "clone_egress_pkt_to_egress",
    "clone_ingress_pkt_to_egress",
    "execute_meter",
    "generate_digest",
    "log_msg",
    "modify_field_rng_uniform",
    "modify_field_with_hash_based_offset",
    "pop",
    "push",
    "recirculate",
    "register_read",
    "register_write",
    "resubmit",
    "truncate",
}


def _copy_header(target: Header, source: Header) -> Iterator[str]:
    if source.varbit:
        raise UnsupportedError("assignment of a header with a varbit", source.name)
    yield f"{target.valid} = {source.valid};"
    for name in source.fields:
        yield from target.assign(target.field(name), source.read(source.field(name)))


class Actions:
    def __init__(self, headers: Headers, counters: Mapping[str, Counter]) -> None:
        self._headers = headers
        self._counters = counters
        self._expansions = itertools.count()
        # The struct names of the arguments of each extern that has been called.
        self.externs: dict[str, list[str]] = {}

    def expand(self, action: Json, parameters: Sequence[Value], exit_label: str) -> Iterator[str]:
        scope = Scope(self._headers, parameters)
        calls = action["primitives"]
        prefix = f"action_{next(self._expansions)}"

        def destination(jump: Json) -> str:
            return f"{prefix}_{int(jump['parameters'][-1]['value'], 16)}"

        destinations = {destination(call) for call in calls if call["op"] in _JUMPS}
        for position, call in enumerate([*calls, None]):
            if f"{prefix}_{position}" in destinations:
                yield f"{prefix}_{position}:;"
            if call is None:
                return
            if call["op"] == "_jump":
                yield f"goto {destination(call)};"
            elif call["op"] == "_jump_if_zero":
                condition = scope.evaluate(call["parameters"][0]).whole()
                yield f"if ({condition} == 0) goto {destination(call)};"
            elif call["op"] == "exit":
                yield f"goto {exit_label};"
            else:
                yield from self.primitive(call, scope)

    def primitive(self, call: Json, scope: Scope) -> Iterator[str]:
        name, arguments = call["op"], call["parameters"]
        headers = self._headers
        match name:
            case "assign":
                yield from scope.assign(arguments[0], scope.evaluate(arguments[1]))
            case "add_header":
                yield from headers[arguments[0]["value"]].set_valid()
            case "remove_header":
                yield f"{headers[arguments[0]['value']].valid} = false;"
            case "assign_header":
                yield from _copy_header(*(headers[argument["value"]] for argument in arguments))
            case "mark_to_drop" | "drop":
                yield f"{headers.standard('egress_spec')} = {DROP_PORT};"
            case "count":
                yield from self._counters[arguments[0]["value"]].count(scope.evaluate(arguments[1]))
            case _ if name in _UNSUPPORTED_PRIMITIVES:
                raise UnsupportedError("primitive", name)
            case _:
                yield self._call_extern(name, arguments)

    def _call_extern(self, name: str, arguments: Sequence[Json]) -> str:
        structs, pointers = [], ["extern_context"]
        for argument in arguments:
            header = self._headers[argument["value"]] if argument["type"] == "header" else None
            if not isinstance(header, ExternArgument):
                raise UnsupportedError("extern with an argument that is no header", name)
            structs.append(header.struct)
            pointers.append(f"&{header.member}")
        if self.externs.setdefault(name, structs) != structs:
            raise UnsupportedError("overloaded extern", name)
        return f"p4_extern_{name}({', '.join(pointers)});"

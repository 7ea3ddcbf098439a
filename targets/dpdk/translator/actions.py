"""Actions and their primitives, expanded in place at each use."""

import itertools
from collections.abc import Iterator, Sequence

from p4src.c_headers import Json
from targets.dpdk.translator.arrays import Arrays
from targets.dpdk.translator.c_text import block
from targets.dpdk.translator.copies import EGRESS_CLONE, INGRESS_CLONE
from targets.dpdk.translator.digests import Digests
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.hashes import Hashes
from targets.dpdk.translator.headers import ExternArgument, Header
from targets.dpdk.translator.instances import Headers
from targets.dpdk.translator.unsupported import UnsupportedError
from targets.dpdk.translator.values import Value

DROP_PORT = 511
# bmv2 ignores the higher bits of a clone session.
_SESSION_WIDTH = 15

_JUMPS = ("_jump", "_jump_if_zero")

# In the JSON, a user's extern looks like any other primitive. These are bmv2's own.
_UNSUPPORTED_PRIMITIVES = {
    "assert",
    "assign_header_stack",
    "assign_union",
    "assign_union_stack",
    "assign_VL",
    "assume",
    "recirculate",
    "resubmit",
}


def _copy_header(target: Header, source: Header) -> Iterator[str]:
    if source.varbit:
        raise UnsupportedError("assignment of a header with a varbit", source.name)
    yield f"{target.valid} = {source.valid};"
    for name in source.fields:
        yield from target.assign(target.field(name), source.read(source.field(name)))


class Actions:
    def __init__(self, headers: Headers, arrays: Arrays, hashes: Hashes, digests: Digests) -> None:
        self._headers = headers
        self._arrays = arrays
        self._hashes = hashes
        self._digests = digests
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
                header = headers.named_by(arguments[0])
                yield f"if (!{header.valid}) egress_length += {header.fixed_bytes};"
                yield from header.set_valid()
            case "remove_header":
                header = headers.named_by(arguments[0])
                yield f"if ({header.valid}) egress_length -= {header.length};"
                yield from header.set_invalid()
            case "assign_header":
                yield from _copy_header(*map(headers.named_by, arguments))
            case "push" | "pop":
                stack = headers.stacks[arguments[0]["value"]]
                shift = stack.push_front if name == "push" else stack.pop_front
                yield "is_edited = true;"
                yield from shift(int(arguments[1]["value"], 16))
            case _:
                yield from self._extern(name, arguments, scope)

    def _extern(self, name: str, arguments: Sequence[Json], scope: Scope) -> Iterator[str]:
        def value(position: int) -> Value:
            return scope.evaluate(arguments[position])

        match name:
            case "mark_to_drop" | "drop":
                yield f"{self._headers.standard('egress_spec')} = {DROP_PORT};"
                yield f"{self._headers.standard('mcast_grp')} = 0;"
            case "count":
                counter = self._arrays.counters[arguments[0]["value"]]
                yield from counter.within(value(1), counter.count())
            case "execute_meter":
                meter = self._arrays.meters[arguments[0]["value"]]
                yield from meter.within(value(1), scope.assign(arguments[2], meter.colour()))
            case "register_read":
                register = self._arrays.registers[arguments[1]["value"]]
                yield from register.within(value(2), scope.assign(arguments[0], register.read()))
            case "register_write":
                register = self._arrays.registers[arguments[0]["value"]]
                yield from register.within(value(1), register.write(value(2)))
            case "modify_field_with_hash_based_offset":
                calculation = arguments[2]["value"]
                yield from self._hashes.assign(arguments[0], value(1), calculation, value(3), scope)
            case "modify_field_rng_uniform":
                low, high = value(1).truncated(64), value(2).truncated(64)
                drawn = Value.of_code(f"p4_worker_random(worker, {low}, {high})", 64)
                yield from block(f"if ({low} <= {high})", scope.assign(arguments[0], drawn))
            case "generate_digest":
                yield from self._digests.stage(int(arguments[1]["value"], 16))
            case "truncate":
                length = value(0).truncated(32)
                yield f"if ({length} < max_length) max_length = {length};"
            case "log_msg":
                pass
            case _ if name in (INGRESS_CLONE, EGRESS_CLONE):
                yield f"clone_list = P4_CLONE_LIST | {value(0).truncated(_SESSION_WIDTH)};"
                yield f"clone_fields = {value(1).whole() if len(arguments) > 1 else 0};"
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

"""The C functions that take a packet through the program, in the order of bmv2's simple_switch."""

from collections.abc import Iterator, Mapping

from p4src import p4info
from p4src.c_headers import Json, primitives
from targets.dpdk.translator.actions import DROP_PORT, Actions
from targets.dpdk.translator.arrays import Arrays
from targets.dpdk.translator.c_text import block, indented, ones
from targets.dpdk.translator.control import Control
from targets.dpdk.translator.copies import Copies
from targets.dpdk.translator.deparser import deparse
from targets.dpdk.translator.digests import Digests
from targets.dpdk.translator.expressions import Scope
from targets.dpdk.translator.hashes import Hashes
from targets.dpdk.translator.headers import STANDARD_METADATA
from targets.dpdk.translator.parser import Parser
from targets.dpdk.translator.tables import Table
from targets.dpdk.translator.unsupported import UnsupportedError

_PARAMETERS = """struct p4_worker *worker, uint32_t ingress_port, const uint8_t *frame,
    uint32_t length, uint64_t nanoseconds, void *extern_context"""
_INLINED = "static inline __attribute__((always_inline))"
_APART = "static __attribute__((noinline))"
_OUTPUTS = "const struct p4_output *"

# The variables beside the headers' that a copy takes over.
_VARIABLES = {"cursor": "size_t", "intact_from": "size_t", "is_edited": "bool"}
_VARIABLES |= {"egress_length": "uint32_t", "clone_fields": "uint32_t"}


def _arguments(port: object = "ingress_port") -> str:
    return f"worker, {port}, frame, length, nanoseconds, extern_context"


_RUN_COPIES = f"""\
{_APART} {_OUTPUTS}run_copies({_PARAMETERS})
{{
    const struct p4_output *first = NULL, **link = &first;

    /* A copy may add more. */
    for (size_t i = 0; i < worker->copy_count; i++) {{
        struct p4_copy *copy = &worker->copies[i];
        struct p4_output *out = &copy->departure.output;

        if (!run({_arguments()}, true, copy, &copy->departure))
            continue;
        if (copy->replica.max_length != 0)
            p4_truncate(out, copy->replica.max_length);
        *link = out;
        link = &out->next;
    }}
    *link = NULL;
    worker->copy_count = 0;
    return first;
}}
"""


class PacketCode:
    def __init__(
        self,
        program: Json,
        schema: p4info.Schema,
        scope: Scope,
        tables: Mapping[str, Table],
        arrays: Arrays,
    ) -> None:
        self._program = program
        self._headers = scope.headers
        self._hashes = Hashes(program, scope)
        self.actions = Actions(
            self._headers, arrays, self._hashes, Digests(program, schema.digests, scope)
        )
        self._parser = Parser(program, self._headers, self.actions)
        actions_by_id = {action["id"]: action for action in program["actions"]}
        self._ingress, self._egress = (
            Control(pipeline, actions_by_id, tables, arrays, self.actions, scope)
            for pipeline in program["pipelines"]
        )

        variables = _VARIABLES | {stack.next: "uint32_t" for stack in self._headers.stacks.values()}
        for header in self._headers:
            variables |= header.variables()
        self.copies = Copies(program, self._headers, variables)

        (deparser,) = program["deparsers"]
        for call in deparser.get("primitives", []):
            raise UnsupportedError("primitive in the deparser", call["op"])
        self._emitted = emitted = deparser["order"]
        self._intact = self._parser.intact_headers(emitted)
        rewritable = emitted[: len(emitted) - len(self._intact)]
        self.rewritable = [self._headers[name] for name in rewritable]

    def functions(self) -> Iterator[str]:
        copy = "bool is_copy, const struct p4_copy *copy, struct p4_departure *departure"
        yield f"{_INLINED} bool run({_PARAMETERS},\n    {copy})"
        yield from ("{", *self._run(), "}", "")
        finish = []
        if self.copies.are_made:
            yield _RUN_COPIES
            copies = [
                f"out->next = run_copies({_arguments()});",
                "return leaves ? out : out->next;",
            ]
            finish = [*block("if (unlikely(worker->copy_count != 0))", copies), "out->next = NULL;"]
        yield from block(
            f"{_INLINED} {_OUTPUTS}run_frame({_PARAMETERS})",
            [
                "struct p4_output *out = &worker->departure.output;",
                f"bool leaves = run({_arguments()}, false, NULL, &worker->departure);",
                *finish,
                "return leaves ? out : NULL;",
            ],
        )
        yield from self._entry_points()

    def _entry_points(self) -> Iterator[str]:
        """A special port gets its own copy of the program, so the rest pay nothing for it."""
        port_mask = ones(self._headers[STANDARD_METADATA].field("ingress_port").width)
        body = [f"ingress_port &= {port_mask:#x};"]
        for port in self._parser.special_ports():
            name = f"run_from_{port}"
            signature = f"{_APART} {_OUTPUTS}{name}({_PARAMETERS})"
            yield from block(signature, [f"return run_frame({_arguments(port)});"])
            body.append(f"if (ingress_port == {port}) return {name}({_arguments()});")
        body.append(f"return run_frame({_arguments()});")
        yield from block(f"{_OUTPUTS}p4_worker_run({_PARAMETERS})", body)

    def _run(self) -> Iterator[str]:
        yield from indented(self._start())
        yield from self._parser.code(self._emitted, self._intact)
        yield "    if (is_copy) goto copied;"
        yield from indented(self._hashes.verify_checksums())
        yield from self._ingress.code()
        yield "    if (unlikely(has_digest)) p4_worker_send_digest(worker);"
        yield from indented(self.copies.after_ingress())
        yield f"    {self._drop_if_marked()}"
        yield "    goto egress;"
        yield "copied:"
        yield from indented(self.copies.start_copy())
        yield "egress:"
        yield from indented(self._start_egress())
        yield from self._egress.code()
        yield from indented(self._finish())

    def _drop_if_marked(self) -> str:
        return f"if ({self._headers.standard('egress_spec')} == {DROP_PORT}) return false;"

    def _stamp(self, field: str) -> str:
        return f"{self._headers.standard(field)} = nanoseconds;"

    def _start(self) -> Iterator[str]:
        yield "struct p4_output *out = &departure->output;"
        yield "size_t cursor = 0, intact_from = 0, parser_steps = 0;"
        yield "uint32_t egress_length = length, max_length = UINT32_MAX;"
        yield "uint32_t clone_list = 0, clone_fields = 0;"
        yield "bool is_edited = false, has_digest = false;"
        yield "struct p4_edited_headers *edits = departure->edits;"
        yield "const uint64_t *hit, *action;"
        for header in self._headers:
            yield from header.declare()
        for stack in self._headers.stacks.values():
            yield f"uint32_t {stack.next} = 0;"
        yield f"{self._headers.standard('ingress_port')} = ingress_port;"
        yield f"{self._headers.standard('packet_length')} = length;"
        yield self._stamp("ingress_global_timestamp")
        yield from self.copies.before_parsing()

    def _start_egress(self) -> Iterator[str]:
        """Egress can drop the packet, but no longer choose its port."""
        standard = self._headers.standard
        yield f"out->port = {standard('egress_port')} = {standard('egress_spec')};"
        yield f"{standard('egress_spec')} = 0;"
        yield f"{standard('packet_length')} = egress_length;"
        yield self._stamp("egress_global_timestamp")
        yield "clone_list = 0;"

    def _finish(self) -> Iterator[str]:
        yield from self.copies.after_egress()
        yield self._drop_if_marked()
        yield from self._hashes.update_checksums()
        yield from deparse(self.rewritable)
        if any(call["op"] == "truncate" for call in primitives(self._program)):
            yield "p4_truncate(out, max_length);"
        yield "return true;"

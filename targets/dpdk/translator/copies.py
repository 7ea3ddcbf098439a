"""Clones and multicast copies. A packet saves what they need, and they run when it has finished.

As in bmv2, an ingress clone is parsed again, and the other copies take the headers as they are. A
clone's metadata is zero but for its field list.
"""

from collections.abc import Iterable, Iterator

from p4src.c_headers import Json, primitives
from targets.dpdk.translator.c_text import block, identifier
from targets.dpdk.translator.headers import Metadata
from targets.dpdk.translator.instances import Headers

INGRESS_CLONE = "clone_ingress_pkt_to_egress"
EGRESS_CLONE = "clone_egress_pkt_to_egress"

_MOST_COPIES = 1024


def _restore(variables: Iterable[str]) -> list[str]:
    return [f"{variable} = copy->saved->{identifier(variable)};" for variable in variables]


def _queue(kind: str, replicas: str, variables: Iterable[str]) -> list[str]:
    saves = (f"saved->{identifier(variable)} = {variable};" for variable in variables)
    queue = f"struct p4_saved_packet *saved = p4_worker_copy(worker, {kind}, {replicas});"
    return [queue, *block("if (saved)", saves)]


class Copies:
    def __init__(self, program: Json, headers: Headers, variables: dict[str, str]) -> None:
        """`variables` has the C type of everything that a packet's egress depends on."""
        calls = {call["op"] for call in primitives(program)}
        self._headers = headers
        self._clones_ingress = INGRESS_CLONE in calls
        self._clones_egress = EGRESS_CLONE in calls
        self._saves_all = self._clones_egress or headers.sets_multicast_group
        self.are_made = self._saves_all or self._clones_ingress
        self.slots = _MOST_COPIES if self.are_made else 0
        self._field_lists = {
            field_list["id"]: [
                headers.metadata_variable(*each["value"]) for each in field_list["elements"]
            ]
            for field_list in program["field_lists"]
        }
        listed = {"clone_fields"}.union(*self._field_lists.values())
        self._listed = [variable for variable in variables if variable in listed]
        self._saved = {
            name: variables[name] for name in (variables if self._saves_all else self._listed)
        }

    def declare_saved(self) -> list[str]:
        members = (f"{kind} {identifier(name)};" for name, kind in self._saved.items())
        return block("struct p4_saved_packet", members, "};")

    def before_parsing(self) -> Iterator[str]:
        if self._saves_all:
            resume = [*_restore(self._saved), "goto copied;"]
            yield from block("if (is_copy && copy->type != P4_INGRESS_CLONE)", resume)

    def after_ingress(self) -> Iterator[str]:
        if self._clones_ingress:
            queue = _queue("P4_INGRESS_CLONE", "clone_list", self._listed)
            yield from block("if (unlikely(clone_list != 0))", queue)
        if self._headers.sets_multicast_group:
            group = self._headers.standard("mcast_grp")
            queue = _queue("P4_REPLICATION", group, self._saved)
            yield from block(f"if ({group} != 0)", [*queue, "return false;"])

    def start_copy(self) -> Iterator[str]:
        metadata = (header for header in self._headers if isinstance(header, Metadata))
        reset = [f"{variable} = 0;" for header in metadata for variable in header.variables()]
        for number, variables in self._field_lists.items():
            reset += block(f"if (copy->saved->clone_fields == {number})", _restore(variables))
        yield from block("if (copy->type != P4_REPLICATION)", reset)
        yield f"{self._headers.standard('instance_type')} = copy->type;"
        yield f"{self._headers.standard('egress_rid')} = copy->replica.instance;"
        yield f"{self._headers.standard('egress_spec')} = copy->replica.port;"

    def after_egress(self) -> Iterator[str]:
        if self._clones_egress:
            queue = _queue("P4_EGRESS_CLONE", "clone_list", self._saved)
            # The clone reads these copies of the headers, so a checksum's update needs others.
            queue.append("edits++;")
            yield from block("if (unlikely(clone_list != 0))", queue)

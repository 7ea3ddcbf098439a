"""The program's header instances and stacks, and which of them it edits."""

from collections.abc import Iterator

from p4src.c_headers import Json, extern_arguments, primitives, struct_name
from targets.dpdk.translator.headers import (
    STANDARD_METADATA,
    VALID,
    ExternArgument,
    Header,
    Metadata,
    StandardMetadata,
)
from targets.dpdk.translator.stacks import Stack
from targets.dpdk.translator.unsupported import UnsupportedError

# The position of the argument that a primitive stores to.
_TARGETS = {
    "assign": 0,
    "set": 0,
    "execute_meter": 2,
    "modify_field_rng_uniform": 0,
    "modify_field_with_hash_based_offset": 0,
    "register_read": 0,
}


def unwrapped(node: Json) -> Json:
    while node.get("type") == "expression":
        node = node["value"]
    return node


def _calls(program: Json) -> Iterator[Json]:
    yield from primitives(program)
    for state in program["parsers"][0]["parse_states"]:
        yield from state["parser_ops"]


def _targets(program: Json) -> Iterator[Json]:
    for call in _calls(program):
        if call["op"] in _TARGETS:
            yield unwrapped(call["parameters"][_TARGETS[call["op"]]])
    fields = [meter.get("result_target") for meter in program["meter_arrays"]]
    fields += [checksum["target"] for checksum in program["checksums"] if checksum["update"]]
    yield from ({"type": "field", "value": field} for field in fields if field)


class Headers:
    def __init__(self, program: Json) -> None:
        types = {header_type["name"]: header_type for header_type in program["header_types"]}
        arguments = extern_arguments(program)
        by_id: dict[int, Header] = {}
        for instance in program["headers"]:
            header_type = types[instance["header_type"]]
            if instance["name"] == STANDARD_METADATA:
                by_id[instance["id"]] = StandardMetadata(instance, header_type)
            elif instance["metadata"]:
                by_id[instance["id"]] = Metadata(instance, header_type)
            elif instance["name"] in arguments:
                struct = struct_name(instance["header_type"])
                by_id[instance["id"]] = ExternArgument(instance, header_type, struct)
            else:
                by_id[instance["id"]] = Header(instance, header_type)
        self._by_name = {header.name: header for header in by_id.values()}
        self.stacks = {
            stack["name"]: Stack(stack["name"], [by_id[each] for each in stack["header_ids"]])
            for stack in program["header_stacks"]
        }

        # The headers that can leave otherwise than they came.
        self.edited = set(arguments)
        self.sets_multicast_group = False
        self._find_writes(program)
        for stack in self.stacks.values():
            names = {element.name for element in stack.elements}
            for name in names & arguments:
                raise UnsupportedError("extern argument in a header stack", name)
            self.edited |= names

    def __getitem__(self, name: str) -> Header:
        return self._by_name[name]

    def __iter__(self) -> Iterator[Header]:
        return iter(self._by_name.values())

    def named_by(self, node: Json) -> Header:
        if node["type"] != "header":
            raise UnsupportedError("use of a whole header", "its index in a stack is not constant")
        return self[node["value"]]

    def standard(self, name: str) -> str:
        """The C variable of a standard metadata field."""
        return self.metadata_variable(STANDARD_METADATA, name)

    def metadata_variable(self, header_name: str, name: str) -> str:
        header = self[header_name]
        if not isinstance(header, Metadata):
            raise UnsupportedError("field list of more than metadata", f"{header_name}.{name}")
        return header.storage(header.field(name))

    def stack_access(self, node: Json) -> tuple[Stack, str, Json | None] | None:
        """For a field in a stack, its name and the element's index, which is None for `last`."""
        if node.get("type") == "stack_field":
            return self.stacks[node["value"][0]], node["value"][1], None
        if node.get("op") != "access_field":
            return None
        element = unwrapped(node["left"])
        if element.get("op") != "dereference_header_stack":
            raise UnsupportedError("operand", element.get("op"))
        stack = self.stacks[element["left"]["value"]]
        first = stack.elements[0]
        names = [*first.fields, *filter(None, [first.varbit]), VALID]
        return stack, names[node["right"]], element["right"]

    def _find_writes(self, program: Json) -> None:
        for target in _targets(program):
            if target.get("type") == "field":
                name, field = target["value"]
                self.edited.add(name)
                self.sets_multicast_group |= (name, field) == (STANDARD_METADATA, "mcast_grp")
        for call in _calls(program):
            if call["op"] in ("add_header", "remove_header", "assign_header"):
                self.edited.add(self.named_by(call["parameters"][0]).name)

"""A P4Info, indexed for checking requests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from control_plane.p4runtime.status import invalid, not_found
from control_plane.p4runtime.stubs import p4i

# Rules, reloads and the host's watchdog write these. A stray entry would hide attacks.
_RESERVED_TABLES = frozenset(
    ["settings", "host_state"]
    + [f"{side}_groups_v{version}" for side in ("source", "destination") for version in (4, 6)]
)


class _Described(Protocol):
    @property
    def preamble(self) -> p4i.Preamble: ...


_Item = TypeVar("_Item", bound=_Described)


class Catalogue(Generic[_Item]):
    """The P4 objects of one kind."""

    def __init__(self, kind: str, items: Iterable[_Item]) -> None:
        self.kind = kind
        self.by_id = {item.preamble.id: item for item in items}
        self.by_name = {item.preamble.name: item for item in self.by_id.values()}
        self._by_alias = {item.preamble.alias: item for item in self.by_id.values()}

    def get(self, identifier: int) -> _Item:
        if item := self.by_id.get(identifier):
            return item
        if identifier == 0:
            raise invalid(f"the {self.kind} id is missing")
        raise not_found(f"no {self.kind} has the id {identifier}")

    def select(self, identifier: int) -> list[_Item]:
        """In a read, 0 stands for all."""
        return [self.get(identifier)] if identifier else list(self.by_id.values())

    def named(self, name: str) -> _Item:
        if item := self.by_name.get(name) or self._by_alias.get(name):
            return item
        raise not_found(f"no {self.kind} {name!r} (known: {', '.join(self.by_name) or 'none'})")


@dataclass(frozen=True, slots=True)
class Field:
    """A match field, or an action's parameter."""

    id: int
    name: str
    width: int
    kind: str = ""
    """As in FieldMatch: exact, lpm, ternary, range or optional."""


class Action:
    def __init__(self, info: p4i.Action) -> None:
        self.id = info.preamble.id
        self.name = info.preamble.name
        self.parameters = {
            each.id: Field(each.id, each.name, each.bitwidth) for each in info.params
        }


class Table:
    def __init__(self, info: p4i.Table, actions: Mapping[int, Action], p4info: p4i.P4Info) -> None:
        self.info = info
        self.preamble = info.preamble
        self.id = info.preamble.id
        self.name = info.preamble.name
        self.size = info.size
        self.fields = {each.id: _match_field(each) for each in info.match_fields}
        self.actions = {each.id: actions[each.id] for each in info.action_refs}
        self.actions_by_name = {action.name: action for action in self.actions.values()}
        self.scopes = {each.id: each.scope for each in info.action_refs}
        kinds = {field.kind for field in self.fields.values()}
        self.has_priorities = not kinds.isdisjoint(("ternary", "range", "optional"))
        self.has_counter = any(each.direct_table_id == self.id for each in p4info.direct_counters)
        self.has_meter = any(each.direct_table_id == self.id for each in p4info.direct_meters)
        self.is_reserved = self.name in _RESERVED_TABLES


def _match_field(info: p4i.MatchField) -> Field:
    kind = p4i.MatchField.MatchType.Name(info.match_type).lower()
    return Field(info.id, info.name, info.bitwidth, kind)


class Schema:
    def __init__(self, p4info: p4i.P4Info) -> None:
        self.p4info = p4info
        actions = {info.preamble.id: Action(info) for info in p4info.actions}
        self.tables = Catalogue("table", (Table(info, actions, p4info) for info in p4info.tables))
        self.counters = Catalogue("counter", p4info.counters)
        self.meters = Catalogue("meter", p4info.meters)
        self.registers = Catalogue("register", p4info.registers)
        self.digests = Catalogue("digest", p4info.digests)

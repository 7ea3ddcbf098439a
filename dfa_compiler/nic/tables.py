"""Builds the NIC's image and the entries of the P4 address tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dfa_compiler.flowbits import number_flowbits
from dfa_compiler.image import ByteOrder, Image
from dfa_compiler.inspection import Fact
from dfa_compiler.model import Addresses, FlowbitVerb, Rule, Scope
from dfa_compiler.nic.address_groups import GroupPrefix, assign_groups, group_prefixes
from dfa_compiler.nic.automaton import prefixes_of
from dfa_compiler.nic.group import Entry, Triggers, fingerprint, make_output
from dfa_compiler.nic.headers import TRANSPORTS, exact_ports, orientations, port_hull, telling_ports
from dfa_compiler.nic.layout import (
    FINGERPRINT_WORDS,
    LAYOUT,
    LITERAL_BYTES,
    MAY_CARRY,
    MOST_STATES,
    Check,
    Filter,
    Header,
    PortRange,
    Transport,
)
from dfa_compiler.nic.lookouts import add_lookouts
from dfa_compiler.nic.openings import add_openings
from dfa_compiler.nic.plan import Budget, Plan, plan_rule
from dfa_compiler.profile import NO_PROFILE, Profile
from dfa_compiler.protocols import Service, with_carriers

# Tried in order. Two folded bytes have fewer values than MOST_STATES, so the last always fits.
_BUDGETS = (
    Budget(LITERAL_BYTES, 2),
    Budget(6, 1),
    *(Budget(length, 0) for length in (6, 5, 4, 3, 2)),
)


@dataclass(frozen=True)
class NicTables:
    image: bytes
    source_groups: list[GroupPrefix]
    destination_groups: list[GroupPrefix]


def filtered_rules(rules: Sequence[Rule]) -> list[Rule]:
    """The others need no filter: the host follows all that they read."""
    return [rule for rule in rules if not rule.needs_transaction]


def literals_of(rules: Sequence[Rule], plans: Sequence[Plan], transport: Transport) -> set[bytes]:
    """All that is in one transport's automaton."""
    return {
        literal
        for rule, plan in zip(rules, plans, strict=True)
        if transport in TRANSPORTS[rule.protocol]
        for literal in (plan.trigger, *plan.other_literals)
        if isinstance(literal, bytes)
    }


def plan_rules(rules: Sequence[Rule], profile: Profile = NO_PROFILE) -> list[Plan]:
    """Gives the rules the longest literals that every automaton has room for."""
    for budget in _BUDGETS:
        plans = [plan_rule(rule, budget, profile) for rule in rules]
        if all(
            len(prefixes_of(literals_of(rules, plans, transport))) <= MOST_STATES
            for transport in Transport
        ):
            break
    return plans


class _FilterMaker:
    def __init__(
        self, image: Image, rules: Sequence[Rule], plans: Sequence[Plan], gates: dict[str, int]
    ) -> None:
        self._image = image
        self._gate = gates
        ends = [pair for rule in rules for pair in orientations(rule)]
        self.source_groups: dict[Addresses, int] = assign_groups(s.addresses for s, _ in ends)
        self.destination_groups: dict[Addresses, int] = assign_groups(d.addresses for _, d in ends)
        literals = sorted({literal for plan in plans for literal in plan.other_literals})
        self.bit_of = {text: n % (32 * FINGERPRINT_WORDS) for n, text in enumerate(literals)}
        self._entries: dict[tuple[Filter, Plan], Entry] = {}

    def entries(self, rule: Rule, plan: Plan) -> Iterator[Entry]:
        """Rules that the NIC cannot tell apart share a filter."""
        for ends, record in zip(orientations(rule), self._filters(rule, plan), strict=True):
            key = (replace(record, sid=0), plan)
            if key not in self._entries:
                ports = self._image.add_all(PortRange, telling_ports(*ends))
                self._entries[key] = Entry(self._image.append(record), record.header, plan, ports)
            yield self._entries[key]

    def _filters(self, rule: Rule, plan: Plan) -> Iterator[Filter]:
        needs = rule.needs
        if rule.payload and rule.scope is Scope.PACKET:
            needs |= Fact.HAS_PAYLOAD
        if len(rule.services) == 1:
            needs |= Fact(MAY_CARRY << min(rule.services))
        gates = {
            self._gate[flowbit.names[0]]
            for flowbit in rule.flowbits
            if flowbit.verb is FlowbitVerb.IS_SET and len(flowbit.names) == 1
        }
        for source, destination in orientations(rule):
            yield Filter(
                Header(
                    needs,
                    rule.views,
                    self.source_groups[source.addresses],
                    self.destination_groups[destination.addresses],
                    port_hull(source.ports),
                    port_hull(destination.ports),
                ),
                self._image.add_all(PortRange, exact_ports(source.ports)),
                self._image.add_all(PortRange, exact_ports(destination.ports)),
                plan.earliest,
                plan.latest,
                self._image.add_all(Check, plan.checks),
                plan.reach,
                sum(gates),
                sum(1 << service for service in rule.services or Service),
                fingerprint(self.bit_of[literal] for literal in plan.other_literals),
                rule.sid,
            )


def build_nic_tables(
    rules: Sequence[Rule], byte_order: ByteOrder = "<", profile: Profile = NO_PROFILE
) -> NicTables:
    image = Image(LAYOUT)
    services = with_carriers({service for rule in rules for service in rule.services})
    gates = number_flowbits(rules).gate
    all_rules, rules = rules, filtered_rules(rules)
    plans = plan_rules(rules, profile)
    maker = _FilterMaker(image, rules, plans, gates)
    entries: dict[Transport, dict[Entry, None]] = {transport: {} for transport in Transport}
    for rule, plan in zip(rules, plans, strict=True):
        for entry in maker.entries(rule, plan):
            for transport in TRANSPORTS[rule.protocol]:
                entries[transport][entry] = None

    image.add(make_output(image, []))
    groups = [Triggers(entries[transport], profile) for transport in Transport]
    probes = [triggers.add_probes(image) for triggers in groups]
    for transport, triggers, spans in zip(Transport, groups, probes, strict=True):
        openings = add_openings(image, services, transport)
        triggers.add_group(image, spans, openings, sum(1 << it for it in services), maker.bit_of)
    add_lookouts(image, all_rules, profile)
    return NicTables(
        image.to_bytes(byte_order),
        group_prefixes(maker.source_groups),
        group_prefixes(maker.destination_groups),
    )

"""Numbers the flowbits of a rule set, the same way for the NIC and the host."""

from collections.abc import Iterable
from dataclasses import dataclass

from dfa_compiler.inspection import GATE_BITS
from dfa_compiler.model import FlowbitVerb, Rule


@dataclass(frozen=True)
class FlowbitNumbers:
    index: dict[str, int]
    gate: dict[str, int]
    """The gate, as a mask, that a flowbit opens while it is set; 0 if no rule waits for it."""


def number_flowbits(rules: Iterable[Rule]) -> FlowbitNumbers:
    uses = [use for rule in rules for use in rule.flowbits]
    names = sorted({name for use in uses for name in use.names})
    awaited = sorted({name for use in uses if use.verb is FlowbitVerb.IS_SET for name in use.names})
    gates = {name: 1 << number % GATE_BITS for number, name in enumerate(awaited)}
    return FlowbitNumbers(
        index={name: number for number, name in enumerate(names)},
        gate={name: gates.get(name, 0) for name in names},
    )

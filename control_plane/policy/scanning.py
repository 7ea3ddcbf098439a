"""What is decided before the extern: the block list, `select`, and the members of rule sets."""

import ipaddress
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from control_plane.p4_entries import Lpm, Match, TableEntry, Ternary
from control_plane.policy.matches import ANY, address_matches, key, port_matches
from control_plane.policy.model import DEFAULT_RULE_SET, Network, Policy, RuleSet, Selection
from control_plane.policy.selectors import RuleIndex
from control_plane.policy.verdicts import Call

# Counting down from here, an item added at the end of a list leaves the others' entries alone.
FIRST_PRIORITY = 500_000

_SELECT_FIELDS = ("source", "source_port", "destination", "destination_port", "protocol")


def block_entries(blocked: Sequence[Network]) -> Iterator[TableEntry]:
    for network in dict.fromkeys(blocked):
        version = 4 if isinstance(network, ipaddress.IPv4Network) else 6
        prefix = Lpm(int(network.network_address), network.prefixlen)
        match: dict[str, Match] = {"address": prefix} if prefix.length else {}
        for side in "source", "destination":
            yield TableEntry(f"block_{side}_v{version}", match, "block", {})


def select_entries(policy: Policy, set_numbers: Mapping[str, int]) -> Iterator[TableEntry]:
    for position, selection in enumerate(policy.selections):
        call = _scan(policy, selection.scan, selection.rule_set, set_numbers)
        for fields in _both_directions(selection):
            match = key(dict(zip(_SELECT_FIELDS, fields, strict=True)))
            yield TableEntry("select", match, *call, FIRST_PRIORITY - position)
    if not policy.rule_sets.get(DEFAULT_RULE_SET, RuleSet()).has_rules:
        yield TableEntry("select", {}, *_scan(policy, "streams", DEFAULT_RULE_SET, set_numbers), 1)


def _scan(policy: Policy, scan: str, name: str, set_numbers: Mapping[str, int]) -> Call:
    if scan == "bypass":
        return "bypass", {}
    has_rules = policy.rule_sets.get(name, RuleSet()).has_rules
    return f"scan_{scan}_with", {"rule_set": set_numbers[name], "signatures": int(has_rules)}


def _both_directions(selection: Selection) -> Iterator[tuple[Ternary, ...]]:
    source, destination = (
        list(itertools.product(address_matches(side), port_matches(side)))
        for side in (selection.source, selection.destination)
    )
    protocols = [Ternary(number, 0xFF) for number in selection.protocols] or [ANY]
    seen = set()
    for one, other, protocol in itertools.product(source, destination, protocols):
        for fields in (*one, *other, protocol), (*other, *one, protocol):
            if fields not in seen:
                seen.add(fields)
                yield fields


def sets_without(
    policy: Policy, rules: RuleIndex, set_numbers: Mapping[str, int]
) -> dict[int, int]:
    """For each sid, a bit for each rule set that lacks it."""
    masks: dict[int, int] = defaultdict(int)
    for name, rule_set in policy.rule_sets.items():
        left_out: set[int] = set().union(*map(rules.select, rule_set.without))
        if rule_set.only:
            # A noalert rule sets the flowbits that the chosen rules may wait for.
            left_out |= rules.sids.difference(rules.silent, *map(rules.select, rule_set.only))
        for sid in left_out:
            masks[sid] |= 1 << set_numbers[name]
    return dict(masks)


def classifier_sets(policy: Policy) -> dict[str, list[str]]:
    """The classifiers of each rule set. One that no set lists belongs to the default."""
    sets = {name: list(dict.fromkeys(each.classifiers)) for name, each in policy.rule_sets.items()}
    listed = {name for names in sets.values() for name in names}
    unlisted = [name for name in policy.classifiers if name not in listed]
    sets[DEFAULT_RULE_SET] = sets.get(DEFAULT_RULE_SET, []) + unlisted
    return sets

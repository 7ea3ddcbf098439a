"""The host matcher's copy of two P4 tables. With it, an alert can say what became of its packet."""

from collections.abc import Iterable

from control_plane.p4_entries import Exact, TableEntry, Ternary
from dfa_compiler.host import policy
from p4src import constants

MIRRORED_TABLES = ("rule_classes", "policy")

_DENYING_ACTIONS = ("deny", "report", "redirect")


def host_policy(entries: Iterable[TableEntry]) -> bytes:
    rule_classes, rulings = [], []
    for entry in sorted(entries, key=lambda entry: -entry.priority):
        if entry.table == "rule_classes" and entry.parameters:
            sid = entry.match["match_id"]
            assert isinstance(sid, Exact)
            rule_classes.append(policy.RuleClasses(sid.value, **entry.parameters))
        elif entry.table == "policy":
            rulings += _rulings(entry)
    return policy.encode_host_policy(rule_classes, rulings)


def _rulings(entry: TableEntry) -> list[policy.Ruling]:
    def field(*names: str) -> policy.Ternary:
        for name in names:
            if isinstance(match := entry.match.get(name), Ternary):
                return policy.Ternary(match.value, match.mask)
        return policy.Ternary()

    def ruling(denies: bool, classes: policy.Ternary) -> policy.Ruling:
        # The host knows only a packet's destination, which for a request is the server.
        address, ports = field("destination", "server"), field("destination_port", "server_port")
        return policy.Ruling(denies, classes, field("match_id"), address, ports)

    classes = field("classes")
    if entry.action != "follow_rule":
        return [ruling(entry.action in _DENYING_ACTIONS, classes)]
    drop = constants.CLASS_DROP
    if classes.mask & drop:
        return [ruling(bool(classes.value & drop), classes)]
    dropping = policy.Ternary(classes.value | drop, classes.mask | drop)
    return [ruling(True, dropping), ruling(False, classes)]

"""The entries of the `policy` table.

Each rule takes the first statement that selects it. Of a flow's matches the most severe then
wins, so a rule that is permitted cannot be used to hide one that is denied.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from control_plane.p4_entries import TableEntry, Ternary
from control_plane.policy.matches import ANY, address_matches, covers, key, port_matches
from control_plane.policy.model import Action, Endpoints, Statement, Treatment
from p4src import constants

Choices = tuple[tuple[Endpoints, Treatment], ...]
"""What a match leads to, by its flow's server. The first that fits holds; the last fits any."""

Call = tuple[str, Mapping[str, int]]
"""A P4 action and its parameters."""

EVERYWHERE = Endpoints()
PERMITTED: Choices = ((EVERYWHERE, Treatment(Action.PERMIT)),)
DENIED: Choices = ((EVERYWHERE, Treatment(Action.DENY)),)

SEVERITY = (Action.PERMIT, Action.RATE_LIMIT, Action.REDIRECT, Action.DENY, Action.REPORT)

_PORT_LENGTHS = 17
_CLASS_BITS = 32


def choices_of(statements: Iterable[Statement], own: Choices) -> Choices:
    """For a rule that these statements select, and that would otherwise have `own`."""
    choices = []
    for statement in statements:
        choices.append((statement.server, statement.treatment))
        if statement.server == EVERYWHERE:
            break
    else:
        choices += own
    while len(choices) > 1 and choices[-2][1] == choices[-1][1]:
        del choices[-2]
    return tuple(choices)


def always_denies(choices: Choices) -> bool:
    return all(treatment.action in (Action.DENY, Action.REPORT) for _, treatment in choices)


def policy_entries(
    classes: Mapping[int, Choices], call: Callable[[Treatment], Call]
) -> Iterator[TableEntry]:
    """A server's longest address prefix wins, and within it the longest prefix of the port."""
    if not classes:
        return
    classes = {constants.CLASS_DROP: DENIED, **classes}
    for address, port, treatments in _regions(list(classes.values())):
        precision = address.mask.bit_count() * _PORT_LENGTHS + port.mask.bit_count()
        for bit, treatment in zip(classes, treatments, strict=True):
            if treatment.action == Action.PERMIT and precision == 0:
                continue
            rank = precision * len(SEVERITY) + SEVERITY.index(treatment.action)
            match = key({"classes": Ternary(bit, bit), "server": address, "server_port": port})
            priority = rank * _CLASS_BITS + bit.bit_length()
            yield TableEntry("policy", match, *call(treatment), priority)


def _regions(classes: Sequence[Choices]) -> Iterator[tuple[Ternary, Ternary, list[Treatment]]]:
    """Each class's treatment, for the addresses and ports where any differs from a wider one's."""
    servers = {server for choices in classes for server, _ in choices}
    addresses = {server: address_matches(server) for server in servers}
    ports = {server: port_matches(server) for server in servers}
    port_parents = _parents(ports.values())
    by_port = {port: _covering(ports, port) for port in port_parents}

    rows: dict[Ternary, dict[Ternary, list[Treatment]]] = {}
    for address, wider_address in _parents(addresses.values()).items():
        by_address = _covering(addresses, address)
        row = rows[address] = {
            port: [_first(choices, by_address & by_port[port]) for choices in classes]
            for port in port_parents
        }
        if wider_address is None or row != rows[wider_address]:
            for port, wider_port in port_parents.items():
                if wider_port is None or row[port] != row[wider_port]:
                    yield address, port, row[port]


def _first(choices: Choices, fitting: set[Endpoints]) -> Treatment:
    return next(treatment for server, treatment in choices if server in fitting)


def _covering(matches: Mapping[Endpoints, list[Ternary]], narrow: Ternary) -> set[Endpoints]:
    return {server for server, own in matches.items() if any(covers(each, narrow) for each in own)}


def _parents(lists: Iterable[list[Ternary]]) -> dict[Ternary, Ternary | None]:
    """Each prefix with the longest other that covers it, which comes before it."""
    parents: dict[Ternary, Ternary | None] = {}
    enclosing: list[Ternary] = []
    for prefix in sorted({ANY}.union(*lists), key=lambda each: (each.value, each.mask)):
        while enclosing and not covers(enclosing[-1], prefix):
            enclosing.pop()
        parents[prefix] = enclosing[-1] if enclosing else None
        enclosing.append(prefix)
    return parents

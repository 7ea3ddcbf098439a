"""Turns rules into trials: flows with addresses of their own, each aimed at one rule."""

import enum
import ipaddress
import itertools
import random
from dataclasses import dataclass, replace

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Field, Protocol, Rule, Scope, ThresholdKind
from dfa_compiler.protocols import Service
from tests.parity import trials
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.dialogues import dns
from tests.support.dialogues.script import script_for
from tests.support.endpoints import connection_for
from tests.support.frames import packed_address
from tests.support.reference.headers import in_ranges
from tests.support.witness_flows import flowbit_setters, header_fields_for
from tests.support.witness_plan import NoWitnessError

_MOST_REPEATS = 1000
_SEGMENT_BYTES = 1460
_HOME, _ELSEWHERE = (int(ipaddress.IPv4Address(text)) for text in ("10.0.0.0", "100.64.0.0"))


class Kind(enum.Enum):
    WITNESS = "witnesses"
    NEAR_MISS = "near misses"
    PERCENT = "percent-encoded"
    CHUNKED = "chunked"
    GZIP = "compressed"
    CUT = "cut and reordered"


@dataclass(frozen=True)
class Trial:
    rule: Rule
    kind: Kind
    connection: Connection
    messages: list
    protocol: Protocol

    def __str__(self):
        client, server = self.connection.addresses
        return f"{self.kind.name.lower()} of sid {self.rule.sid}, {client} to {server}"

    @property
    def hosts(self):
        return frozenset(map(packed_address, self.connection.addresses))

    def packets(self):
        """The flow, from one client port after another until a threshold is reached."""
        client, server = self.connection.ports
        client_end = (
            self.rule.destination if Fact.TO_CLIENT in self.rule.needs else self.rule.source
        )
        for repeat in range(_repeats(self.rule)):
            port = client + repeat if in_ranges(client_end.ports, client + repeat) else client
            yield from self._flow(replace(self.connection, ports=(port, server)))

    def _flow(self, connection):
        if self.protocol is Protocol.ICMP:
            return trials.icmp(self.messages[-1][1])(connection)
        if self.protocol is Protocol.UDP:
            return trials.udp(*self.messages)(connection)
        packets = trials.tcp(*self.messages)(connection)
        if self.kind is not Kind.CUT:
            return packets
        rng = random.Random(self.rule.sid)
        return [piece for packet in packets for piece in _cut(packet, rng)]


class TrialMaker:
    """A rule's trials depend on its sid and the seed alone, but for their addresses."""

    def __init__(self, seed):
        self._seed = seed
        self._numbers = itertools.count(1)

    def trials(self, rules, all_rules):
        setters = flowbit_setters(all_rules)
        for rule in rules:
            rng = random.Random(f"{self._seed} {rule.sid}")
            try:
                yield from list(self._trials(script_for(rule, setters, rng), rng))
            except NoWitnessError:
                continue

    def _trials(self, script, rng):
        rule, messages = script.rules[-1], script.messages()
        protocol = _transport(rule, script.service)
        connection = _connection(script, rng)

        def trial(kind, messages, protocol=protocol, connection=connection):
            if protocol is Protocol.UDP and script.service is None and _needs_a_flow(rule):
                messages = [(CLIENT, b"?"), (SERVER, b"!"), *messages]
            if protocol is Protocol.TCP and script.service is Service.DNS:
                messages = dns.over_tcp(messages)
            if protocol is Protocol.TCP and not any(each.payload for each in script.rules):
                messages = _in_segments(messages)
            return Trial(rule, kind, self._with_own_hosts(connection), messages, protocol)

        yield trial(Kind.WITNESS, messages)
        if near := script.near_miss(rng):
            yield trial(Kind.NEAR_MISS, near.messages())
        else:
            strangers = replace(connection, addresses=("198.18.0.1", "198.18.0.2"))
            yield trial(Kind.NEAR_MISS, messages, connection=strangers)
        for encoding in script.encodings():
            yield trial(Kind(encoding.value), script.messages(encoding))
        if _survives_cutting(script, protocol):
            yield trial(Kind.CUT, messages, Protocol.TCP)

    def _with_own_hosts(self, connection):
        """An address that a rule spells out stays as it is."""
        addresses = []
        for address in connection.addresses:
            number = next(self._numbers)
            if address.startswith("2001:db8:"):
                address = f"2001:db8::{number >> 16:x}:{number & 0xFFFF:x}"
            elif address.startswith(("10.", "198.18.", "198.19.")):
                first = _HOME if address.startswith("10.") else _ELSEWHERE
                address = str(ipaddress.IPv4Address(first + number))
            addresses.append(address)
        return replace(connection, addresses=tuple(addresses))


def _transport(rule, service):
    if rule.protocol is not Protocol.IP:
        return rule.protocol
    return Protocol.UDP if service is Service.DNS else Protocol.TCP


def _needs_a_flow(rule):
    return bool(rule.needs & (Fact.ESTABLISHED | Fact.TO_CLIENT))


def _in_segments(messages):
    return [
        (sender, data[at : at + _SEGMENT_BYTES])
        for sender, data in messages
        for at in range(0, len(data), _SEGMENT_BYTES)
    ]


def _repeats(rule):
    if rule.threshold is None or rule.threshold.kind is ThresholdKind.LIMIT:
        return 1
    beyond = rule.threshold.kind is ThresholdKind.DETECTION_FILTER
    return min(rule.threshold.count + beyond, _MOST_REPEATS)


def _connection(script, rng):
    """One that all the script's rules select, if any of them gives such a one."""
    pairs = list(zip(script.rules, script.plans, strict=True))
    headers = header_fields_for(script.rules[-1])
    candidates = []
    for rule, plan in reversed(pairs):
        direction = Fact.TO_SERVER if plan.sender is CLIENT else Fact.TO_CLIENT
        directed = replace(rule, needs=rule.needs | direction)
        connection, _ = connection_for(directed, rng, headers=headers)
        if script.usual_port:
            candidates.append(replace(connection, ports=(connection.ports[0], script.usual_port)))
        candidates.append(connection)
    for wanted in (pairs, pairs[-1:]):
        for each in candidates:
            if all(_selects(rule, each, plan.sender) for rule, plan in wanted):
                return each
    return candidates[0]


def _selects(rule, connection, sender):
    for end, side in ((rule.source, sender), (rule.destination, sender.peer)):
        address = packed_address(connection.addresses[side])
        ranges = end.addresses.v4 if len(address) == 4 else end.addresses.v6
        if not in_ranges(ranges, int.from_bytes(address)):
            return False
        if not in_ranges(end.ports, connection.ports[side]):
            return False
    return True


def _survives_cutting(script, protocol):
    """Whether no rule of the script looks at single packets."""
    sizes = Field.CLIENT_SIZE, Field.SERVER_SIZE, Field.EITHER_SIZE
    rule = script.rules[-1]
    is_dns_query = script.service is Service.DNS and not rule.payload
    if protocol is not Protocol.TCP and not (is_dns_query and rule.protocol is Protocol.IP):
        return False
    return all(
        (each.scope is not Scope.PACKET if each.payload else each.needs_transaction)
        and all(test.field in sizes for test in each.fields)
        for each in script.rules
    )


def _cut(packet, rng):
    """Pieces of 1 to 8 bytes, or of up to an eighth of a long payload, in any order."""
    if not packet.payload:
        return [packet]
    pieces, at, largest = [], 0, max(8, len(packet.payload) // 8)
    while at < len(packet.payload):
        data = packet.payload[at : at + rng.randint(1, largest)]
        pieces.append(replace(packet, payload=data, sequence=packet.sequence + at))
        at += len(data)
    rng.shuffle(pieces)
    return pieces

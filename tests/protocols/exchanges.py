"""Plays a table of exchanges through Weir and Suricata, all in one capture."""

import random
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import run_suricata, run_weir
from tests.support.frames import ACK, FIN, UDP
from tests.support.pcap import write_packets

WHOLE, CUT = 1, 2
_MOST_PIECES = 150
_SEGMENT = 1400
_SIDS_PER_CASE = 100
_MUTANTS_PER_CASE = 12
_LONGEST_MUTANT = 3000


def content(value):
    value = value.encode() if isinstance(value, str) else value
    return f'content:"|{value.hex(" ")}|";'


def exactly(buffer, value):
    """Options that match only if the buffer is the value."""
    value = value.encode() if isinstance(value, str) else value
    return f"{buffer}; {content(value)} startswith; endswith;"


def counted(size, *parts):
    return len(b"".join(parts)).to_bytes(size) + b"".join(parts)


def client(*parts):
    return CLIENT, b"".join(parts)


def server(*parts):
    return SERVER, b"".join(parts)


@dataclass(frozen=True)
class Case:
    name: str
    messages: list
    fires: list = field(default_factory=list)
    """The options of rules that must alert, each after an optional "protocol: "."""
    silent: list = field(default_factory=list)
    ports: tuple | None = None
    is_udp: bool = False
    like_suricata: bool = True

    def __str__(self):
        return self.name


@dataclass
class Table:
    protocol: str
    port: int
    cases: list
    folder: Path

    def fired(self, alerts, case, form):
        """The options of the case's rules that alerted on that form of it."""
        options = case.fires + case.silent
        return {options[each.sid % _SIDS_PER_CASE] for each in self.alerts_of(alerts, case, form)}

    def alerts_of(self, alerts, case, form):
        return [alert for alert in alerts if alert.flow == self._connection(case, form).flow]

    def event(self, name, options):
        """Weir's EVE record for a rule of the named case."""
        case = next(case for case in self.cases if case.name == name)
        alerts = self.alerts_of(self.weir, case, WHOLE)
        index = case.fires.index(options)
        return next(each.record for each in alerts if each.sid % _SIDS_PER_CASE == index)

    @cached_property
    def weir(self):
        """The intact flows come after damaged ones, which must neither crash nor disturb it."""
        chance = random.Random(1)
        packets = []
        for case in self.cases:
            for form in range(CUT + 1, CUT + 1 + _MUTANTS_PER_CASE):
                messages = [(who, _mutated(data, chance)) for who, data in case.messages]
                packets += self._packets(case, form, messages, chance)
        for case in self.cases:
            for form in (WHOLE, CUT):
                packets += self._packets(case, form, case.messages, chance)
        capture = write_packets(self.folder / "weir.pcap", packets)
        return run_weir(self._rules, capture, self.folder / "weir")

    def suricata(self, shared):
        packets = [
            p for case in self.cases for p in self._packets(case, WHOLE, case.messages, None)
        ]
        capture = write_packets(self.folder / "suricata.pcap", packets)
        return run_suricata(shared, self._rules, capture, self.folder / "suricata")

    @cached_property
    def _rules(self):
        lines = []
        for number, case in enumerate(self.cases, 1):
            for index, rule in enumerate(case.fires + case.silent):
                protocol, _, options = rule.rpartition(": ")
                header = f"alert {protocol or self.protocol} 10.0.{number}.1 any <> any any"
                lines.append(f"{header} ({options} sid:{number * _SIDS_PER_CASE + index};)\n")
        path = self.folder / "test.rules"
        path.write_text("".join(lines))
        return path

    def _connection(self, case, form):
        return Connection(
            addresses=(f"10.0.{self.cases.index(case) + 1}.1", f"192.0.2.{form}"),
            ports=case.ports or (40000, self.port),
            headers={"protocol": UDP} if case.is_udp else {},
        )

    def _packets(self, case, form, messages, chance):
        connection = self._connection(case, form)
        if case.is_udp:
            return [connection.packet(sender, payload=data) for sender, data in messages]
        packets, sent = connection.handshake(), [0, 0]
        for sender, data in messages:
            for start, end in _pieces(len(data), form, chance):
                offset = sent[sender] + start
                packets.append(
                    connection.packet(sender, offset, data[start:end], sent[sender.peer])
                )
                if end - start == _SEGMENT and form == WHOLE:
                    taken = sent[sender] + end
                    packets.append(connection.packet(sender.peer, sent[sender.peer], b"", taken))
            sent[sender] += len(data)
            packets.append(connection.packet(sender.peer, sent[sender.peer], b"", sent[sender]))
        return [
            *packets,
            connection.packet(CLIENT, sent[CLIENT], b"", sent[SERVER], flags=FIN | ACK),
            connection.packet(SERVER, sent[SERVER], b"", sent[CLIENT] + 1, flags=FIN | ACK),
            connection.packet(CLIENT, sent[CLIENT] + 1, b"", sent[SERVER] + 1),
        ]


def _pieces(length, form, chance):
    if form != CUT:
        return [(start, min(start + _SEGMENT, length)) for start in range(0, length, _SEGMENT)]
    pieces, start = [], 0
    while start < length:
        end = min(length, start + chance.randint(1, 3) + length // _MOST_PIECES)
        is_early = len(pieces) % 3 == 2
        pieces.insert(len(pieces) - is_early, (start, end))
        start = end
    return pieces


def _mutated(data, chance):
    data = bytearray(data[:_LONGEST_MUTANT])
    for _ in range(chance.randint(0, 3)):
        at = chance.randrange(len(data))
        byte = chance.choice([0, 1, 0x7F, 0x80, 0xC0, 0xFF, *b'\n\r"=-;', data[at] ^ 1])
        data[at : at + chance.choice([0, 1, 1, 1, 9])] = [byte]
    return bytes(data)

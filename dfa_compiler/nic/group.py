"""Lays out what triggers the filters of one transport protocol: an automaton and probes."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dfa_compiler.image import Half, Image, Index, Span
from dfa_compiler.model import CompileError
from dfa_compiler.nic.automaton import add_automaton, build_automaton
from dfa_compiler.nic.checks import holds
from dfa_compiler.nic.headers import loosest_header
from dfa_compiler.nic.layout import (
    ANYWHERE,
    FINGERPRINT_WORDS,
    Candidate,
    Check,
    Filter,
    Fingerprint,
    Group,
    Header,
    Opening,
    Output,
    PortRange,
    Probe,
    Relevance,
    Source,
)
from dfa_compiler.nic.plan import Plan, ProbedByte
from dfa_compiler.profile import Profile

_PROBED_SOURCES = (Source.TCP_FLAGS, Source.TRANSPORT_HEADER, Source.PROTOCOL)


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A filter that is in the image."""

    index: Index[Filter]
    header: Header
    plan: Plan
    ports: Span[PortRange]
    """Of one of its ends."""


ByByte = dict[int, list[Entry]]


def fingerprint(bits: Iterable[int]) -> Fingerprint:
    mask = sum({1 << bit for bit in bits})
    return Fingerprint(*(mask >> 32 * word & 0xFFFFFFFF for word in range(FINGERPRINT_WORDS)))


def make_output(image: Image, entries: Sequence[Entry], bits: Iterable[int] = ()) -> Output:
    return Output(
        loosest_header([entry.header for entry in entries]),
        image.add_all(Candidate, [Candidate(entry.index) for entry in entries]),
        fingerprint(bits),
    )


def _can_be_probed(check: Check) -> bool:
    """A probe sees only the lowest byte of a size, so the check must allow no larger one."""
    if check.source is Source.PAYLOAD_SIZE:
        return check.low + check.extent <= 0xFF and check.mask & 0xFFFF == 0xFFFF
    return check.source in _PROBED_SOURCES and check.width == 1


def _relevance(
    image: Image, triggered: Sequence[Entry], others: Sequence[Entry]
) -> Span[Relevance]:
    uses = [(entry.header.needs, entry.plan.latest, entry.ports) for entry in triggered]
    uses += [(entry.header.needs, ANYWHERE, entry.ports) for entry in others]
    return image.add_all(Relevance, [Relevance(*use) for use in dict.fromkeys(uses)])


class Triggers:
    def __init__(self, entries: Iterable[Entry], profile: Profile) -> None:
        self._profile = profile
        self._by_literal: dict[bytes, list[Entry]] = defaultdict(list)
        self._by_other_literal: dict[bytes, list[Entry]] = defaultdict(list)
        self._by_payload: dict[tuple[Source, int], ByByte] = defaultdict(lambda: defaultdict(list))
        self._by_header: dict[tuple[Source, int], ByByte] = defaultdict(lambda: defaultdict(list))
        for entry in entries:
            self._add(entry)

    def _add(self, entry: Entry) -> None:
        for literal in entry.plan.other_literals:
            self._by_other_literal[literal].append(entry)
        match entry.plan.trigger:
            case bytes(literal):
                self._by_literal[literal].append(entry)
            case ProbedByte(offsets, values):
                for offset in offsets:
                    for value in values:
                        self._by_payload[Source.START, offset][value].append(entry)
            case None:
                self._add_by_header(entry)

    def _add_by_header(self, entry: Entry) -> None:
        check = next(filter(_can_be_probed, entry.plan.checks), None)
        probe = self._by_header[(check.source, check.offset) if check else (Source.PROTOCOL, 0)]
        for value in range(256):
            if not check or holds(check, value):
                probe[value].append(entry)

    def add_probes(self, image: Image) -> tuple[Span[Probe], Span[Probe]]:
        """Header and payload probes. They index outputs in 16 bits, so they go in first."""
        return _add_probes(image, self._by_header), _add_probes(image, self._by_payload)

    def add_group(
        self,
        image: Image,
        probes: tuple[Span[Probe], Span[Probe]],
        openings: Span[Opening],
        services: int,
        bit_of: dict[bytes, int],
    ) -> None:
        triggered, others = self._by_literal, self._by_other_literal
        relevance = {
            text: _relevance(image, triggered.get(text, ()), others.get(text, ()))
            for text in sorted(triggered.keys() | others.keys())
        }
        automaton = build_automaton(relevance, self._profile)
        outputs = [
            make_output(
                image,
                [entry for literal in literals for entry in triggered.get(literal, ())],
                [bit_of[literal] for literal in literals if literal in others],
            )
            for literals in automaton.matches
        ]
        image.append(
            Group(
                add_automaton(image, automaton, relevance),
                automaton.first_accepting,
                image.add_all(Output, outputs),
                *probes,
                openings,
                services,
            )
        )


def _add_probes(image: Image, probes: dict[tuple[Source, int], ByByte]) -> Span[Probe]:
    records = []
    for (source, offset), by_byte in sorted(probes.items()):
        outputs = [0] * 256
        for value, entries in by_byte.items():
            outputs[value] = image.add(make_output(image, entries))
        if max(outputs) > 0xFFFF:
            raise CompileError("too many rules rest on a short anchored content for the NIC")
        records.append(
            Probe(source, offset, image.add_array(Half, memoryview(array("H", outputs))))
        )
    return image.add_all(Probe, records)

"""Files each protocol rule under its rarest literal, in the buffer where that must be."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dfa_compiler.host import layout
from dfa_compiler.host.boilerplate import is_boilerplate
from dfa_compiler.host.finders import Finders, service_bits
from dfa_compiler.host.literals import Literal, required_literals
from dfa_compiler.host.sources import add_source
from dfa_compiler.host.stages import BODIES, rule_stage, source_stage
from dfa_compiler.image import Image
from dfa_compiler.inspection import Fact
from dfa_compiler.model import BufferTests, Rule
from dfa_compiler.protocols import TRAITS, Buffer, Service, Stage, with_carriers

_DIRECTIONS = (Fact.TO_SERVER, Fact.TO_CLIENT)
_BODY_BY_DIRECTION = (Buffer.HTTP_REQUEST_BODY, Buffer.HTTP_RESPONSE_BODY)

_FEW_VALUES = frozenset(
    {
        Buffer.HTTP_METHOD,
        Buffer.HTTP_PROTOCOL,
        Buffer.HTTP_STAT_CODE,
        Buffer.HTTP_STAT_MSG,
        Buffer.HTTP_HEADER_NAMES,
        Buffer.HTTP_ACCEPT,
        Buffer.HTTP_ACCEPT_ENC,
        Buffer.HTTP_ACCEPT_LANG,
        Buffer.HTTP_CONNECTION,
        Buffer.HTTP_CONTENT_TYPE,
        Buffer.TLS_VERSION,
        Buffer.DNS_OPCODE,
        Buffer.SSH_PROTO,
    }
)
"""Most traffic has the same few values in these, however long they are."""

_EARLY_BYTES = 64
_MOST_BITS = 64
_MOST_BITS_OF_FEW_VALUES = 16
_BITS_FOR_TWICE_THE_RULES = 4
_MOST_CROWDING = 12
"""A literal that many rules name is likely to be common in traffic too."""

_TRUSTED_BITS = 17
"""A `fast_pattern` this rare is taken: its author knows which strings are common in traffic."""


class _Choice(NamedTuple):
    tests: BufferTests
    literal: Literal
    is_fast_pattern: bool


def add_agendas(image: Image, finders: Finders, rules: Sequence[Rule]) -> None:
    choices = {n: _choices(rule) for n, rule in enumerate(rules) if rule.needs_transaction}
    uses = Counter((it.tests.buffer, it.literal.text) for some in choices.values() for it in some)

    def merit(choice: _Choice) -> tuple[bool, bool, float]:
        buffer, literal = choice.tests.buffer, choice.literal
        has_few_values = buffer in _FEW_VALUES
        is_all = literal.most_size == len(literal.text)
        is_unusual = (is_all and not has_few_values) or not is_boilerplate(literal.text)
        rarity = literal.rarity
        crowding = _BITS_FOR_TWICE_THE_RULES * math.log2(uses[buffer, literal.text])
        bits = min(rarity, _MOST_BITS_OF_FEW_VALUES if has_few_values else _MOST_BITS)
        is_trusted = choice.is_fast_pattern and rarity >= _TRUSTED_BITS
        return is_unusual, is_trusted, bits - min(crowding, _MOST_CROWDING)

    watched: dict[tuple[BufferTests, int], dict[Literal, list[int]]] = defaultdict(dict)
    plain: dict[tuple[Service, int, Stage], list[int]] = defaultdict(list)
    for number, some in choices.items():
        rule = rules[number]
        best = some[0] if len(some) == 1 else max(some, key=merit, default=None)
        for direction in _directions(rule):
            if best:
                source = BufferTests(best.tests.buffer, best.tests.transforms)
                watched[source, direction].setdefault(best.literal, []).append(number)
            else:
                for service in _services(rule):
                    plain[service, direction, rule_stage(rule)].append(number)

    # A response's body is its file, so one scan serves both.
    if (files := watched.get((BufferTests(Buffer.FILE_DATA), 1))) is not None:
        bodies = watched.pop((BufferTests(Buffer.HTTP_RESPONSE_BODY), 1), {})
        for literal, numbers in bodies.items():
            files.setdefault(literal, []).extend(numbers)

    watches: dict[tuple[Service, int, Stage], list[layout.Watch]] = defaultdict(list)
    for (source, direction), by_literal in sorted(watched.items(), key=lambda it: -len(it[1])):
        watch = layout.Watch(
            add_source(image, source.buffer, source.transforms), finders.scanner(by_literal)
        )
        for service in TRAITS[source.buffer].services:
            watches[service, direction, source_stage(source)].append(watch)
    for key in itertools.product(Service, range(len(_DIRECTIONS)), Stage):
        watch_span = image.add_all(layout.Watch, watches[key])
        image.append(layout.Agenda(watch_span, finders.refs(plain[key])))
    image.append(_demand(image, rules))


def _choices(rule: Rule) -> list[_Choice]:
    choices = []
    for tests in rule.buffers:
        if TRAITS[tests.buffer].services and tests.buffer is not Buffer.TLS_STATE:
            is_whole = tests.buffer not in BODIES
            literals = required_literals(tests.tests, has_size=is_whole, has_end=is_whole)
            choices += [_Choice(tests, *it) for it in literals]
    if rule.payload:
        # Its raw tests wait for the literal, by when their bytes may have left the window.
        return list(filter(_comes_early, choices)) or choices
    return choices


def _comes_early(choice: _Choice) -> bool:
    return choice.tests.buffer not in BODIES or choice.literal.last_start < _EARLY_BYTES


def _directions(rule: Rule) -> list[int]:
    named = [direction for direction, fact in enumerate(_DIRECTIONS) if fact in rule.needs]
    return named or [0, 1]


def _services(rule: Rule) -> frozenset[Service]:
    return rule.services or frozenset(
        service for tests in rule.buffers for service in TRAITS[tests.buffer].services
    )


def _demand(image: Image, rules: Sequence[Rule]) -> layout.Demand:
    services: set[Service] = set()
    buffers = bytearray(len(Buffer))
    for rule in rules:
        services |= _services(rule)
        if not rule.needs_transaction:
            continue
        for direction in _directions(rule):
            for tests in rule.buffers:
                buffers[tests.buffer] |= 1 << direction
            # Its raw tests may hold only in the body, which must then not be skipped.
            if rule.payload and Service.HTTP in rule.services:
                buffers[_BODY_BY_DIRECTION[direction]] |= 1 << direction
    return layout.Demand(service_bits(with_carriers(services)), image.add_bytes(bytes(buffers)))

"""Files each protocol rule under its rarest literal, in the buffer where that must be."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from dfa_compiler.clues import clues_of, may_match_during_body, settled_buffers
from dfa_compiler.host import layout
from dfa_compiler.host.boilerplate import FEW_VALUES, is_boilerplate
from dfa_compiler.host.finders import Finders, service_bits
from dfa_compiler.host.literals import Literal, required_literals
from dfa_compiler.host.sources import add_source
from dfa_compiler.host.stages import BODIES, rule_stage, source_stage
from dfa_compiler.image import Image, Index
from dfa_compiler.inspection import Fact
from dfa_compiler.model import BufferTests, Content, Rule, Transform, buffer_of
from dfa_compiler.protocols import TRAITS, Buffer, Service, Stage, with_carriers
from dfa_compiler.record import record

_DIRECTIONS = (Fact.TO_SERVER, Fact.TO_CLIENT)
_BODY_BY_DIRECTION = (Buffer.HTTP_REQUEST_BODY, Buffer.HTTP_RESPONSE_BODY)
_WATCHABLE = frozenset(it for it in Buffer if TRAITS[it].services and it is not Buffer.TLS_STATE)

_EARLY_BYTES = 64
_MOST_BITS = 64
_MOST_BITS_OF_FEW = 16
_BITS_FOR_TWICE_THE_RULES = 4
_MOST_CROWDING = 12
"""A literal that many rules name is likely to be common in traffic too."""

_TRUSTED_BITS = 17
"""A `fast_pattern` this rare is taken: its author knows which strings are common in traffic."""


@record
class _Choice:
    tests: BufferTests
    literal: Literal
    is_fast_pattern: bool


_Watched = tuple[Buffer, tuple[Transform, ...], int]
"""A source, and a direction."""

_Wish = tuple[frozenset[Service], Fact, tuple[Buffer, ...], bool]
"""A rule's services and facts, the parsed buffers that it reads, and whether it reads raw HTTP."""


def add_agendas(image: Image, finders: Finders, rules: Sequence[Rule]) -> None:
    # One pass for all, since each pass fetches every rule from memory again.
    choices: dict[int, list[_Choice]] = {}
    wishes: set[_Wish] = set()
    for number, rule in enumerate(rules):
        wishes.add(_wish(rule))
        if rule.needs_transaction:
            choices[number] = _choices(rule)
            if may_match_during_body(rule) and not clues_of(rule):
                image.append(layout.Unscanned(Index(number), settled_buffers(rule)))
    uses = Counter((it.tests.buffer, it.literal.text) for some in choices.values() for it in some)

    def merit(choice: _Choice) -> tuple[bool, bool, float]:
        buffer, literal = choice.tests.buffer, choice.literal
        crowding = _BITS_FOR_TWICE_THE_RULES * math.log2(uses[buffer, literal.text])
        bits = min(literal.rarity, _MOST_BITS_OF_FEW if buffer in FEW_VALUES else _MOST_BITS)
        return _is_unusual(choice), _is_trusted(choice), bits - min(crowding, _MOST_CROWDING)

    watched: dict[_Watched, dict[Literal, list[int]]] = defaultdict(dict)
    plain: dict[tuple[Service, int, Stage], list[int]] = defaultdict(list)
    for number, some in choices.items():
        rule = rules[number]
        best = some[0] if len(some) == 1 else max(some, key=merit, default=None)
        for direction in _directions(rule.needs):
            if best:
                by_literal = watched[best.tests.buffer, best.tests.transforms, direction]
                by_literal.setdefault(best.literal, []).append(number)
            else:
                for service in _services(rule):
                    plain[service, direction, _first_stage(rule)].append(number)

    # A response's body is its file, so one scan serves both.
    if (files := watched.get((Buffer.FILE_DATA, (), 1))) is not None:
        for literal, numbers in watched.pop((Buffer.HTTP_RESPONSE_BODY, (), 1), {}).items():
            files.setdefault(literal, []).extend(numbers)

    watches: dict[tuple[Service, int, Stage], list[layout.Watch]] = defaultdict(list)
    for (buffer, transforms, direction), by_literal in watched.items():
        watch = layout.Watch(add_source(image, buffer, transforms), finders.scanner(by_literal))
        for service in TRAITS[buffer].services:
            watches[service, direction, source_stage(BufferTests(buffer, transforms))].append(watch)
    for key in itertools.product(Service, range(len(_DIRECTIONS)), Stage):
        watch_span = image.add_all(layout.Watch, watches[key])
        image.append(layout.Agenda(watch_span, finders.refs(plain[key])))
    image.append(_demand(image, wishes))


def _is_unusual(choice: _Choice) -> bool:
    literal = choice.literal
    is_all = literal.most_size == len(literal.text) and choice.tests.buffer not in FEW_VALUES
    return is_all or not is_boilerplate(literal.text)


def _is_trusted(choice: _Choice) -> bool:
    return choice.is_fast_pattern and choice.literal.rarity >= _TRUSTED_BITS


def _choices(rule: Rule) -> list[_Choice]:
    """Those that could be the best."""
    if rule.payload:
        # Its raw tests wait for the literal, by when their bytes may have left the window.
        return list(filter(_comes_early, _literals_of(rule.buffers)))
    for tests in rule.buffers:
        for test in tests.tests:
            if type(test) is Content and test.fast_pattern:
                fast = _literals_of((tests,), only_fast=True)
                if fast and _is_trusted(fast[0]) and _is_unusual(fast[0]):
                    return fast[:1]
    return _literals_of(rule.buffers)


def _literals_of(buffers: Sequence[BufferTests], *, only_fast: bool = False) -> list[_Choice]:
    choices = []
    for tests in buffers:
        if tests.buffer in _WATCHABLE:
            is_whole = tests.buffer not in BODIES
            for literal, is_fast_pattern in required_literals(
                tests.tests, has_size=is_whole, has_end=is_whole, only_fast=only_fast
            ):
                choices.append(_Choice(tests, literal, is_fast_pattern))
    return choices


def _comes_early(choice: _Choice) -> bool:
    """A body with transforms is scanned only in batches."""
    return choice.tests.buffer not in BODIES or (
        choice.literal.last_start < _EARLY_BYTES and not choice.tests.transforms
    )


def _first_stage(rule: Rule) -> Stage:
    """Raw tests must see each window of a body, even if the rest waits for its end."""
    return min(rule_stage(rule), Stage.GROWING) if rule.payload else rule_stage(rule)


@functools.cache
def _directions(needs: Fact) -> tuple[int, ...]:
    return tuple(number for number, fact in enumerate(_DIRECTIONS) if fact in needs) or (0, 1)


def _services(rule: Rule) -> frozenset[Service]:
    return rule.services or frozenset(
        service for tests in rule.buffers for service in TRAITS[tests.buffer].services
    )


def _wish(rule: Rule) -> _Wish:
    if not rule.needs_transaction:
        return _services(rule), rule.needs, (), False
    reads_raw_http = bool(rule.payload) and Service.HTTP in rule.services
    return _services(rule), rule.needs, tuple(map(buffer_of, rule.buffers)), reads_raw_http


def _demand(image: Image, wishes: Iterable[_Wish]) -> layout.Demand:
    services: set[Service] = set()
    buffers = bytearray(len(Buffer))
    for its_services, needs, its_buffers, reads_raw_http in wishes:
        services |= its_services
        for direction in _directions(needs):
            for buffer in its_buffers:
                buffers[buffer] |= 1 << direction
            # Its raw tests may hold only in the body, which must then not be skipped.
            if reads_raw_http:
                buffers[_BODY_BY_DIRECTION[direction]] |= 1 << direction
    return layout.Demand(service_bits(with_carriers(services)), image.add_bytes(bytes(buffers)))

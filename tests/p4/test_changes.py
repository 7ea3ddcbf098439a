"""Tables under many small changes, against plain models, on programs/stateful.p4."""

import random
import re
from dataclasses import replace

import pytest

from control_plane.p4_changes import (
    Clear,
    Count,
    Delete,
    Rates,
    Replica,
    SetCloneSession,
    SetCounter,
    SetMeter,
    SetRegister,
    counter_read,
    encode_changes,
)
from control_plane.p4_entries import (
    HEAD,
    EntryError,
    Exact,
    Lpm,
    Operation,
    Optional,
    Range,
    TableEntry,
    Ternary,
)
from p4src.p4info import schema_of
from tests.p4.harness import LoadError
from tests.p4.stateful import COMMAND, INTERFACE, TRACE, UNANSWERED, Do, Layout

SCHEMA = schema_of(INTERFACE)
RED = 2


def route(address, length=32, value=1):
    return TableEntry("routes", {"a": Lpm(address, length)}, "route", {"value": value})


def part(byte, masked=0, is_traced=0, value=1):
    match = {"slice": Exact(byte), "masked": Exact(masked), "is_traced": Exact(is_traced)}
    return TableEntry("parts", match, "answer", {"value": value})


def random_route(rng, number):
    length = rng.randint(22, 32)
    return route(rng.getrandbits(12) >> 32 - length << 32 - length, length)


def random_part(rng, number):
    return part(rng.getrandbits(8), rng.getrandbits(4) << 4)


def random_kinds(rng, number):
    low, mask = rng.getrandbits(12), rng.choice([0, 0x3, 0xF])
    match = {"a": Range(low, low + rng.getrandbits(6)), "b": Ternary(number & mask, mask)}
    if rng.random() < 0.3:
        match["port"] = Optional(rng.randrange(2))
    return TableEntry("kinds", match, "answer", {}, rng.getrandbits(30))


def matches(match, value):
    match match:
        case Lpm(address, length):
            return (address ^ value) >> 32 - length == 0
        case Range(low, high):
            return low <= value <= high
        case Ternary(wanted, mask):
            return value & mask == wanted
    return match.value == value


def expected_answer(entries, a, b, port):
    key = {"a": a, "b": b, "port": port, "slice": a >> 8 & 0xFF, "masked": b & 0xF0, "is_traced": 0}
    hits = [e for e in entries if all(matches(m, key[name]) for name, m in e.match.items())]
    best = max(hits, key=lambda e: e.priority or getattr(e.match.get("a"), "length", 0), default=0)
    return best.parameters["value"] if best else UNANSWERED


def key_near(rng, entry):
    if entry.table == "parts":
        return entry.match["slice"].value << 8, entry.match["masked"].value | rng.getrandbits(4), 0
    match = entry.match["a"]
    ends = (match.low, match.high) if isinstance(match, Range) else (match.value,)
    # The table `fixed` answers for small values.
    return max(21, rng.choice(ends) + rng.randint(-1, 1)), rng.getrandbits(4), rng.randrange(2)


@pytest.mark.parametrize(
    ("what", "make"), [(Do.ROUTE, random_route), (Do.SLICE, random_part), (Do.MATCH, random_kinds)]
)
def test_a_big_table_follows_small_changes(stateful, what, make):
    rng = random.Random(what)
    model, touched = {}, []
    for step in range(200):
        changes = []
        for _ in range(rng.randint(1, 4) if step else 500):
            is_new = not step or rng.random() < 0.4
            entry = make(rng, step + len(changes)) if is_new else rng.choice(touched[-40:])
            identity = (*entry.match.values(), entry.priority)
            touched.append(entry)
            if is_new or rng.random() < 0.4:
                model[identity] = replace(entry, parameters={"value": len(touched)})
                changes.append(model[identity])
            else:
                model.pop(identity, None)
                changes.append(Delete(entry))
        touched.append(rng.choice(touched))
        stateful.load(*changes)
        with pytest.raises(LoadError, match="committed rate"):
            stateful.load(Delete(touched[-1]), SetMeter("byte_meter", 0, Rates(2, 1, 1, 1)))
        if step % 70 == 69:
            stateful.tidy()
        for entry in touched[-4:]:
            a, b, port = key_near(rng, entry)
            expected = expected_answer(model.values(), a, b, port)
            assert stateful.answer(what, a, b, port=port) == expected


def test_const_ranges_and_optionals(stateful):
    keys = [(4, 1), (5, 1), (5, 0), (7, 0), (9, 1), (10, 1), (20, 5), (21, 0)]
    expected = [UNANSWERED, 1, UNANSWERED, 2, 1, 2, 2, UNANSWERED]
    assert [stateful.answer(Do.MATCH, *key) for key in keys] == expected
    with pytest.raises(LoadError, match="table fixed: its entries are const"):
        stateful.load(Clear("fixed"))


def test_a_keys_mask_applies_to_entries_too(stateful):
    stateful.load(part(2, masked=0x1234, is_traced=1))
    assert stateful.answer(Do.SLICE, 0x10203, 0x3F, Layout.TRACE, TRACE.pack()) == 1
    assert stateful.answer(Do.SLICE, 0x10203, 0x3F) == UNANSWERED


def test_clearing_takes_what_came_before_it(stateful):
    stateful.load(part(1), part(1, 0x10), part(2, 0x10))
    stateful.load(part(3, 0x10), Clear("parts", {"masked": 0x10}), part(4, 0x10))
    keys = [(1, 0), (1, 0x10), (2, 0x10), (3, 0x10), (4, 0x10)]
    hits = [stateful.answer(Do.SLICE, byte << 8, b) == 1 for byte, b in keys]
    assert hits == [True, False, False, False, True]


def test_default_actions_are_set_restored_and_overridden(stateful):
    def answers():
        return [stateful.use(worker) or stateful.answer(Do.SLICE) for worker in (0, 1)]

    default = TableEntry("parts", {}, "answer", {"value": 5}, is_default=True)
    stateful.load(default)
    assert answers() == [5, 5]
    assert stateful.override("parts", "answer", 6)
    assert answers() == [5, 6]
    stateful.load(Delete(default))
    assert answers() == [UNANSWERED, 6]


@pytest.mark.parametrize("others", [0, 4095])
def test_direct_cells_live_as_long_as_their_entry(stateful, others):
    first, second = route(1), route(2)
    stateful.load(*(route(100 + n) for n in range(others)))
    stateful.load(SetMeter("route_meter", first, Rates(0, 1, 0, 1)), first)
    assert [stateful.answer(Do.ROUTE, 1) >> 32 for _ in range(2)] == [0, RED]

    stateful.load(route(1, value=7))
    stateful.tidy()
    assert stateful.answer(Do.ROUTE, 1) == RED << 32 | 7
    assert stateful.counters("route_traffic", first) == [Count(3, 3 * COMMAND.size)]

    with pytest.raises(LoadError, match="route_traffic: its table has no such entry"):
        stateful.load(Delete(first), SetCounter("route_traffic", first))
    for old, new in (first, second), (second, first):
        stateful.load(new, Delete(old))
        assert stateful.counters("route_traffic", new) == [Count()]
        assert stateful.meters("route_meter", new) == [None]
        with pytest.raises(LoadError, match="no such entry"):
            stateful.counters("route_traffic", old)


BAD_CHANGES = {
    "no meter 'traffic' (known: ": SetMeter("traffic", 0, None),
    "traffic has only the indices 0 to 3": SetCounter("traffic", range(5)),
    "route_traffic is direct, and needs an entry of routes": SetCounter("route_traffic", 0),
    "traffic has no cell for that entry of routes": SetCounter("traffic", route(1)),
    "does not fit in bit<48>": SetRegister("totals", 0, 2**48),
    "port = 0x200 does not fit": SetCloneSession(1, [Replica(512)]),
    "no exact field 'a'": Clear("routes", {"a": 1}),
    "a has the empty range 2 to 1": Delete(TableEntry("kinds", {"a": Range(2, 1)}, "", {})),
}


@pytest.mark.parametrize("message", BAD_CHANGES)
def test_a_bad_change_is_explained(message):
    with pytest.raises(EntryError, match=re.escape(message)):
        encode_changes([BAD_CHANGES[message]], SCHEMA)


def test_the_pipeline_checks_what_the_encoder_does(stateful):
    past_the_end = HEAD.pack(SCHEMA.counters["traffic"].id, 2, 2**32 - 1, Operation.COUNTER)
    with pytest.raises(LoadError, match="traffic: an index is past its end"):
        stateful.read_encoded(past_the_end)
    with pytest.raises(LoadError, match="only counters, meters and registers can be read"):
        stateful.read_encoded(counter_read("traffic", 0, SCHEMA) + HEAD.pack(0, 0, 0, 0))
    with pytest.raises(LoadError, match="an operation is unknown"):
        stateful.load_encoded(HEAD.pack(0, 0, 0, len(Operation)))
    for change in SetCloneSession(1, [Replica(1)]), SetMeter("route_meter", route(1), None):
        encoded = encode_changes([change], SCHEMA)
        for length in range(1, len(encoded)):
            with pytest.raises(LoadError, match="cut short"):
                stateful.load_encoded(encoded[:length])

"""v1model's externs, on programs/stateful.p4."""

import re
import zlib
from pathlib import Path

import pytest
from scapy.utils import checksum

from control_plane.p4_changes import (
    Count,
    DigestMessage,
    Rates,
    Replica,
    SetCloneSession,
    SetCounter,
    SetMeter,
    SetMulticastGroup,
    SetRegister,
)
from tests.p4.harness import LoadError
from tests.p4.stateful import COMMAND, TRACE, UNANSWERED, Do, Layout, command

GREEN, YELLOW, RED = range(3)
SECOND = 10**9
CELLS = 16_000_000
NORMAL, INGRESS_CLONE, EGRESS_CLONE, REPLICATION = 0, 1, 2, 5


def colours(stateful, count, index=0):
    return [stateful.answer(Do.METER, index) for _ in range(count)]


def test_a_meter_has_two_rates_and_three_colours(stateful):
    assert colours(stateful, 5) == [GREEN] * 5
    stateful.load(SetMeter("packet_meter", 0, Rates(1, 2, 2, 3)))
    assert colours(stateful, 4) == [GREEN, GREEN, YELLOW, RED]
    stateful.use(worker=1, nanoseconds=SECOND // 2 - 1)
    assert colours(stateful, 1) == [RED]
    stateful.use(nanoseconds=SECOND)
    assert colours(stateful, 3) == [GREEN, YELLOW, RED]
    stateful.use(nanoseconds=0)
    assert colours(stateful, 1) == [RED]
    stateful.use(nanoseconds=2**63)
    assert colours(stateful, 4) == [GREEN, GREEN, YELLOW, RED]
    stateful.load(SetMeter("packet_meter", 0, Rates(0, 1, 0, 1)))
    assert colours(stateful, 2) == [GREEN, RED]
    stateful.load(SetMeter("packet_meter", 0, None))
    assert colours(stateful, 2) == [GREEN, GREEN]


def test_a_meter_of_bytes(stateful):
    stateful.load(SetMeter("byte_meter", None, Rates(0, 100, 0, 100)))
    sizes = [60, 41, 40, COMMAND.size]
    answers = [stateful.answer(Do.METER, 3, 1, rest=bytes(n - COMMAND.size)) for n in sizes]
    assert answers == [GREEN, RED, GREEN, RED]
    assert stateful.answer(Do.METER, 4, 1) == UNANSWERED


def test_later_rates_replace_parts_of_earlier_ones(stateful):
    model = [None] * 12
    for rate, cells in enumerate([range(1, 11), range(4, 6), range(3), range(5, 9), range(7, 8)]):
        rates = Rates(rate, 1, rate, 1) if rate != 3 else None
        stateful.load(SetMeter("packet_meter", cells, rates))
        model[cells.start : cells.stop] = [rates] * len(cells)
        assert stateful.meters("packet_meter", range(12)) == model


def test_bad_rates_change_nothing(stateful):
    with pytest.raises(LoadError, match="byte_meter: the committed rate is above the peak rate"):
        stateful.load(
            SetRegister("totals", 0, 1),
            SetMeter("byte_meter", 0, Rates(1, 1, 1, 1)),
            SetMeter("byte_meter", 1, Rates(2, 1, 1, 1)),
        )
    assert stateful.meters("byte_meter") == [None] * 4
    assert stateful.registers("totals", 0) == [0]


def test_cells_take_no_memory_until_they_are_used(stateful):
    def resident_kilobytes():
        status = Path(f"/proc/{stateful.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    stateful.answer(Do.NOTHING)
    before = resident_kilobytes()
    stateful.load(SetMeter("packet_meter", None, Rates(0, 1, 0, 1)))
    for index in (0, CELLS // 2, CELLS - 1):
        assert colours(stateful, 2, index) == [GREEN, RED]
        stateful.answer(Do.ADD_TO_REGISTER, index, 1)
    assert resident_kilobytes() - before < 16_000


def test_counters_sum_the_workers_and_can_be_set(stateful):
    for worker, index in (0, 1), (1, 1), (1, 3), (0, 4):
        stateful.use(worker)
        stateful.answer(Do.COUNT, index)
    size = COMMAND.size
    assert stateful.counters("traffic") == [Count(), Count(2, 2 * size), Count(), Count(1, size)]
    stateful.load(SetCounter("traffic", None), SetCounter("traffic", 1, Count(10, 1000)))
    stateful.answer(Do.COUNT, 1)
    assert stateful.counters("traffic") == [Count(), Count(11, 1000 + size), Count(), Count()]


def test_registers_are_shared_and_wrap(stateful):
    stateful.load(SetRegister("totals", range(5, 7), 2**48 - 1))
    assert stateful.answer(Do.ADD_TO_REGISTER, 5, 3) == 2**48 - 1
    stateful.use(worker=1)
    assert stateful.answer(Do.ADD_TO_REGISTER, 5, 1) == 2
    assert stateful.answer(Do.ADD_TO_REGISTER, CELLS, 1) == 0
    assert stateful.registers("totals", range(4, 8)) == [0, 3, 2**48 - 1, 0]


def test_hashes(stateful):
    hashed = b"1234\x01"
    a = int.from_bytes(hashed[:4])
    crc16_arc = 0x7354
    expected = [zlib.crc32(hashed), crc16_arc, checksum(hashed), 0x3132 ^ 0x3334 ^ 0x0100]
    expected.append(1000 + a % 10)
    assert [stateful.answer(Do.HASH, a, algorithm) for algorithm in range(5)] == expected
    packed = stateful.answer(Do.HASH, 0, 5, Layout.LABELS, b"\x07", port=0x155)
    assert packed == 0x155 << 15 | 3 << 8 | Layout.LABELS


@pytest.mark.parametrize("payload", [b"", b"\xff", b"some payload", bytes(range(255))], ids=len)
def test_checksums_cover_the_payload(stateful, payload):
    fields = b"\xab\xcd\xef"
    right = fields + checksum(fields + payload).to_bytes(2) + payload
    wrong = fields + b"\x12\x34" + payload
    for rest, error in (right, 0), (wrong, 1):
        frame = stateful.run(command(Do.NOTHING, layout=Layout.SUMMED, rest=rest)).frame
        assert (COMMAND.unpack(frame)["answer"], frame[COMMAND.size :]) == (error, right)


def traces(stateful, what, a=0, b=0):
    """For each output its port, its answer, and the fields of its trace but the length."""
    frame = command(what, a, b, Layout.TRACE, TRACE.pack() + b"payload")
    first = stateful.run(frame)
    found = []
    for output in [first, *first.copies] if first.port is not None else []:
        trace = TRACE.unpack(output.frame[COMMAND.size :])
        assert (trace.pop("length"), output.frame[-7:]) == (len(frame), b"payload")
        answer = COMMAND.unpack(output.frame)["answer"]
        found.append((output.port, answer, *reversed(trace.values())))
    return found


def test_an_ingress_clone_is_the_frame_as_it_came_with_its_field_list(stateful):
    original = (1, 1, NORMAL, 0, 7, 9, 1)
    clones = [(port, UNANSWERED, INGRESS_CLONE, port + 1, 7, 0, 1) for port in (4, 5)]
    stateful.load(
        SetCloneSession(3, [Replica(4, 5), Replica(5, 6)]), SetMulticastGroup(2, [Replica(9)])
    )
    assert traces(stateful, Do.CLONE, 3) == [original, *clones]
    assert traces(stateful, Do.CLONE_AND_DROP, 3) == clones
    assert traces(stateful, Do.CLONE, 2) == [original]
    stateful.load(SetCloneSession(3, []))
    assert traces(stateful, Do.CLONE_AND_DROP, 3) == []


def test_multicast_replaces_the_frame(stateful):
    stateful.load(SetMulticastGroup(2, [Replica(4, 1), Replica(4, 2)]))
    assert traces(stateful, Do.MULTICAST, b=2) == [(4, 1, REPLICATION, n, 7, 9, 1) for n in (1, 2)]
    assert traces(stateful, Do.MULTICAST, b=3) == []


def test_an_egress_clone_is_the_frame_as_egress_left_it(stateful):
    stateful.load(SetCloneSession(0, [Replica(6)]), SetMulticastGroup(2, [Replica(4), Replica(5)]))
    clone = (6, 1, EGRESS_CLONE, 0, 7, 0, 2)
    assert traces(stateful, Do.CLONE_IN_EGRESS) == [(1, 1, NORMAL, 0, 7, 9, 1), clone]
    copies = [(port, 1, REPLICATION, 0, 7, 9, 1) for port in (4, 5)]
    assert traces(stateful, Do.CLONE_IN_EGRESS, b=2) == [*copies, clone, clone]


def test_endless_cloning_ends(stateful):
    stateful.load(SetCloneSession(1, [Replica(2)]))
    assert len(stateful.run(command(Do.CLONE_FOREVER, 1)).copies) == 1024
    assert stateful.losses() == (0, 1)
    assert stateful.run(command(Do.NOTHING)).copies == []


@pytest.mark.parametrize("length", [5, 20, 100])
def test_truncation(stateful, length):
    stateful.load(SetCloneSession(1, [Replica(2)], max_length=length))
    frame = command(Do.CLONE, 1, rest=b"payload")
    run = stateful.run(frame)
    assert (len(run.frame), run.copies[0].frame) == (len(frame), frame[:length])
    whole = COMMAND.pack(what=Do.TRUNCATE, a=length, answer=1) + b"payload"
    assert stateful.run(command(Do.TRUNCATE, length, rest=b"payload")).frame == whole[:length]


def test_digests_come_whole_from_every_worker(stateful):
    for a in range(3):
        stateful.use(worker=a % 2, nanoseconds=a + 10)
        stateful.answer(Do.DIGEST, a, port=300)
    first = stateful.digests(capacity=30)
    assert len(first) == 1
    assert sorted(first + stateful.digests(), key=lambda digest: digest.nanoseconds) == [
        DigestMessage("seen_t", a + 10, {"a": a, "port": 300, "constant": 5}) for a in range(3)
    ]
    assert stateful.digests() == []


def test_digests_that_find_no_room_are_counted(stateful):
    room = 16384
    frame = command(Do.DIGEST)
    for _ in range(room + 2):
        stateful.run(frame)
    assert (len(stateful.digests()), stateful.losses()) == (room, (2, 0))
    stateful.run(frame)
    assert len(stateful.digests()) == 1


def test_random_numbers_fill_their_range(stateful):
    assert {stateful.answer(Do.RANDOM, 3, 6) for _ in range(100)} == {3, 4, 5, 6}


def test_timestamps_are_in_microseconds(stateful):
    stateful.use(nanoseconds=(2**48 + 5) * 1000 + 999)
    assert stateful.answer(Do.TIME) == 5

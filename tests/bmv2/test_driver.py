"""What `Driver` promises, and bmv2's P4Runtime does not give by itself."""

import pytest

from control_plane.drivers.interface import Change, DriverError, Operation
from control_plane.p4_entries import Exact, Lpm, TableEntry
from tests.bmv2.presence import require_bmv2
from tests.bmv2.switches import Bmv2
from tests.p4.harness import FEATURES, STATEFUL
from tests.p4.stateful import COMMAND, Do, command


@pytest.fixture(autouse=True)
def _has_bmv2():
    require_bmv2()


def route(value):
    return TableEntry("routes", {"a": Lpm(4, 30)}, "route", {"value": value})


def test_changes_can_be_repeated(build_dir):
    with Bmv2(STATEFUL, build_dir) as switch:

        def answer_after(operation, value):
            switch.pipeline.write([Change(operation, route(value))])
            ((_, frame),), _ = switch.run(0, command(Do.ROUTE, 5), b"")
            return COMMAND.unpack(frame)["answer"]

        missed = answer_after(Operation.DELETE, 1)
        assert answer_after(Operation.MODIFY, 2) == 2
        assert answer_after(Operation.INSERT, 3) == 3
        assert switch.pipeline.read_direct_counters([route(3)])[0].packets == 2
        assert answer_after(Operation.DELETE, 3) == missed


def test_a_batch_that_does_not_fit_changes_nothing(build_dir):
    def entry(low, note):
        match = {"low": Exact(low), "valid": Exact(1)}
        return TableEntry("open", match, "note", {"wide": 0, "narrow": note})

    with Bmv2(FEATURES, build_dir) as switch:

        def notes():
            return [switch.run(0, bytes([6, 0, 0, 0, low]), b"")[0][0][1][1] for low in range(8)]

        switch.pipeline.write([Change(Operation.INSERT, entry(low, 1)) for low in (0, 1)])
        before = notes()
        assert before == [1, 1] + [0xFF] * 6
        changes = [Change(Operation.MODIFY, entry(low, 2)) for low in range(1, 8)]
        with pytest.raises(DriverError):
            switch.pipeline.write([Change(Operation.DELETE, entry(0, 1)), *changes])
        assert notes() == before


def test_equal_digests_all_arrive(build_dir):
    with Bmv2(STATEFUL, build_dir) as switch:
        for _ in range(2):
            switch.run(1, command(Do.DIGEST, 77), b"")
            assert [each.values for each in switch.pipeline.take_digests(60)] == [(77, 1, 5)]

"""Header stacks, signed numbers and saturation, on programs/stateful.p4."""

import itertools

import pytest

from tests.p4.stateful import COMMAND, SIGNED, Do, Layout, command


def labels(*values):
    return bytes(value << 1 | (n == len(values)) for n, value in enumerate(values, start=1))


def run(stateful, what, rest, a=0, b=0):
    frame = stateful.run(command(what, a, b, Layout.LABELS, rest + b"payload")).frame
    assert frame.endswith(b"payload")
    return COMMAND.unpack(frame), frame[COMMAND.size : -len(b"payload")]


@pytest.mark.parametrize("values", [(1,), (1, 2), (1, 2, 3), (1, 2, 3, 4)], ids=len)
def test_a_parser_loop_fills_a_stack(stateful, values):
    fields, rest = run(stateful, Do.NOTHING, labels(*values))
    assert fields["answer"] >> 8 == values[:3][-1]
    assert (fields["a"], rest) == (0xBAD if len(values) > 3 else 0, labels(*values))


def test_push_and_pop(stateful):
    assert run(stateful, Do.PUSH, labels(1, 2), a=9)[1] == labels(9, 1, 2)
    assert run(stateful, Do.PUSH, labels(1, 2, 3), a=9)[1] == labels(9, 1, 2, 3)[:3]
    assert run(stateful, Do.POP, labels(1, 2, 3))[1] == labels(3)
    assert run(stateful, Do.POP, labels(1))[1] == b""


def test_an_index_that_is_not_constant(stateful):
    fields, rest = run(stateful, Do.INDEX, labels(1, 2, 3), a=2, b=1)
    assert (fields["answer"], rest) == (3, labels(1, 0x55, 3))
    fields, rest = run(stateful, Do.INDEX, labels(1, 2, 3), a=3, b=3)
    assert (fields["answer"], rest) == (0, labels(1, 2, 3))


def test_signed_and_saturating_arithmetic(stateful):
    for a, b in itertools.product([-128, -127, -65, -1, 0, 1, 3, 64, 127], repeat=2):
        expected = SIGNED.pack(
            a=a,
            b=b,
            sum=a + b,
            saturated_sum=max(-128, min(a + b, 127)),
            saturated_difference=max(-128, min(a - b, 127)),
            shifted=a >> b % 256,
            widened=a * b,
            unsigned_sum=min(a % 256 + b % 256, 255),
            unsigned_difference=max(a % 256 - b % 256, 0),
            is_less=a < b,
        )
        rest = stateful.rest(Do.SIGNED, layout=Layout.SIGNED, rest=SIGNED.pack(a=a, b=b))
        assert SIGNED.unpack(rest) == SIGNED.unpack(expected)

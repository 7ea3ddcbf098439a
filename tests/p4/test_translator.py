"""The translator on a second program, programs/features.p4, and on an edited weir.json."""

import random

import pytest

from control_plane.p4_entries import Exact, Lpm, TableEntry
from p4src.compile import WEIR
from tests.p4.harness import FEATURES, HeaderFormat, LoadError, Pipeline, build, compiled
from tests.p4.nic import IN_PORT, OUT_PORT, Nic, forward, udp_frame

PROGRAM, INTERFACE = compiled(FEATURES)
OPERANDS, ANSWERS, TAG, REPORT = (
    HeaderFormat(PROGRAM, f"{name}_t") for name in ("operands", "answers", "tag", "report")
)

NOTHING, CALCULATE, EDIT_FIRST, EDIT_SECOND, REMOVE_FIRST = (bytes([code]) for code in range(5))
COPY_FIRST, LOOK_UP, EXIT, DROP_IN_EGRESS = (bytes([code]) for code in range(5, 9))
PARSE_OPTIONS, PARSE_SKIPPING, PARSE_VERIFYING = b"\x10", b"\x11", b"\x12"
PACKET_TOO_SHORT, HEADER_TOO_SHORT, INVALID_ARGUMENT, NOT_ZERO = range(1, 5)

FIRST = TAG.pack(high=0xA, middle=0x1FF, low=5)
SECOND = TAG.pack(high=3, middle=0x155, low=7)


@pytest.fixture(scope="session")
def features_harness(tmp_path_factory):
    return build(tmp_path_factory.mktemp("features_p4"), PROGRAM, INTERFACE)


@pytest.fixture
def pipeline(features_harness):
    with Pipeline(features_harness, INTERFACE) as running:
        yield running


def test_the_compiled_program_is_what_forwards(nic):
    assert nic.send(udp_frame()).port == OUT_PORT
    nic.load(forward(IN_PORT, 6))
    assert nic.send(udp_frame()).port == 6


def test_an_edited_action_changes_the_output(tmp_path):
    program, interface = compiled(WEIR)
    (send,) = (action for action in program["actions"] if action["name"] == "send")
    send["primitives"][0]["parameters"][1] = {"type": "hexstr", "value": "0x2a"}
    set_ttl = [{"type": "field", "value": ["ipv4", "ttl"]}, {"type": "runtime_data", "value": 0}]
    send["primitives"].append({"op": "assign", "parameters": set_ttl})

    frame = udp_frame()
    with Nic(build(tmp_path, program, interface)) as edited:
        run = edited.send(frame)
    assert run.port == 0x2A
    assert run.head == frame[:22] + bytes([OUT_PORT]) + frame[23:34]
    assert run.tail == frame[34:]


def answers(small, wide_a, wide_b, long_a, long_b, short_a, short_b, amount):
    """Unbounded, since packing truncates each to its width."""
    return {
        "wide_sum": wide_a + wide_b,
        "wide_difference": wide_a - wide_b,
        "wide_left": wide_a << amount,
        "wide_right": wide_a >> amount,
        "joined": long_b << 64 | small << 61 | long_a,
        "long_product": long_a * long_b,
        "long_right": 2 * long_b % 2**64 >> amount,
        "long_complement": ~long_a ^ 5,
        "short_difference": short_a - short_b,
        "short_negation": -short_b,
        "short_left": short_b << amount,
        "slice": wide_b >> 62,
        "wide_less": wide_a < wide_b,
        "wrapped_less": (short_a + 4096) % 2**13 < short_a,
        "either": small >= 6 or amount <= 63,
    }


def test_arithmetic_keeps_p4s_widths(pipeline):
    rng = random.Random(1)
    for amount in [*range(256), *range(70)] * 3:
        operands = {
            name: rng.choice([0, 1, 2**width - 1, 2 ** (width - 1), *[rng.getrandbits(width)] * 4])
            for name, width in OPERANDS.widths.items()
        }
        operands["amount"] = amount
        run = pipeline.run(CALCULATE + OPERANDS.pack(**operands))
        assert ANSWERS.unpack(run.frame[1:]) == ANSWERS.unpack(ANSWERS.pack(**answers(**operands)))


@pytest.mark.parametrize(
    ("command", "head", "tail"),
    [
        (NOTHING, b"", NOTHING + FIRST + SECOND),
        (EDIT_FIRST, EDIT_FIRST + TAG.pack(high=0xA, middle=0, low=5), SECOND),
        (EDIT_SECOND, EDIT_SECOND + FIRST + TAG.pack(high=3, middle=0x155), b""),
        (REMOVE_FIRST, REMOVE_FIRST, SECOND),
        (COPY_FIRST, COPY_FIRST + FIRST + FIRST, b""),
    ],
)
def test_only_headers_up_to_the_last_change_are_copied(pipeline, command, head, tail):
    run = pipeline.run(command + FIRST + SECOND + b"payload")
    assert (run.head, run.tail) == (head, tail + b"payload")


@pytest.mark.parametrize(
    ("frame", "error"),
    [
        (b"", PACKET_TOO_SHORT),
        (NOTHING + FIRST + b"x", PACKET_TOO_SHORT),
        # bmv2 accepts when no case of a select matches.
        (b"\x13rest", None),
        (PARSE_OPTIONS, PACKET_TOO_SHORT),
        (PARSE_OPTIONS + b"\x00", None),
        (PARSE_OPTIONS + b"\x20abcdrest", None),
        (PARSE_OPTIONS + b"\x20abc", PACKET_TOO_SHORT),
        (PARSE_OPTIONS + b"\x28abcde", HEADER_TOO_SHORT),
        (PARSE_OPTIONS + b"\x09abcde", INVALID_ARGUMENT),
        (PARSE_SKIPPING + b"\x18a", PACKET_TOO_SHORT),
        (PARSE_SKIPPING + b"\x09abc", INVALID_ARGUMENT),
        (PARSE_VERIFYING + b"\x00\x00", None),
        (PARSE_VERIFYING + b"\x00\x01", NOT_ZERO),
        (PARSE_VERIFYING + b"\x00", PACKET_TOO_SHORT),
    ],
)
def test_a_parser_error_is_reported_and_loses_no_byte(pipeline, frame, error):
    run = pipeline.run(frame)
    assert (run.head, run.tail) == (REPORT.pack(parser_error=error) if error else b"", frame)


def test_skipped_bytes_are_not_emitted(pipeline):
    assert pipeline.run(PARSE_SKIPPING + b"\x18abrest").frame == PARSE_SKIPPING + b"rest"


def test_exit_and_egress(pipeline):
    ports = [pipeline.run(code + FIRST + SECOND).port for code in (NOTHING, EXIT, DROP_IN_EGRESS)]
    assert ports == [3, 2, None]


def test_const_entries_hits_and_the_action_that_ran(pipeline):
    def look_up(first_middle, **second):
        run = pipeline.run(LOOK_UP + TAG.pack(middle=first_middle) + TAG.pack(**second))
        report = REPORT.unpack(run.frame)
        return report["wide_note"], report["note"]

    match = {"middle": Lpm(0x180, 2), "low": Exact(5), "valid": Exact(1)}
    pipeline.load(TableEntry("open", match, "note", {"wide": 2**127 + 1, "narrow": 9}))
    assert look_up(0x101) == (1, 1)
    assert look_up(0x102, middle=0x180, low=5) == (0x0123456789ABCDEF0011223344556677, 2)
    assert look_up(0, middle=0x1FF, low=5) == (2**127 + 1, 9)
    assert look_up(0, middle=0x17F, low=5) == (0, 0xFF)
    assert look_up(0, middle=0x1FF, low=4) == (0, 0xFF)
    with pytest.raises(LoadError, match="table fixed: its entries are const"):
        pipeline.load(TableEntry("fixed", {}, "note", {"wide": 0, "narrow": 0}))


def test_a_byte_counter_ignores_an_index_past_its_end(pipeline):
    for port in (1, 1, 2, 500):
        pipeline.run(bytes(10), port)
    assert [pipeline.counter("bytes_by_port", index) for index in range(3)] == [0, 20, 0]

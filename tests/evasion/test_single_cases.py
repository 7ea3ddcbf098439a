"""Cases that need their own rules, sizes or frames."""

import pytest

from tests.evasion.goals import MARKERS
from tests.p4.nic import HOST_HEADER, C
from tests.protocols.http_flows import connection_number, converse
from tests.slow_path.layers import fragments
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import flows_and_sids, run_weir
from tests.support.frames import ACK, SYN, UDP, Packet
from tests.support.pcap import read_pcap, write_pcap

MIB = 2**20
SECOND = 10**6
CONNECTION = Connection()
ATTACK = MARKERS[CLIENT]
HALVES = [CONNECTION.packet(CLIENT, 0, ATTACK[:20]), CONNECTION.packet(CLIENT, 20, ATTACK[20:])]


@pytest.fixture
def run(bundle, tmp_path):
    """Takes packets or frames. Returns the alerts, and the indexes of what was not forwarded."""

    def run(steps, *flags, rules=bundle, times=None):
        frames = [step.frame() if isinstance(step, Packet) else step for step in steps]
        capture, output = write_pcap(tmp_path / "in.pcap", frames, times), tmp_path / "out.pcap"
        alerts = run_weir(rules, capture, tmp_path, "-w", output, *flags)
        forwarded = [frame for _, frame in read_pcap(output)]
        lost = []
        for index, frame in enumerate(frames):
            if forwarded[:1] == [frame]:
                del forwarded[0]
            else:
                lost.append(index)
        assert forwarded == []
        return flows_and_sids(alerts), lost

    return run


def test_a_wire_frame_that_imitates_the_host_header_gets_no_privilege(run):
    """From the host, these would deliver the second half, or end the flow's inspection."""
    fields = {"flow": 1, "flow_serial": 1, "steer": C.STEER_BYPASS, "parcel": 1, "wire_port": 1}
    imitations = [
        HOST_HEADER.pack(kind=kind, **fields) + HALVES[1].frame()
        for kind in (C.KIND_VERDICT, C.KIND_FETCH, C.KIND_OFFER, C.KIND_RELEASE)
    ]
    steps = [*CONNECTION.handshake(), HALVES[0], *imitations, HALVES[1]]
    assert run(steps, "--ips") == ({(CONNECTION.flow, 1)}, [len(steps) - 1])


@pytest.mark.parametrize("mode", ["--no-ips", "--ips"])
def test_raw_tests_are_remembered_until_the_body_matches(mode, run, tmp_path):
    tests = [
        'content:"body-part";',
        'content:"body-part"; endswith;',
        'strip_whitespace; content:"body-part";',
        'url_decode; content:"body-part";',
        'strip_whitespace; content:"start"; depth:5;',
    ]
    rules = tmp_path / "test.rules"
    rules.write_text(
        "".join(
            f'alert http any any -> any any (content:"raw-part"; file.data; {test} sid:{sid};)\n'
            for sid, test in enumerate(tests, 1)
        )
    )
    body = b"start raw-part" + b"~" * 9000 + b"body-part"
    rest = b"\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    upload, download = connection_number(0), connection_number(1)
    packets = [
        *converse(upload, [(CLIENT, b"POST / HTTP/1.1" + rest)]),
        *converse(
            download, [(CLIENT, b"GET / HTTP/1.1\r\n\r\n"), (SERVER, b"HTTP/1.1 200 OK" + rest)]
        ),
    ]
    expected = {(each.flow, sid + 1) for each in (upload, download) for sid in range(len(tests))}
    assert run(packets, mode, rules=rules)[0] == expected


def test_a_fast_open_syn_passes_on_the_ports_of_a_closed_connection(run):
    again = Connection(initial_sequences=(77, 88))
    packets = [
        *converse(CONNECTION, [(CLIENT, b"first"), (SERVER, b"answer")]),
        again.packet(CLIENT, -1, ATTACK[:20], flags=SYN),
        again.packet(SERVER, -1, acknowledged=20, flags=SYN | ACK),
        again.packet(CLIENT, 20, ATTACK[20:]),
    ]
    assert run(packets, "--ips") == ({(again.flow, 1)}, [len(packets) - 1])


def test_probes_of_a_full_window_pass(run):
    """A probe has no byte, the next true one, or any byte in place of one that was acknowledged."""
    packets = [
        *CONNECTION.dialogue((CLIENT, b"full")),
        CONNECTION.packet(SERVER, acknowledged=4, window=0),
        *(CONNECTION.packet(CLIENT, *probe) for probe in [(3, b""), (3, b"\xff"), (4, b"m")] * 2),
        CONNECTION.packet(CLIENT, 4, b"more"),
    ]
    assert run(packets, "--ips") == (set(), [])


def test_a_sender_with_4_mib_in_flight_is_held_back_only_until_the_next_ack(run):
    size = 60_000
    start = 4 + 4 * MIB // size * size
    flight = [CONNECTION.packet(CLIENT, at, bytes(size)) for at in range(4, start + 1, size)]
    before = [*CONNECTION.dialogue((CLIENT, b"open")), *flight]
    after = [
        CONNECTION.packet(CLIENT, start + size),
        CONNECTION.packet(SERVER, acknowledged=start),
        flight[-1],
    ]
    assert run(before + after, "--ips") == (set(), [len(before) - 1])


def test_a_datagram_id_is_barred_only_while_a_receiver_may_hold_a_remnant(run):
    frame = Packet(protocol=UDP, payload=bytes(24)).frame()
    even, repeated = (fragments(frame, [(0, 16)] * count + [(16, 32)]) for count in (1, 2))
    frames = [*even, *even, *repeated, *repeated, *repeated]
    times = [0] * 7 + [119 * SECOND] * 3 + [122 * SECOND] * 3
    assert len(run(frames, "--ips", times=times)[1]) == 3
    assert run(frames, times=times)[1] == []


def test_only_its_destination_can_use_a_select_item_from_its_port(run, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("select:\n  - {destination: 192.0.2.1, port: 873, scan: bypass}\n")
    outsider = Connection(ports=(873, 7000))
    packets = outsider.dialogue((CLIENT, ATTACK))
    assert run(packets, "--ips", "--policy", policy)[0] == {(outsider.flow, 1)}

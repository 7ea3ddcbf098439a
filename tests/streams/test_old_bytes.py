"""Segments far behind the stream's edge, which the generated streams leave out."""

import pytest

from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import run_weir
from tests.support.pcap import read_pcap, write_packets

SEGMENT_SIZE, STREAM_SIZE = 1000, 50_000


def run_with_rewritten_start(folder, *flags):
    """Nothing is acknowledged, and the last packet puts an attack over the first bytes."""
    connection, rules = Connection(), folder / "test.rules"
    rules.write_text('drop tcp any any -> any any (content:"attack"; sid:1;)\n')
    packets = connection.handshake()
    for offset in range(0, STREAM_SIZE, SEGMENT_SIZE):
        packets += [
            connection.packet(CLIENT, offset, bytes(SEGMENT_SIZE)),
            connection.packet(SERVER),
        ]
    packets.append(connection.packet(CLIENT, 0, b"attack"))
    capture, output = write_packets(folder / "in.pcap", packets), folder / "out.pcap"
    alerts = run_weir(rules, capture, folder, "-w", output, *flags)
    return len(packets) - 1, alerts, [time for time, _ in read_pcap(output)]


@pytest.mark.parametrize("flags", [[], ["--no-prefilter"]], ids=str)
def test_a_tap_inspects_what_is_too_old_to_compare(flags, tmp_path):
    last, alerts, _ = run_with_rewritten_start(tmp_path, *flags)
    assert [(alert.time, alert.sid) for alert in alerts] == [(last, 1)]


def test_inline_no_unacknowledged_byte_is_too_old_to_compare(tmp_path):
    last, alerts, forwarded = run_with_rewritten_start(tmp_path, "--ips")
    assert (alerts, forwarded) == ([], list(range(last)))

"""Segments that repeat bytes from before the window, which the generated streams leave out."""

import pytest

from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import run_weir
from tests.support.pcap import read_pcap, write_packets

CONNECTION = Connection()
NEVER_ACKNOWLEDGED = [
    packet
    for offset in range(0, 50_000, 1000)
    for packet in (CONNECTION.packet(CLIENT, offset, bytes(1000)), CONNECTION.packet(SERVER))
]
START_SKIPPED = [CONNECTION.packet(CLIENT, 6, b"."), CONNECTION.packet(SERVER, acknowledged=7)]


def attack_first_bytes(history, folder, *flags):
    """Returns the index of the attack, the alerts, and the indexes of what was forwarded."""
    rules = folder / "test.rules"
    rules.write_text('drop tcp any any -> any any (content:"attack"; sid:1;)\n')
    packets = [*CONNECTION.handshake(), *history, CONNECTION.packet(CLIENT, 0, b"attack")]
    capture, output = write_packets(folder / "in.pcap", packets), folder / "out.pcap"
    alerts = run_weir(rules, capture, folder, "-w", output, *flags)
    return len(packets) - 1, alerts, [time for time, _ in read_pcap(output)]


@pytest.mark.parametrize("flags", [[], ["--no-prefilter"]], ids=str)
@pytest.mark.parametrize("history", [NEVER_ACKNOWLEDGED, START_SKIPPED], ids=["old", "skipped"])
def test_a_tap_inspects_what_it_cannot_compare(history, flags, tmp_path):
    attack, alerts, _ = attack_first_bytes(history, tmp_path, *flags)
    assert [(alert.time, alert.sid) for alert in alerts] == [(attack, 1)]


def test_inline_no_unacknowledged_byte_is_too_old_to_compare(tmp_path):
    attack, alerts, forwarded = attack_first_bytes(NEVER_ACKNOWLEDGED, tmp_path, "--ips")
    assert (alerts, forwarded) == ([], list(range(attack)))


@pytest.mark.parametrize("first_lap", [0, 2])
def test_what_the_host_kept_is_not_taken_for_the_bytes_of_the_next_lap(first_lap, tmp_path):
    """Forged ACKs take a stream round its 2^32 positions in sixteen gaps, none with a suspect."""
    rules = tmp_path / "test.rules"
    rules.write_text(
        'alert tcp any any -> any any (content:"a decoy"; sid:1;)\n'
        'alert tcp any any -> any any (content:"quartz vixen"; content:"zygote"; sid:2;)\n'
    )
    start, end = first_lap * 2**32, (first_lap + 1) * 2**32
    payloads = {start: b"a decoy".ljust(1000), end: b"quartz vixen".ljust(1000)}
    packets = CONNECTION.handshake()
    for offset in range(0, end + 1, 2**28):
        packets.append(CONNECTION.packet(SERVER, acknowledged=offset))
        packets.append(CONNECTION.packet(CLIENT, offset, payloads.get(offset, b".")))
    packets.append(CONNECTION.packet(CLIENT, 1000, b"zygote"))
    alerts = run_weir(rules, write_packets(tmp_path / "in.pcap", packets), tmp_path)
    assert [alert.sid for alert in alerts] == [1, 2]

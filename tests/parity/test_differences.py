"""The evidence for a named difference explains its alerts, and no others."""

from dataclasses import replace

from tests.parity.differences import unexplained
from tests.parity.trials import tcp
from tests.support.connection import Connection
from tests.support.engines import run_suricata, run_weir
from tests.support.pcap import write_packets

SEGMENT = b"." * 1460


def test_a_match_across_chunks_or_past_the_depth_is_explained(shared, tmp_path):
    rules = tmp_path / "test.rules"
    rules.write_text('alert tcp any any -> any any (content:"attack"; sid:1;)\n')
    across_chunks = tcp(SEGMENT, SEGMENT[3:] + b"att", b"ack" + SEGMENT[3:])
    past_the_depth = tcp(*[SEGMENT] * 800, b"att", b"ack")
    packets = across_chunks(Connection()) + past_the_depth(Connection(ports=(40001, 7000)))
    capture = write_packets(tmp_path / "test.pcap", packets)

    alerts = run_weir(rules, capture, tmp_path / "weir")
    assert len(alerts) == 2
    assert run_suricata(shared, rules, capture, tmp_path / "suricata") == []
    false_alert = replace(alerts[0], sid=2)
    assert unexplained(shared, [*alerts, false_alert], rules, capture, tmp_path) == [false_alert]

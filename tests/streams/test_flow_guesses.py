"""The software NIC guesses a frame's flow from the sums of its addresses and of its ports."""

from tests.support.connection import CLIENT, Connection
from tests.support.engines import flows_and_sids, read_stats, run_weir
from tests.support.pcap import write_packets

RULE = 'alert tcp any any -> any any (content:"quartz-vixen"; sid:1;)\n'
FLOWS = 3000


def test_flows_that_look_alike_keep_streams_of_their_own(tmp_path):
    # Each four look alike, and there are enough others for it to look ahead.
    flows = [Connection(ports=(20000 + number, 9000 - number % 4)) for number in range(FLOWS)]
    packets = [packet for flow in flows for packet in flow.handshake()]
    packets += [
        flow.packet(CLIENT, 0, b"quartz-" if number % 2 else b"copper-")
        for number, flow in enumerate(flows)
    ]
    packets += [flow.packet(CLIENT, 7, b"vixen") for flow in flows]
    (tmp_path / "test.rules").write_text(RULE)

    capture = write_packets(tmp_path / "in.pcap", packets)
    alerts = run_weir(tmp_path / "test.rules", capture, tmp_path)

    assert flows_and_sids(alerts) == {(flow.flow, 1) for flow in flows[1::2]}
    assert read_stats(tmp_path)["nic"]["flows"] == FLOWS

"""Both logs equal Suricata's, field for field, but for the differences in docs/alerts.md."""

import re

import pytest

from tests.cli.alert_logs import flattened, suricata_logs, weir_logs
from tests.cli.alert_traffic import (
    LAYERED_RULE,
    PACKET_RULES,
    PROTOCOL_RULES,
    layered_traffic,
    packet_traffic,
    protocol_traffic,
)

RULES = PACKET_RULES + PROTOCOL_RULES
SIDS = [int(sid) for sid in re.findall(r"sid:(\d+)", RULES)]

EVERYWHERE = r"flow_id|flow\.(pkts_.*|bytes_.*|start)"
STREAM_PAYLOAD = r"payload.*"
NOT_HANDED_OVER = r"app_proto"
WITHOUT_A_FLOW = r"community_id|direction|flow\..*|payload.*"
DIFFERENCES = {
    **dict.fromkeys([1, 21, 22], STREAM_PAYLOAD),
    **dict.fromkeys([2, 3, 7, 8], NOT_HANDED_OVER),
    **dict.fromkeys([10, 11, 13], WITHOUT_A_FLOW),
    6: r"payload",
    12: r"payload.*",
    25: r"tx_id|tx_guessed",
}


def both_logs(shared, folder, rules, packets, *, ips):
    suricata = suricata_logs(shared, folder, rules, packets, ips=ips)
    return weir_logs(folder, rules, packets, ips=ips), suricata


@pytest.fixture(scope="module")
def inline(shared, tmp_path_factory):
    """Inline, both engines alert on the packet that completes a match."""
    packets = packet_traffic() + protocol_traffic()
    return both_logs(shared, tmp_path_factory.mktemp("inline"), RULES, packets, ips=True)


def comparable(logs, sid):
    differs = re.compile(rf"\.({EVERYWHERE}|{DIFFERENCES.get(sid, EVERYWHERE)})")
    fields = flattened(logs.only(sid))
    return {path: value for path, value in fields.items() if not differs.fullmatch(path)}


@pytest.mark.parametrize("sid", SIDS)
def test_inline(inline, sid):
    weir, suricata = inline
    assert comparable(weir, sid) == comparable(suricata, sid)
    assert weir.fast_line(sid) == suricata.fast_line(sid)


def test_a_drop_rule_on_a_tap(shared, workspace):
    weir, suricata = both_logs(shared, workspace, PACKET_RULES, packet_traffic(), ips=False)
    for sid in 7, 8:
        assert comparable(weir, sid) == comparable(suricata, sid)
        assert weir.fast_line(sid) == suricata.fast_line(sid)


def test_packets_from_fragments_and_tunnels(shared, workspace):
    def essentials(logs):
        names = "src_ip", "src_port", "pkt_src", "community_id", "payload"
        return [{name: record[name] for name in names} for record in logs.records]

    weir, suricata = both_logs(shared, workspace, LAYERED_RULE, layered_traffic(), ips=False)
    assert essentials(weir) == essentials(suricata)
    assert weir.fast_lines == suricata.fast_lines

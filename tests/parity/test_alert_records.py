"""An alert says the same as Suricata's."""

import pytest

from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import run_suricata, run_weir
from tests.support.frames import UDP
from tests.support.pcap import write_packets

RULES = r"""
alert udp any any -> any any (msg:"A \"quoted\" word"; content:"ask"; target:dest_ip; classtype:trojan-activity; gid:7; sid:1; rev:3;)
alert udp any any -> any any (msg:"answer"; content:"answer"; target:src_ip; classtype:misc-activity; priority:2; reference:url,example.com; sid:2;)
"""  # noqa: E501
CLIENT_END, SERVER_END = {"ip": "10.0.0.1", "port": 40000}, {"ip": "192.0.2.1", "port": 7000}
EXPECTED = [
    {
        "event_type": "alert",
        "proto": "UDP",
        "src_ip": "10.0.0.1",
        "src_port": 40000,
        "dest_ip": "192.0.2.1",
        "dest_port": 7000,
        "alert": {
            "action": "allowed",
            "gid": 7,
            "signature_id": 1,
            "rev": 3,
            "signature": 'A "quoted" word',
            "category": "A Network Trojan was detected",
            "severity": 1,
            "source": CLIENT_END,
            "target": SERVER_END,
        },
    },
    {
        "event_type": "alert",
        "proto": "UDP",
        "src_ip": "192.0.2.1",
        "src_port": 7000,
        "dest_ip": "10.0.0.1",
        "dest_port": 40000,
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": 2,
            "rev": 0,
            "signature": "answer",
            "category": "Misc activity",
            "severity": 2,
            "source": CLIENT_END,
            "target": SERVER_END,
        },
    },
]


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "test.rules").write_text(RULES)
    said = (CLIENT, b"ask"), (SERVER, b"answer")
    packets = [Connection().packet(sender, 0, data, protocol=UDP) for sender, data in said]
    return tmp_path / "test.rules", write_packets(tmp_path / "in.pcap", packets), tmp_path / "logs"


def essentials(alerts):
    return [{name: alert.record[name] for name in EXPECTED[0]} for alert in alerts]


def test_weir_writes_the_expected_records(inputs):
    assert essentials(run_weir(*inputs)) == EXPECTED


def test_suricata_writes_the_expected_records(shared, inputs):
    assert essentials(run_suricata(shared, *inputs)) == EXPECTED

"""The policies of examples/, and others, through `weir run -r`."""

import json
from pathlib import Path

import pytest
from scapy.layers.inet import IP, UDP, fragment
from scapy.layers.l2 import Ether

from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.engines import read_alerts, read_stats, run_weir
from tests.support.pcap import read_pcap, write_pcap

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = """
alert tcp any any -> any any (content:"beacon"; classtype:trojan-activity; sid:1;)
alert tcp any any -> any any (content:"' OR 1=1"; classtype:web-application-attack; sid:2;)
alert tcp any any -> any any (content:"torrent"; classtype:policy-violation; sid:3;)
alert udp any any -> any any (content:"overflow"; metadata:signature_severity Critical; sid:4;)
alert tcp any any -> any any (content:"GET"; classtype:command-and-control; sid:5;)
alert tcp any any -> any any (content:"again"; \\
    threshold:type limit, track by_src, count 1, seconds 60; sid:6;)
"""
REDIS = Connection(addresses=("10.0.0.1", "10.0.0.2"), ports=(40000, 6379))
GET = b"*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n"


@pytest.fixture
def run(tmp_path):
    """Returns the frames that were forwarded, and those for each further port."""

    def run(policy, frames):
        if isinstance(policy, str):
            (tmp_path / "policy.yaml").write_text(policy)
            policy = tmp_path / "policy.yaml"
        (tmp_path / "test.rules").write_text(RULES)
        write_pcap(tmp_path / "in.pcap", frames)
        flags = "--ips", "--policy", policy, "-w", tmp_path / "out.pcap"
        run_weir(tmp_path / "test.rules", tmp_path / "in.pcap", tmp_path, *flags)
        paths = (tmp_path / f"out{port}.pcap" for port in ("", ".port2", ".port3"))
        return [[data for _, data in read_pcap(path)] if path.exists() else [] for path in paths]

    return run


def frames_of(connection, *messages):
    return [packet.frame() for packet in connection.dialogue(*messages)]


def client(port, server="10.0.0.2"):
    return Connection(addresses=("10.0.0.1", server), ports=(port, 80))


def test_redis_objects_are_marked_by_size(run, tmp_path):
    small, large = [b"$5\r\nsmall\r\n"], [b"$100", b"00\r\n" + b"x" * 1000, *[b"x" * 1000] * 9]
    replies = [[(SERVER, part) for part in parts] for parts in (small, [*large, b"\r\n"], small)]
    messages = [message for reply in replies for message in [(CLIENT, GET), *reply]]
    forwarded, _, _ = run(EXAMPLES / "redis.yaml", frames_of(REDIS, *messages))

    packets = [Ether(frame)[IP] for frame in forwarded]
    marks = [each.tos >> 2 for each in packets if each.sport == 6379 and "Raw" in each]
    assert marks == [34, 34, *[10] * 11, 34]
    assert read_stats(tmp_path)["host_packets"] == 0


def test_only_gets_reach_the_collector(run, tmp_path):
    set_key = b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\nv\r\n"
    requests = set_key, GET, set_key, GET[:10], GET[10:]
    frames = frames_of(REDIS, *((CLIENT, request) for request in requests))
    forwarded, collected, _ = run(EXAMPLES / "telemetry.yaml", frames)

    assert forwarded == frames
    assert collected == [frame for frame in frames if frame.endswith(GET[10:])]
    assert len(collected) == 2
    assert read_stats(tmp_path)["host_packets"] == 0


def test_the_security_policy(run, tmp_path):
    card = (CLIENT, b"pay 4111 1111 1111 1111 now")
    beacon = frames_of(client(1), (CLIENT, b"torrent beacon"))
    leak = frames_of(client(2), card)
    payment = frames_of(client(3, "10.0.5.5"), card)
    backup = frames_of(
        Connection(addresses=("10.0.0.1", "10.0.9.1"), ports=(4, 873)), (CLIENT, b"beacon")
    )
    listed = frames_of(client(5, "192.0.2.3"))
    sharing = frames_of(client(6), (CLIENT, b"torrent"), *[(SERVER, b"s" * 1000)] * 40)
    injection = frames_of(client(7, "10.0.0.3"), (CLIENT, b"' OR 1=1"))[:4]
    return_visit = frames_of(client(8, "10.0.0.3"))[:1]
    retransmission = [beacon[3]]
    frames = [*beacon[:4], *retransmission, *leak[:4], *payment, *backup, *listed, *sharing]
    forwarded, collected, trapped = run(
        EXAMPLES / "security.yaml", frames + injection + return_visit
    )

    passed = [frame for frame in forwarded if frame not in sharing]
    assert passed == beacon[:3] + leak[:3] + payment + backup + injection[:3]
    assert 10 < sum(b"s" * 1000 in frame for frame in forwarded) < 20
    assert collected == [leak[3]]
    assert [(Ether(frame)[IP].dst, Ether(frame).sport) for frame in trapped] == [
        ("10.0.99.2", 7),
        ("10.0.99.2", 8),
    ]
    actions = {(each.sid, each.record["alert"]["action"]) for each in read_alerts(tmp_path)}
    assert {(1, "blocked"), (2, "blocked")} <= actions
    records = map(json.loads, (tmp_path / "eve.json").read_text().splitlines())
    assert sum("card-number" in json.dumps(record) for record in records) == 2


@pytest.mark.parametrize(
    ("action", "marks"), [("deny", []), ("mark, dscp: 9", [9, 9, 9]), ("permit", [0, 0, 0])]
)
def test_fragments_obey_the_policy(run, action, marks):
    datagram = IP(src="10.0.0.1", dst="10.0.0.2") / UDP(sport=1, dport=2) / b"....overflow"
    link = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
    frames = [bytes(link / piece) for piece in fragment(datagram, 8)]
    forwarded, _, _ = run(f"policy: [{{match: {{sid: 4}}, port: 2, action: {action}}}]", frames)
    assert [Ether(frame)[IP].tos >> 2 for frame in forwarded] == marks


def test_a_rule_set_lacks_a_rule(run, tmp_path):
    policy = """
        rule-sets: {lenient: {except: {sid: 1}}}
        select: [{source-port: 1, rule-set: lenient}]
    """
    message = (CLIENT, b"torrent beacon")
    run(policy, frames_of(client(1), message) + frames_of(client(2), message))
    found = {(each.record["src_port"], each.sid) for each in read_alerts(tmp_path)}
    assert found == {(1, 3), (2, 1), (2, 3)}


def test_a_threshold_hides_the_alert_and_not_the_denial(run, tmp_path):
    flows = [frames_of(client(port), (CLIENT, b"again"))[:4] for port in (1, 2)]
    policy = "policy: [{match: {sid: 6}, port: 80, action: deny}]"
    forwarded, _, _ = run(policy, flows[0] + flows[1])
    assert forwarded == flows[0][:3] + flows[1][:3]
    assert len(read_alerts(tmp_path)) == 1

"""What eve.json and fast.log say, in stated values. test_alert_parity.py compares with Suricata."""

import json
import os
import subprocess
import time
from base64 import b64decode
from pathlib import Path

import pytest

from tests.cli.alert_logs import Logs, weir_logs
from tests.cli.alert_traffic import (
    BINARY,
    LAYERED_RULE,
    LAYERS,
    PACKET_RULES,
    PROTOCOL_RULES,
    layered_traffic,
    packet_traffic,
    protocol_traffic,
    request,
)
from tests.cli.samples import assert_one_line_error, datagram
from tests.support.connection import CLIENT, Connection
from tests.support.frames import ICMP, Packet
from tests.support.pcap import write_packets

EVIDENCE = {"payload", "payload_printable", "stream", "packet", "packet_info"}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    rules, packets = PACKET_RULES + PROTOCOL_RULES, packet_traffic() + protocol_traffic()
    return weir_logs(tmp_path_factory.mktemp("logs"), rules, packets, ips=True)


def test_a_stream_alert_has_every_field(logs):
    record = dict(logs.only(1))
    assert b64decode(record.pop("packet")) == packet_traffic()[5].frame()
    assert record.pop("flow_id") == logs.only(9)["flow_id"] != logs.only(2)["flow_id"]
    ends = {"src_ip": "10.0.0.1", "src_port": 40000, "dest_ip": "192.0.2.1", "dest_port": 7000}
    assert record == {
        "timestamp": "2023-11-14T22:13:20.000005+0000",
        "pcap_cnt": 6,
        "event_type": "alert",
        **ends,
        "proto": "TCP",
        "pkt_src": "wire/pcap",
        "community_id": "1:jxFIz2wNJQQcIBGrPULljna8LVI=",
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": 1,
            "rev": 2,
            "signature": "Split",
            "category": "A Network Trojan was detected",
            "severity": 1,
            "metadata": {"tag": ["a"], "cve": ["1"]},
        },
        "direction": "to_server",
        "flow": ends,
        "payload": "c2F5IGhlbGxv",
        "payload_printable": "say hello",
        "stream": 1,
        "packet_info": {"linktype": 1},
        "verdict": {"action": "alert"},
    }


def test_a_packet_rule_shows_only_its_packet(logs):
    record = logs.only(9)
    assert (record["payload_printable"], record["stream"]) == ("pong", 0)
    assert (record["direction"], record["flow"]) == ("to_client", logs.only(1)["flow"])


def test_a_binary_payload_is_whole_in_base64_and_dotted_in_print(logs):
    record = logs.only(2)
    assert b64decode(record["payload"]) == BINARY
    assert record["payload_printable"] == 'tagged "\\.\r\n....'
    assert record["vlan"] == [7, 300]


@pytest.mark.parametrize(
    ("sids", "expected"),
    [
        ([1, 9], "1:jxFIz2wNJQQcIBGrPULljna8LVI="),
        ([3], "1:SuGrVv9jlWM4H7P2ZdUHlhIDcX8="),
        ([4, 5], "1:e7yZv91HOs5UbnlvaDCUL+Tp21A="),
        ([6], "1:mlTfPEaJSf3wCwwdetl4FSITpr8="),
        ([10], "1:OB4e9Y2eRaspq3VwxSww2Gq7h7c="),
        ([12], "1:mqPXBvR50qO9ecMeCfazedFMrJw="),
        ([13], "1:v+2dASQFNbY6MRJJsRuMAD6n/gA="),
    ],
    ids=["tcp", "udp6", "echo", "echo6", "no-ports", "sctp", "one-way-icmp"],
)
def test_community_ids(logs, sids, expected):
    assert {logs.only(sid)["community_id"] for sid in sids} == {expected}


def test_one_way_icmp_has_another_community_id_in_each_direction(workspace):
    there = Packet(protocol=ICMP, icmp_type=5, icmp_code=5)
    back = Packet(
        protocol=ICMP, icmp_type=5, icmp_code=5, source=there.destination, destination=there.source
    )
    records = weir_logs(workspace, PACKET_RULES, [there, back], ips=False).of(13)
    assert len({record["community_id"] for record in records}) == 2


@pytest.mark.parametrize(("bystander", "dropper"), [(7, 8), (26, 27)])
def test_the_verdict_is_the_packets_and_the_action_the_rules(logs, bystander, dropper):
    def said(sid):
        return logs.only(sid)["alert"]["action"], logs.only(sid)["verdict"]["action"]

    assert said(bystander) == ("allowed", "drop")
    assert said(dropper) == ("blocked", "drop")


def test_an_alert_learns_of_a_drop_by_a_later_message_of_its_packet(workspace):
    packets = Connection().dialogue((CLIENT, request(b"/second") + request(b"/", b"evil")))
    logs = weir_logs(workspace, PROTOCOL_RULES, packets, ips=True)
    assert (logs.only(21)["tx_id"], logs.only(27)["tx_id"]) == (0, 1)
    assert logs.only(21)["verdict"] == {"action": "drop"}


def test_a_tap_blocks_nothing(run):
    run(check=True)
    logs = Logs.read(Path("logs"))
    record = logs.only(1)
    assert (record["alert"]["action"], record["verdict"]) == ("allowed", {"action": "alert"})
    assert "  [wDrop] [**] [1:1:0] Attack " in logs.fast_line(1)


def test_protocol_metadata(logs):
    http, tls, dns = logs.only(22), logs.only(23), logs.only(24)
    assert (http["app_proto"], http["tx_id"], http["direction"]) == ("http", 1, "to_client")
    assert (http["http"]["url"], http["http"]["status"]) == ("/second?a=%41", 404)
    assert (tls["app_proto"], tls["tx_id"], tls["tls"]["sni"]) == ("tls", 0, "tls.example")
    assert (dns["app_proto"], dns["dns"]["query"][0]["rrname"]) == ("dns", "dns.example")
    assert (logs.only(25)["app_proto"], logs.only(25)["http"]["url"]) == ("http", "/raw-marker")
    assert logs.only(21)["payload_printable"].endswith(request(b"/second?a=%41").decode())


def test_a_message_that_the_capture_cuts_off_alerts_without_a_packet(workspace):
    rule = 'drop http any any -> any any (http.user_agent; content:"evil"; sid:1;)'
    unfinished = request(b"/", b"evil")[:-2]
    packets = Connection(headers={"vlans": (7,)}).dialogue((CLIENT, unfinished))
    record = weir_logs(workspace, rule, packets, ips=True).only(1)
    assert (record["pkt_src"], record["payload"]) == ("stream (flow timeout)", "")
    assert (record["src_port"], record["verdict"]) == (40000, {"action": "alert"})
    assert not record.keys() & {"pcap_cnt", "packet"}


def test_an_alert_names_the_layer_that_its_packet_came_out_of(workspace):
    records = weir_logs(workspace, LAYERED_RULE, layered_traffic(), ips=True).records
    assert [record["pkt_src"] for record in records] == [source for source, _ in LAYERS]


def test_fast_log_lines(logs):
    assert len(logs.fast_lines) == len(logs.records)
    unclassified = "[**] [Classification: (null)] [Priority: 3]"
    assert [logs.fast_line(sid) for sid in (1, 4, 8, 11)] == [
        "11/14/2023-22:13:20.000005  [**] [1:1:2] Split [**] "
        "[Classification: A Network Trojan was detected] [Priority: 1] "
        "{TCP} 10.0.0.1:40000 -> 192.0.2.1:7000",
        f"11/14/2023-22:13:20.000014  [**] [1:4:0] Ping {unclassified} "
        "{ICMP} 10.0.0.1:8 -> 192.0.2.1:0",
        f"11/14/2023-22:13:20.000018  [Drop] [**] [1:8:0] Evil {unclassified} "
        "{UDP} 10.0.0.1:40007 -> 192.0.2.1:7000",
        f"11/14/2023-22:13:20.000020  [**] [1:11:0] Unassigned {unclassified} "
        "{PROTO:200} 10.0.0.1:0 -> 192.0.2.1:0",
    ]


def test_control_codes_in_a_message_are_harmless_in_fast_log(workspace):
    message = "caf\u00e9 \t \u009b2J \u2028 \u202e end"
    rule = f'alert udp any any -> any any (msg:"{message}"; sid:1;)'
    logs = weir_logs(workspace, rule, [datagram(b"x")], ips=False)
    assert logs.only(1)["alert"]["signature"] == message
    escaped = r"\x09 \xc2\x9b2J \xe2\x80\xa8 \xe2\x80\xae"
    assert f"] caf\u00e9 {escaped} end [" in logs.fast_line(1)


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ("", [], set()),
        ("log-payload: true", [], {"payload", "payload_printable", "stream"}),
        ("log-payload: true\nlog-packet: true", ["--no-log-payload"], {"packet", "packet_info"}),
    ],
)
def test_bytes_are_logged_only_when_asked_for(run, config, flags, expected):
    Path("weir.yaml").write_text(config)
    run("--config", "weir.yaml", *flags, check=True)
    assert Logs.read(Path("logs")).only(1).keys() & EVIDENCE == expected


def test_a_run_without_alerts_empties_both_logs(run):
    run(check=True)
    run(capture=write_packets(Path("quiet.pcap"), [datagram(b"quiet")]), check=True)
    assert Logs.read(Path("logs")) == Logs([], [])


def test_a_packet_whose_alerts_are_too_many_to_hold_loses_none(workspace):
    rules = [f'alert udp any any -> any any (content:"x"; sid:{sid};)' for sid in range(2, 100)]
    rules.append('drop udp any any -> any any (content:"x"; sid:1;)')
    logs = weir_logs(workspace, "\n".join(rules), [datagram(b"x" * 60000)], ips=True)
    assert [record["verdict"]["action"] for record in logs.records] == ["drop"] * 99
    assert len(logs.fast_lines) == 99


def test_a_full_disk_under_fast_log_is_an_error(run):
    Path("logs").mkdir()
    Path("logs/fast.log").symlink_to("/dev/full")
    assert_one_line_error(run(), "alerts are missing from logs/fast.log", "No space left")


def test_alerts_from_a_pipe_are_written_before_it_ends(weir_command):
    live = Path("live.pcap")
    os.mkfifo(live)
    command = [weir_command, "run", "-S", "test.rules", "-r", live, "-l", "logs"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL), live.open("wb", 0) as pipe:
        pipe.write(Path("test.pcap").read_bytes())
        fast_log, deadline = Path("logs/fast.log"), time.monotonic() + 60
        while not (fast_log.exists() and fast_log.stat().st_size):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        first = Path("logs/eve.json").read_text().splitlines()[0]
    assert json.loads(first)["alert"]["signature_id"] == 2


def test_the_summary_counts_what_parsers_were_handed(run, stats):
    Path("test.rules").write_text(PROTOCOL_RULES)
    write_packets(Path("test.pcap"), protocol_traffic())
    (row,) = (line for line in run(check=True).stdout.splitlines() if "protocol parsers" in line)
    assert int(row.split()[0]) == stats()["nic"]["followed"] > 0

"""Each action of a policy, on the kernel's own TCP and UDP."""

import socket

import pytest

from control_plane.drivers.interface import Change, Operation
from control_plane.p4_entries import Lpm, TableEntry
from control_plane.p4runtime.client import Client
from tests.live.instance import Datagrams, connect, curl, frames_at, has_data, mac_of
from tests.live.network import CLIENT, CLIENT6, SERVER, SERVER6, wait_until

HONEYPOT, HONEYPOT6 = "10.9.0.3", "fd09::3"
ATTACK, NOTICE, PLAIN = b"an attack", b"a notice", b"plain"
COLLECTOR = "collectors: {ids: {interface: c}}\n"
PROBE = "-H", "X-Test: a notice"


@pytest.fixture
def start(site, wire):
    def start(policy, *flags):
        return site.inline(
            wire, "test.rules", "--policy", site.write("policy.yaml", policy), *flags
        )

    return start


def test_permit_and_deny_depend_on_the_destination(wire, start):
    weir = start(f"""policy:
  - {{match: {{sid: 1}}, destination: {SERVER}, port: 9001, action: permit}}
  - {{match: {{sid: 2}}, port: 9002, action: deny}}
  - {{match: {{classtype: misspelt}}, action: deny}}
""")
    assert "no loaded rule has the classtype 'misspelt'" in weir.stderr
    passed = [Datagrams(wire, port).deliver(ATTACK, NOTICE) for port in (9000, 9001, 9002)]
    assert passed == [[NOTICE], [ATTACK, NOTICE], []]


def test_report_denies_and_shows_the_collector(wire, start):
    collector = wire.attach("c").packet_socket()
    start(f"{COLLECTOR}policy: [{{match: {{sid: 2}}, action: report, collector: ids}}]", "-i", "c")
    client, server = connect(wire, 7000)
    client.sendall(PLAIN)
    assert server.recv(100) == PLAIN
    client.sendall(NOTICE)
    for _ in "first", "retransmitted":
        assert collector.recv(2000).endswith(NOTICE)
    assert not has_data(server)


def test_mirror_copies_and_forwards(wire, start):
    collector = wire.attach("c").packet_socket()
    statement = "{match: {sid: 2}, action: mirror, collector: ids, lasts: packet}"
    start(f"{COLLECTOR}policy: [{statement}]", "-i", "c")
    payloads = [PLAIN, NOTICE, PLAIN, NOTICE + b" again"]
    assert Datagrams(wire).deliver(*payloads) == payloads
    assert [collector.recv(2000)[42:] for _ in range(2)] == payloads[1::2]


def test_mark_sets_the_dscp_of_a_flow(site, wire, start):
    site.nginx(wire.server)
    start("policy: [{match: {sid: 2}, action: mark, dscp: 46}]")
    at_server = wire.server.packet_socket()
    assert curl(wire, "/?plain").stdout == curl(wire, "/?marked", *PROBE).stdout == "www"
    requests = [frame for frame in frames_at(at_server) if b"GET" in frame]
    assert {(b"marked" in frame, frame[15] >> 2) for frame in requests} == {(False, 0), (True, 46)}


@pytest.mark.parametrize(("per", "expected"), [("flow", [4, 4]), ("entry", [4, 0])])
def test_rate_limit_passes_a_burst(wire, start, per, expected):
    # So slow a rate that time adds nothing to the burst, which holds four of these frames.
    start(f"""policy:
  - {{match: {{sid: 2}}, action: rate-limit, rate: 8bit/s, burst: 5000B, per: {per}}}
""")
    payloads = [NOTICE.ljust(1000)] * 10
    assert [len(Datagrams(wire, port).deliver(*payloads)) for port in (9000, 9001)] == expected


@pytest.mark.parametrize("server", [SERVER, f"[{SERVER6}]"])
def test_redirect_sends_the_attacker_to_the_honeypot(site, network, server):
    wire = network.wire(ipv6=True)
    trap = wire.attach("c", f"{HONEYPOT}/24", f"{HONEYPOT6}/64")
    www, honey = site.nginx(wire.server), site.nginx(trap, "honey")
    policy = f"""honeypots:
  trap: {{address: [{HONEYPOT}, "{HONEYPOT6}"], interface: c, mac: "{mac_of(trap)}"}}
policy: [{{match: {{sid: 2}}, action: redirect, honeypot: trap}}]
"""
    for address in CLIENT, CLIENT6:
        trap.ip(f"neigh add {address} lladdr {mac_of(wire.client)} dev eth0")
    weir = site.inline(wire, "test.rules", "--policy", site.write("p.yaml", policy), "-i", "c")
    assert curl(wire, host=server).stdout == "www"

    probe = wire.client.popen("curl", "-s", "--noproxy", "*", *PROBE, f"http://{server}/probe")
    wait_until(weir.alerts)
    probe.kill()
    # The kernels at both ends check the checksums, and curl the address of the replies.
    assert curl(wire, "/?next", host=server).stdout == "honey"
    wait_until(lambda: "next" in (honey / "access.log").read_text())
    assert len((www / "access.log").read_text().splitlines()) == 1


def test_bypass_and_the_block_list_change_with_policy_apply(site, wire, start):
    weir = start("select: [{protocol: udp, port: 9001, scan: bypass}]")
    inspected, bypassed = Datagrams(wire), Datagrams(wire, 9001)
    assert (inspected.passes(ATTACK), bypassed.passes(ATTACK)) == (False, True)

    wire.client.ip("address add 10.9.0.77/24 dev eth0")
    listed = wire.client.socket(kind=socket.SOCK_DGRAM)
    listed.bind(("10.9.0.77", 0))

    def reaches_server():
        listed.sendto(PLAIN, (SERVER, 9000))
        return inspected.deliver() == [PLAIN]

    site.write("list.txt", "# As published.\n10.9.0.77\n2001:db8::/32\n")
    site.write("policy.yaml", "block: {files: [list.txt]}")
    said = weir.command("policy", "apply", "policy.yaml", "--dry-run").stdout
    assert "block_source_v4: 1 added" in said
    assert reaches_server()
    assert said.startswith(weir.command("policy", "apply", "policy.yaml").stdout)
    assert not reaches_server()
    assert not bypassed.passes(ATTACK)
    assert weir.command("policy", "apply", "policy.yaml").stdout == "Nothing to change.\n"

    site.write("policy.yaml", "classifiers: {broken: '('}")
    assert "policy.yaml:1" in weir.command("policy", "apply", "policy.yaml", check=False).stderr
    assert not reaches_server()


def test_a_new_classifier_is_enforced_and_logged(site, wire, start):
    weir = start("")
    site.write(
        "policy.yaml",
        "classifiers: {card: {pattern: '\\d{4}-\\d{4}', log: true}}\n"
        "policy: [{match: {classifier: card}, action: deny}]",
    )
    assert "classifiers: replaced" in weir.command("policy", "apply", "policy.yaml").stdout
    client, server = connect(wire, 7000)
    client.sendall(b"1234-")
    assert server.recv(100) == b"1234-"
    client.sendall(b"5678")
    alert = wait_until(weir.alerts)[0]
    assert (alert["alert"]["signature"], alert["alert"]["action"]) == ("card", "blocked")
    assert (alert["src_ip"], alert["dest_port"]) == (CLIENT, 7000)
    assert not has_data(server)
    assert weir.stop()["host_packets"] == 0


def test_policy_apply_leaves_another_controllers_entry(site, wire, start):
    weir = start("block: {addresses: [192.0.2.1]}")
    foreign = TableEntry("block_source_v4", {"address": Lpm(0xC0000202, 32)}, "block", {})
    with Client(weir.status()["p4runtime"][0]) as controller:
        controller.write([Change(Operation.INSERT, foreign)])
    weir.command("policy", "apply", site.write("policy.yaml", ""))
    with Client(weir.status()["p4runtime"][0]) as controller:
        assert [record.entry for record in controller.read("block_source_v4")] == [foreign]


def test_an_urgent_byte_reaches_the_server_in_its_place(site, wire):
    site.inline(wire, "test.rules")
    client, server = connect(wire, 7000)
    client.send(b"an att!", socket.MSG_OOB)
    client.sendall(b"ack")
    client.shutdown(socket.SHUT_WR)
    assert server.makefile("rb").read() == b"an att!ack"

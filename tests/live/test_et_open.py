"""curl and nginx through all of ET Open, unedited, with a policy that denies a classtype."""

import contextlib
import filecmp
import http.client
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.live.instance import Datagrams, curl, frames_at
from tests.live.network import SERVER, wait_until
from tests.support.rule_sets import all_et_open_compiled

POLICY = "policy:\n  - match: {classtype: attempted-admin}\n    action: deny\n"
SHELLSHOCK = "X-Test: () { :;}; /bin/bash -c id"
ET_SHELLSHOCK, SNORT_SHELLSHOCK, ET_SQLMAP = 2019232, 31978, 2008538
RELOADS = 20


@pytest.fixture(scope="session")
def et_open(namespaces, shared, tmp_path_factory):
    return all_et_open_compiled(shared, tmp_path_factory.getbasetemp())[0]


@pytest.fixture
def weir(site, wire, et_open):
    return site.inline(wire, et_open, "--policy", site.write("policy.yaml", POLICY))


def from_outside(wire):
    """ET's rules tell $EXTERNAL_NET from the private addresses. Returns such a client address."""
    wire.client.ip("address add 192.0.2.1/32 dev eth0")
    wire.server.ip("route add 192.0.2.1/32 dev eth0")
    return "192.0.2.1"


def test_downloads_arrive_and_a_denied_classtype_never_does(site, wire, weir):
    www, outside = site.nginx(wire.server), ("--interface", from_outside(wire))
    (www / "large").write_bytes(os.urandom(100_000_000))
    curl(wire, "/large", "-o", site.folder / "copy", *outside)
    assert filecmp.cmp(www / "large", site.folder / "copy", shallow=False)
    (www / "large").unlink()
    (site.folder / "copy").unlink()

    assert curl(wire, "/", "-A", "sqlmap/1.7", *outside).stdout == "www"
    assert ET_SQLMAP in wait_until(weir.sids)

    at_server = wire.server.packet_socket()
    for agent in "curl", "sqlmap/1.7":
        denied = weir.stats()["outcomes"]["denied"]
        flags = "-sS", "--noproxy", "*", "-A", agent, "-H", SHELLSHOCK, *outside
        attacker = wire.client.popen("curl", *flags, f"http://{SERVER}/attack")
        wait_until(lambda n=denied: weir.stats()["outcomes"]["denied"] >= n + 3, "retransmissions")
        assert attacker.poll() is None
        attacker.kill()
    assert curl(wire, "/index.html", *outside).stdout == "www"

    frames = frames_at(at_server)
    assert any(b"GET /index.html" in frame for frame in frames)
    assert not any(b"/attack" in frame for frame in frames)
    assert "/attack" not in (www / "access.log").read_text()

    weir.stop()
    attacks = [each for each in weir.alerts() if each["http"]["url"] == "/attack"]
    assert {ET_SHELLSHOCK, ET_SQLMAP} <= {each["alert"]["signature_id"] for each in attacks}
    assert {each["verdict"]["action"] for each in attacks} == {"drop"}


def megabytes(weir):
    def resident(pid):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024

    return {role: resident(pid) for role, pid in weir.status()["pids"].items()}


def keep_busy(wire, source, stop):
    """A transfer and datagrams in lockstep, so that no queue overflows on a slow machine.

    Returns the number of rounds. The requests go by the host matcher.
    """
    flow = Datagrams(wire, 53)
    query = b"\0\1\1\0\0\1\0\0\0\0\0\0\7example\3org\0\0\1\0\1"
    client = http.client.HTTPConnection(SERVER)
    client.sock = wire.client.socket()
    client.sock.connect((SERVER, 80))
    rounds = 0
    while not stop.wait(0.01):
        assert flow.passes(query)
        client.request("GET", "/piece")
        assert client.getresponse().read() == source
        rounds += 1
    return rounds


def test_twenty_reloads_lose_no_packet_no_memory_and_no_attack(site, wire, weir, shared, et_open):
    snort = site.folder / "snort.bundle"
    site.command("compile", "-S", shared / "data/rules/snort3-community", "-o", snort)
    www, piece = site.nginx(wire.server), os.urandom(30_000)
    (www / "piece").write_bytes(piece)
    outside = from_outside(wire)

    stop = threading.Event()
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:
        stack.callback(stop.set)
        traffic = pool.submit(keep_busy, wire, piece, stop)
        # The first use of each bank, and of a rule, takes memory that stays.
        for rules in snort, et_open:
            weir.command("reload", "-S", rules)
        before = megabytes(weir)
        for number in range(RELOADS):
            weir.command("reload", "-S", (snort, et_open)[number % 2])
        after = megabytes(weir)
        stop.set()
        assert traffic.result() > RELOADS

    stats = weir.stats()
    assert stats["port_drops"] == stats["nic"]["verdicts_lost"] == 0
    assert stats["outcomes"]["denied"] == stats["outcomes"]["fault"] == 0
    assert stats["generations"] == stats["host_generations"] == [RELOADS + 2]
    # The smaller rule set takes more than this, so not even one copy was kept.
    for role in before:
        assert after[role] < before[role] + 9, (before, after)

    request = f"GET /attack HTTP/1.1\r\nHost: a\r\n{SHELLSHOCK}\r\n\r\n".encode()
    cut = request.index(b") {")
    for rules, sid in (snort, SNORT_SHELLSHOCK), (et_open, ET_SHELLSHOCK):
        attacker = wire.client.socket()
        attacker.bind((outside, 0))
        attacker.connect((SERVER, 80))
        attacker.sendall(request[:cut])
        weir.command("reload", "-S", rules)
        attacker.sendall(request[cut:])
        wait_until(lambda sid=sid: sid in weir.sids(), f"sid {sid}")
    assert curl(wire).stdout == "www"
    assert "/attack" not in (www / "access.log").read_text()

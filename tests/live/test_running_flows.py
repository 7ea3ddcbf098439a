"""One HTTP connection that outlives its host matcher, or the rules that it began under."""

import os
import signal
from pathlib import Path

import pytest

from tests.live.instance import connect, has_data
from tests.live.network import DEADLINE, wait_until

HTTP_RULE = 'drop http any any -> any any (http.uri; content:"/attack"; sid:7;)\n'
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 3000\r\n\r\n" + b"x" * 3000


def request(path):
    return b"GET %s HTTP/1.1\r\nHost: example\r\n\r\n" % path


def expect(receiver, data):
    receiver.settimeout(DEADLINE)
    assert receiver.makefile("rb").read(len(data)) == data


def deliver(sender, receiver, data):
    sender.sendall(data)
    expect(receiver, data)


def has_stopped(pid):
    """A signal takes a moment, in which a worker would still answer."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    return all("State:\tT" in (thread / "status").read_text() for thread in threads)


def expect_a_denial(weir, server):
    assert wait_until(weir.sids)[0] == 7
    wait_until(lambda: weir.stats()["outcomes"]["denied"] >= 2, "a retransmission")
    assert not has_data(server)


@pytest.mark.parametrize("failure", ["open", "closed"])
def test_a_followed_connection_outlives_the_host(site, wire, failure):
    weir = site.inline(wire, site.write("http.rules", HTTP_RULE), f"--host-failure={failure}")
    client, server = connect(wire, 8000)
    deliver(client, server, request(b"/first"))
    deliver(server, client, RESPONSE)

    # The request may still reach the stopped host, and is then lost with it.
    pid = weir.status()["pids"]["host-matcher"]
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: has_stopped(pid), "the host to stop")
    client.sendall(request(b"/second"))
    wait_until(lambda: weir.stats()["nic"]["host_down"], "the request to find no host")
    if failure == "open":
        expect(server, request(b"/second"))
    assert not has_data(server)

    os.kill(pid, signal.SIGKILL)
    weir.wait_for_host("up")
    if failure == "closed":
        expect(server, request(b"/second"))
    deliver(server, client, RESPONSE)
    client.sendall(request(b"/attack"))
    expect_a_denial(weir, server)


@pytest.mark.parametrize("earlier_requests", [0, 100])
def test_half_a_request_meets_the_first_http_rule(site, wire, earlier_requests):
    weir = site.inline(wire, "test.rules")
    client, server = connect(wire, 8000)
    for _ in range(earlier_requests):
        deliver(client, server, request(b"/first"))
        deliver(server, client, RESPONSE)
    deliver(client, server, request(b"/attack")[:8])

    weir.command("reload", "-S", site.write("http.rules", HTTP_RULE))
    client.sendall(request(b"/attack")[8:])
    expect_a_denial(weir, server)

"""DeepMatch's three applications, as examples/ has them."""

from pathlib import Path

import pytest

from tests.live.instance import connect, curl, frames_at, has_data, mac_of
from tests.live.network import CLIENT, SERVER, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"
AF41, AF11 = 34, 10
SMALL, LARGE = "s" * 9_999, "L" * 10_000

SECURITY_RULES = """\
alert http any any -> any any (http.uri; content:"/beacon"; classtype:trojan-activity; sid:1;)
alert http any any -> any any (http.uri; content:"/inject"; \\
    classtype:web-application-attack; sid:2;)
"""


@pytest.fixture
def redis(site, wire):
    """Runs redis-cli with commands on one connection, and returns its answers."""
    flags = "--bind", SERVER, "--protected-mode", "no", "--save", "", "--dir", site.folder
    wire.server.popen("redis-server", *flags, "--logfile", "redis.log")
    wire.server.wait_for_listener(6379)

    def redis(*commands):
        return wire.client.run("redis-cli", "-h", SERVER, input="\n".join(commands)).stdout.split()

    return redis


def payload(frame):
    return frame[34 + (frame[46] >> 4) * 4 :]


def test_redis_objects_are_marked_by_size(site, wire, redis):
    weir = site.inline(wire, "test.rules", "--policy", EXAMPLES / "redis.yaml")
    assert redis(f"SET small {SMALL}", f"SET large {LARGE}") == ["OK", "OK"]
    at_client = wire.client.packet_socket()
    assert redis("GET small", "GET large", "GET small") == [SMALL, LARGE, SMALL]

    frames = frames_at(at_client)
    assert {frame[15] >> 2 for frame in frames if b"s" * 50 in frame} == {AF41}
    assert {frame[15] >> 2 for frame in frames if b"L" * 50 in frame} == {AF11}
    assert weir.stop()["host_packets"] == 0


def test_only_gets_reach_the_collector(site, wire, redis):
    collector = wire.attach("collector0").packet_socket()
    policy = "--policy", EXAMPLES / "telemetry.yaml"
    weir = site.inline(wire, "test.rules", "-i", "collector0", *policy)
    commands = "SET a 1", "GET a", "INCR a", 'SET b "an attack"', "GET b", "PING"
    assert redis(*commands) == ["OK", "1", "2", "OK", "an", "attack", "PONG"]

    assert weir.stop()["host_packets"] == 0
    gets = [b"*2\r\n$3\r\nGET\r\n$1\r\n%s\r\n" % key for key in (b"a", b"b")]
    assert list(map(payload, frames_at(collector))) == gets


def test_the_security_policy(site, wire):
    collector = wire.attach("collector0").packet_socket()
    trap = wire.attach("honeypot0", "10.0.99.2/24")
    trap.ip(
        "link set dev eth0 address 02:00:00:00:00:99",
        "route add default dev eth0",
        f"neigh add {CLIENT} lladdr {mac_of(wire.client)} dev eth0",
    )
    www, _ = site.nginx(wire.server), site.nginx(trap, "honey")
    flags = "-i", "collector0", "-i", "honeypot0", "--policy", EXAMPLES / "security.yaml"
    weir = site.inline(wire, site.write("security.rules", SECURITY_RULES), *flags)
    assert curl(wire).stdout == "www"

    client, server = connect(wire, 7000)
    client.sendall(b"4111 1111 ")
    assert server.recv(100) == b"4111 1111 "
    client.sendall(b"1111 1111")
    # The server's ACK of the first part may come late, and is then reported too.
    assert next(filter(None, iter(lambda: payload(collector.recv(2000)), None))) == b"1111 1111"
    assert wait_until(weir.alerts)[0]["alert"]["signature"] == "card-number"
    assert not has_data(server)

    for sid, path, answerer in (1, "beacon", "www"), (2, "inject", "honey"):
        attacker = wire.client.popen("curl", "-s", "--noproxy", "*", f"http://{SERVER}/{path}")
        wait_until(lambda sid=sid: sid in weir.sids())
        attacker.kill()
        assert curl(wire).stdout == answerer
        assert path not in (www / "access.log").read_text()

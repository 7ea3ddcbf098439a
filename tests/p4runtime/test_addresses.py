import socket
import stat
import subprocess

import grpc
import pytest

from control_plane.errors import CommandError, UsageError
from control_plane.p4runtime.addresses import Tls, check_address
from control_plane.p4runtime.client import Client
from control_plane.p4runtime.server import serve
from control_plane.p4runtime.stubs import p4r, p4r_grpc
from tests.p4runtime.controller import DEADLINE, refusal


@pytest.fixture
def loopback():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def identities(tmp_path_factory):
    """A server and a client that one authority vouches for, and a stranger who trusts it."""
    folder = tmp_path_factory.mktemp("tls")

    def make(name, signing=""):
        command = (
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
            f"-subj /CN={name} -keyout {name}.key -out {name}.pem {signing}"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return Tls(folder / f"{name}.pem", folder / f"{name}.key", folder / "ca.pem")

    make("ca")
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    return make("server", signed), make("client", signed), make("stranger")


def answers(address, tls=None):
    with Client(address, tls) as client:
        return "vlans" in client.schema.tables.by_name


def test_the_socket_is_its_owners_alone(rig):
    assert stat.S_IMODE((rig.folder / "p4runtime.sock").stat().st_mode) == 0o600


def test_a_path_may_hold_any_character(rig):
    path = rig.folder / "50% of a?b#c é"
    rig.callback(serve(rig.switch, [f"unix:{path}"]).stop)
    assert path.is_socket()
    assert answers(str(path))


def test_only_a_dead_socket_is_replaced(rig):
    with pytest.raises(CommandError, match="another server listens"):
        serve(rig.switch, [rig.address])
    with pytest.raises(CommandError, match="not a socket"):
        serve(rig.switch, [str(rig.journal)])
    dead = str(rig.folder / "dead")
    with socket.socket(socket.AF_UNIX) as left:
        left.bind(dead)
    with pytest.raises(CommandError, match="no answer from Weir"):
        answers(dead)
    rig.callback(serve(rig.switch, [dead]).stop)
    assert answers(dead)
    assert answers(rig.address)


def test_loopback_needs_no_tls_and_is_not_shared(rig, loopback):
    rig.callback(serve(rig.switch, [loopback]).stop)
    assert answers(loopback)
    with pytest.raises(CommandError, match="cannot listen"):
        serve(rig.switch, [loopback])


def test_only_loopback_passes_without_tls(identities):
    for address in "localhost:9559", "127.1.2.3:9559", "[::1]:9559":
        check_address(address, None)
    for address in "0.0.0.0:9559", "[::]:9559", "192.0.2.1:9559", "127.0.0.1.example:9559":
        with pytest.raises(UsageError, match="needs TLS with client certificates"):
            check_address(address, None)
        check_address(address, identities[0])
    for address in "", "9559", ":9559", "localhost:0", "localhost:65536", "unix-abstract:1":
        with pytest.raises(UsageError, match="HOST:PORT"):
            check_address(address, identities[0])
    with pytest.raises(UsageError, match="at most 107"):
        check_address("/" + "x" * 107, None)


def test_the_server_applies_that_rule(rig, network):
    with pytest.raises(UsageError, match="needs TLS"):
        network.namespace().call(serve, rig.switch, ["0.0.0.0:9559"])


def test_tls_lets_in_only_certified_clients(rig, loopback, identities):
    server, client, stranger = identities
    rig.callback(serve(rig.switch, [loopback], server).stop)
    assert answers(loopback, client)
    for tls in None, stranger:
        with pytest.raises(CommandError, match="no answer"):
            answers(loopback, tls)
    anonymous = grpc.ssl_channel_credentials(server.client_ca.read_bytes())
    with grpc.secure_channel(loopback, anonymous, [("grpc.enable_http_proxy", 0)]) as channel:
        ask = p4r_grpc.P4RuntimeStub(channel).Capabilities
        assert refusal(ask, p4r.CapabilitiesRequest(), timeout=DEADLINE) == "UNAVAILABLE"


def test_a_bad_tls_file_is_named(identities):
    server, client, _ = identities
    for tls, complaint in [
        (Tls(server.certificate, client.key, server.client_ca), "client.key are not"),
        (Tls(server.certificate, server.key, server.key), "server.key: holds no certificate"),
        (Tls(server.certificate, server.key.with_name("lost"), server.key), "lost: No such file"),
    ]:
        with pytest.raises(CommandError, match=complaint):
            check_address("127.0.0.1:9559", tls)

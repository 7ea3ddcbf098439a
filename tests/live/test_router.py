"""examples/router between two subnets, with the kernel's own IP at both ends."""

import shlex
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from p4src.compile import Program
from tests.live.instance import Datagrams, curl, mac_of
from tests.live.network import SERVER, Wire
from tests.p4.harness import ROOT, compiled, translate

ROUTER = Program(ROOT / "examples/router/router.p4")
CLIENT = "10.8.0.1"
P4RUNTIME = "127.0.0.1:9559"
ROUTER_MAC = "02:00:00:00:00:01"
NO_OPERATIONS = b"\x01" * 4


@pytest.fixture
def router_program(namespaces, build_dir, tmp_path):
    """What `make P4=` builds, for less: weir-dpdk's objects, linked with the router's pipeline."""
    target = "targets/dpdk/weir-dpdk"
    ninja = [Path(sysconfig.get_path("scripts"), "ninja"), "-t", "commands", "-s", target]
    link = shlex.split(subprocess.check_output(ninja, cwd=build_dir, text=True))
    program = tmp_path / "weir-dpdk"
    output = link.index(target)
    sources = translate(tmp_path, *compiled(ROUTER))
    link[output : output + 1] = [program, "-D_GNU_SOURCE", f"-I{tmp_path}", f"-I{ROOT}", *sources]
    subprocess.run(link, cwd=build_dir, check=True)
    return program


def subnet(network, middle, port, address):
    end = network.attach(middle, port, f"{address}/24")
    gateway = f"{address.rpartition('.')[0]}.254"
    end.ip(f"neigh add {gateway} lladdr {ROUTER_MAC} dev eth0", f"route add default via {gateway}")
    return end


def test_it_routes_and_inspects(router_program, network, site):
    middle = network.namespace()
    client, server = subnet(network, middle, "a", CLIENT), subnet(network, middle, "b", SERVER)
    wire = Wire(network, client, middle, server)
    site.environment |= {"WEIR_DPDK": str(router_program), "WEIR_P4_JSON": str(ROUTER.bmv2_json)}
    weir = site.inline(wire, "test.rules", "--p4runtime", P4RUNTIME)
    routes = [
        ("10.0.0.0/8", 0, ROUTER_MAC, mac_of(client)),
        ("10.9.0.0/24", 1, ROUTER_MAC, mac_of(server)),
    ]
    for route in routes:
        middle.run(sys.executable, ROUTER.source.with_name("add_route.py"), P4RUNTIME, *route)

    datagrams, arrivals = Datagrams(wire), server.packet_socket()
    datagrams.sender.setsockopt(socket.IPPROTO_IP, socket.IP_TTL, 1)
    datagrams.sender.send(b"expires")
    datagrams.sender.setsockopt(socket.IPPROTO_IP, socket.IP_TTL, 9)
    assert datagrams.deliver(b"plain", b"an attack", b"a notice") == [b"plain", b"a notice"]
    frame = arrivals.recv(2000)
    assert (frame[6:12].hex(":"), frame[22]) == (ROUTER_MAC, 8)

    # Fragments wait at the host, so a marker could overtake them.
    datagrams.sender.send(bytes(4000))
    assert datagrams.receiver.recv(5000) == bytes(4000)
    datagrams.sender.setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS, NO_OPERATIONS)
    assert datagrams.passes(b"with options")
    site.nginx(server)
    assert curl(wire).stdout == "www"
    weir.stop()
    assert sorted(weir.sids()) == [1, 2]

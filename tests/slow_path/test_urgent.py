"""Inline, no receiver is told to take a byte out of the stream that was inspected."""

import pytest
from scapy.layers.inet import IP, TCP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

from tests.slow_path.layers import cut, vxlan

LINK = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
V4, V6 = IP(src="10.0.0.1", dst="10.0.0.2"), IPv6(src="2001:db8::1", dst="2001:db8::2")


def segment(flags, pointer=0, ip=V4):
    return bytes(LINK / ip / TCP(flags=flags, urgptr=pointer) / b"an attack! in pieces")


@pytest.mark.parametrize("ip", [V4, V6], ids=["IPv4", "IPv6"])
def test_the_flag_is_cleared_and_the_checksum_holds(run, ip):
    frames = [segment("PAU", pointer, ip) for pointer in (10, 0, 0xFFFF)]
    assert run(frames, "--ips").forwarded == [segment("PA", ip=ip)] * 3
    assert run(frames).forwarded == frames


@pytest.mark.parametrize("wrap", [cut, lambda frame: [vxlan(frame)]], ids=["fragments", "tunnel"])
def test_what_cannot_be_edited_is_dropped(run, wrap):
    plain = wrap(segment("PA"))
    assert run(plain, "--ips").forwarded == plain
    assert run(wrap(segment("PAU", 10)), "--ips").forwarded == []

"""Scapy judges the frame builder, on which every end-to-end test rests."""

import pytest
from scapy.layers.inet import ICMP as ScapyIcmp
from scapy.layers.inet import IP
from scapy.layers.inet import TCP as ScapyTcp
from scapy.layers.inet import UDP as ScapyUdp
from scapy.layers.inet6 import ICMPv6EchoRequest
from scapy.layers.l2 import Ether

from tests.support.frames import ICMP, ICMPV6, TCP, UDP, Packet

IPV6 = {"source": "2001:db8::1", "destination": "2001:db8::2"}


@pytest.mark.parametrize("bad_checksum", [False, True])
@pytest.mark.parametrize(
    ("fields", "layer"),
    [
        ({"protocol": TCP}, ScapyTcp),
        ({"protocol": TCP, "vlans": (3, 4), "ip_options": b"\1", "tcp_options": b"\1"}, ScapyTcp),
        ({"protocol": TCP, "ip_options": b"\1\5" + bytes(5), **IPV6}, ScapyTcp),
        ({"protocol": UDP}, ScapyUdp),
        ({"protocol": UDP, **IPV6}, ScapyUdp),
        ({"protocol": ICMP}, ScapyIcmp),
        ({"protocol": ICMPV6, "icmp_type": 128, **IPV6}, ICMPv6EchoRequest),
    ],
)
def test_scapy_computes_the_same_checksums(fields, layer, bad_checksum):
    frame = Packet(payload=b"odd", bad_checksum=bad_checksum, **fields).frame()
    parsed = Ether(frame)
    delattr(parsed[layer], "cksum" if layer is ICMPv6EchoRequest else "chksum")
    if IP in parsed:
        del parsed[IP].chksum
    assert (bytes(parsed) == frame) != bad_checksum

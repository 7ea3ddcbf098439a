"""What weir.p4's parser tells the extern."""

import random

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import (
    ICMPv6EchoRequest,
    IPv6,
    IPv6ExtHdrDestOpt,
    IPv6ExtHdrFragment,
    IPv6ExtHdrHopByHop,
    IPv6ExtHdrRouting,
    PadN,
)
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether

from tests.p4.nic import HOST_HEADER, OUT_PORT, C, configure

ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
V4 = IP(src="192.0.2.1", dst="198.51.100.2")
V6 = IPv6(src="2001:db8:1:2:3:4:5:6", dst="2001:db8:a:b:c:d:e:f")
SEGMENT = TCP(sport=1234, dport=80, seq=0x89ABCDEF, ack=0x01234567, flags="PA") / b"payload"
DATAGRAM = UDP(sport=1234, dport=5353) / b"payload"


def changed(layer, **fields):
    layer = layer.copy()
    for name, value in fields.items():
        setattr(layer, name, value)
    return layer


def v4_options(size):
    return changed(V4, options=[IPOption_NOP()] * size)


def whole(protocol, l3, l4, payload, **more):
    offsets = {"l3_offset": l3, "l4_offset": l4, "payload_offset": payload}
    return {"shape": C.SHAPE_WHOLE, "protocol": protocol, **offsets, **more}


def fragment(payload):
    fields = {"shape": C.SHAPE_FRAGMENT, "payload_offset": payload, "source_port": 0}
    return {"layer": C.LAYER_FRAGMENT, **fields}


MALFORMED = {"shape": C.SHAPE_MALFORMED}
WRAPPER = {"layer": C.LAYER_WRAPPER}
TCP_FIELDS = {
    "source_port": 1234,
    "destination_port": 80,
    "tcp_sequence": 0x89ABCDEF,
    "tcp_acknowledgement": 0x01234567,
    "tcp_flags": 0x18,
}
V4_FIELDS = {
    "ip_version": 4,
    **{f"{side}_{word}": 0 for side in ("source", "destination") for word in (0, 1)},
    "source_2": 0xFFFF,
    "source_3": 0xC0000201,
    "destination_2": 0xFFFF,
    "destination_3": 0xC6336402,
}
V6_FIELDS = {
    "ip_version": 6,
    "source_0": 0x20010DB8,
    "source_1": 0x00010002,
    "source_2": 0x00030004,
    "source_3": 0x00050006,
    "destination_0": 0x20010DB8,
    "destination_1": 0x000A000B,
    "destination_2": 0x000C000D,
    "destination_3": 0x000E000F,
}
TWO_TAGS = {"outer_vlan": 4095, "inner_vlan": 7}

CASES = {
    "tcp": (ETHER / V4 / SEGMENT, whole(6, 14, 34, 54, ip_end=61, **V4_FIELDS, **TCP_FIELDS)),
    "tcp6": (ETHER / V6 / SEGMENT, whole(6, 14, 54, 74, ip_end=81, **V6_FIELDS, **TCP_FIELDS)),
    "tcp options": (ETHER / V4 / TCP(options=[("MSS", 1460)]), whole(6, 14, 34, 58)),
    "udp": (ETHER / V4 / DATAGRAM, whole(17, 14, 34, 42, destination_port=5353, tcp_flags=0)),
    "icmp": (ETHER / V4 / ICMP(), whole(1, 14, 34, 42, source_port=0, destination_port=0)),
    "icmp6": (ETHER / V6 / ICMPv6EchoRequest(), whole(58, 14, 54, 62)),
    "other protocol": (ETHER / changed(V4, proto=51) / b"abcd", whole(51, 14, 34, 34)),
    **{
        f"tunnel {protocol}": (
            ETHER / changed(V4, proto=protocol) / b"abcd",
            whole(protocol, 14, 34, 34, layer=C.LAYER_TUNNEL),
        )
        for protocol in (4, 41, 47)
    },
    **{
        f"tunnel {end} {port}": (
            ETHER / V4 / changed(DATAGRAM, **{end: port}),
            whole(17, 14, 34, 42, layer=C.LAYER_TUNNEL),
        )
        for end in ("sport", "dport")
        for port in (3544, 4789, 6081)
    },
    **{
        f"ethertype {kind:x} after {tags}": (
            bytes(12) + b"\x81\0\0\1" * tags + kind.to_bytes(2) + bytes(46),
            WRAPPER,
        )
        for kind in (0x8847, 0x8848, 0x8864, 0x88E7, 0x8903, 0x8926, 0x894F)
        for tags in range(3)
    },
    "padding": (bytes(ETHER / V4 / DATAGRAM) + bytes(11), {"ip_end": 49}),
    "offload": (ETHER / changed(V4, len=0) / SEGMENT, whole(6, 14, 34, 54, ip_end=0)),
    "offload6": (ETHER / changed(V6, plen=0) / SEGMENT, whole(6, 14, 54, 74, ip_end=0)),
    "vlan": (
        ETHER / Dot1Q(prio=7, vlan=5) / V4 / DATAGRAM,
        whole(17, 18, 38, 46, outer_vlan=5, inner_vlan=0),
    ),
    "vlan6": (ETHER / Dot1Q(vlan=5) / V6 / DATAGRAM, whole(17, 18, 58, 66, outer_vlan=5)),
    **{
        f"tags {outer:x} {inner:x}": (
            changed(ETHER, type=outer)
            / Dot1Q(vlan=4095, type=inner)
            / Dot1Q(vlan=7)
            / V4
            / DATAGRAM,
            whole(17, 22, 42, 50, **TWO_TAGS),
        )
        for outer, inner in [(0x8100, 0x88A8), (0x88A8, 0x9100), (0x9100, 0x8100)]
    },
    "qinq6": (
        ETHER / Dot1AD(vlan=4095) / Dot1Q(vlan=7) / V6 / DATAGRAM,
        whole(17, 22, 62, 70, **TWO_TAGS),
    ),
    **{
        f"third tag {tag:x}": (ETHER / Dot1Q() / Dot1Q(type=tag) / Dot1Q() / V4, WRAPPER)
        for tag in (0x8100, 0x88A8, 0x9100)
    },
    **{
        f"options {size}": (
            ETHER / v4_options(size) / SEGMENT,
            whole(6, 14, 34 + size, 54 + size, **TCP_FIELDS),
        )
        for size in range(4, 44, 4)
    },
    "first fragment": (ETHER / changed(V4, flags="MF") / SEGMENT, fragment(34)),
    "last fragment": (ETHER / changed(V4, frag=4096) / SEGMENT, fragment(34)),
    "dont fragment": (ETHER / changed(V4, flags="DF") / SEGMENT, whole(6, 14, 34, 54)),
    "fragment6": (ETHER / V6 / IPv6ExtHdrFragment(m=1) / SEGMENT, fragment(54)),
    "atomic fragment": (ETHER / V6 / IPv6ExtHdrFragment() / SEGMENT, WRAPPER),
    "authentication": (ETHER / changed(V6, nh=51) / bytes(24), WRAPPER),
    "extension, fragment": (
        ETHER / V6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrFragment(offset=1) / SEGMENT,
        fragment(62),
    ),
    **{
        extension.__name__: (
            ETHER / V6 / extension() / SEGMENT,
            whole(6, 14, 62, 82, **TCP_FIELDS),
        )
        for extension in (IPv6ExtHdrHopByHop, IPv6ExtHdrRouting, IPv6ExtHdrDestOpt)
    },
    "long extension": (
        ETHER / V6 / IPv6ExtHdrDestOpt(options=[PadN(optdata=bytes(20))]) / SEGMENT,
        whole(6, 14, 78, 98, **TCP_FIELDS),
    ),
    "longest extension": (
        ETHER / V6 / IPv6ExtHdrRouting(addresses=["::1"] * 16) / DATAGRAM,
        whole(17, 14, 318, 326),
    ),
    "overlong extension": (
        ETHER / V6 / IPv6ExtHdrRouting(addresses=["::1"] * 17) / DATAGRAM,
        WRAPPER,
    ),
    **{
        f"second {extension.__name__}": (
            ETHER / V6 / IPv6ExtHdrDestOpt() / extension() / SEGMENT,
            WRAPPER,
        )
        for extension in (IPv6ExtHdrHopByHop, IPv6ExtHdrRouting, IPv6ExtHdrDestOpt)
    },
    "wrong version": (ETHER / changed(V4, version=5) / SEGMENT, MALFORMED),
    "wrong version6": (ETHER / changed(V6, version=4) / SEGMENT, MALFORMED),
    **{f"ihl {n}": (ETHER / changed(V4, ihl=n) / SEGMENT, MALFORMED) for n in range(5)},
    **{f"tcp offset {n}": (ETHER / V4 / TCP(dataofs=n), MALFORMED) for n in range(5)},
}


def assert_left_untouched(run, frame):
    assert (run.port, run.head, run.tail_offset, run.tail) == (OUT_PORT, b"", 0, bytes(frame))


def layer_of(run, frame):
    """Checks that the frame left as it came: for the wire, or behind the host header."""
    if run.port == OUT_PORT:
        assert_left_untouched(run, frame)
        return C.LAYER_NONE
    assert (run.port, run.frame[HOST_HEADER.size :]) == (C.HOST_PORT, bytes(frame))
    return HOST_HEADER.unpack(run.frame)["layer"]


@pytest.mark.parametrize("case", CASES)
def test_request(nic, case):
    frame, expected = CASES[case]
    # Whatever an earlier packet left in the request must not show.
    nic.send(ETHER / Dot1Q(vlan=9) / Dot1Q(vlan=9) / IPv6(src="ff::ff", dst="ff::ff") / TCP())
    run = nic.send(frame)
    fields = dict(expected)
    layer = fields.pop("layer", C.LAYER_NONE)
    assert layer_of(run, frame) == layer
    assert (run.request is None) == (layer == C.LAYER_WRAPPER)
    assert {name: getattr(run.request, name) for name in fields} == fields


@pytest.mark.parametrize("tags", [0, 1, 2])
def test_other_ethertypes_are_forwarded_uninspected(nic, tags):
    frame = bytes(12) + b"\x81\x00\x00\x01" * tags + b"\x08\x06" + bytes(28)
    run = nic.send(frame)
    assert run.request is None
    assert_left_untouched(run, frame)


@pytest.mark.parametrize(
    "case", ["tcp", "udp", "icmp", "icmp6", "qinq6", "options 40", "long extension"]
)
def test_every_truncation(nic, case):
    packet, expected = CASES[case]
    for length in range(len(packet) + 1):
        frame = bytes(packet)[:length]
        run = nic.send(frame)
        assert_left_untouched(run, frame)
        if length < expected["l3_offset"]:
            assert run.request is None
        else:
            is_cut = length < expected["payload_offset"]
            assert run.request.shape == (C.SHAPE_MALFORMED if is_cut else C.SHAPE_WHOLE)


def test_damaged_frames_leave_as_they_came(nic):
    # Inline, a frame that the damage has made urgent loses that flag.
    nic.load(configure(enforce=0))
    rng = random.Random(1)
    frames = [bytes(frame) for frame, _ in CASES.values()]
    for _ in range(2000):
        frame = bytearray(rng.choice(frames))
        for _ in range(rng.randrange(4)):
            frame[rng.randrange(12, min(len(frame), 70))] = rng.randrange(256)
        del frame[rng.randrange(2 * len(frame)) :]
        assert layer_of(nic.send(frame), frame) <= C.LAYER_TUNNEL

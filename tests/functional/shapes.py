"""A frame for each way through the parser. The differential test starts from these too."""

from scapy.contrib.geneve import GENEVE
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import ICMP, IPOption_NOP, fragment
from scapy.layers.inet6 import (
    ICMPv6EchoRequest,
    IPv6ExtHdrDestOpt,
    IPv6ExtHdrFragment,
    IPv6ExtHdrHopByHop,
    IPv6ExtHdrRouting,
    PadN,
    fragment6,
)
from scapy.layers.l2 import GRE, Dot1Q
from scapy.layers.ppp import PPP, PPPoE
from scapy.layers.vxlan import VXLAN
from scapy.packet import Raw

from tests.functional.packets import ether, ipv4, ipv6, new_port, tcp, udp

TAG_TYPES = 0x8100, 0x88A8, 0x9100
_AUTHENTICATION, _SHIM, _UDP = 51, 140, 17


def link(tags, ethertype):
    """Ethernet, a VLAN tag of each of these types, and then `ethertype`."""
    first, *rest = *tags, ethertype
    layers = ether(type=first)
    for vlan, kind in enumerate(rest, 10):
        layers /= Dot1Q(vlan=vlan, type=kind)
    return layers


def _plain(payload):
    return ipv4() / udp() / payload


def _framed(payload):
    return bytes(ether() / _plain(payload))


_BY_ETHERTYPE = {
    "ipv4": (0x0800, _plain),
    "ipv6": (0x86DD, lambda payload: ipv6() / udp() / payload),
    "mpls": (0x8847, lambda payload: MPLS(s=1) / _plain(payload)),
    "mpls-multicast": (0x8848, lambda payload: MPLS(s=1) / _plain(payload)),
    "pppoe": (0x8864, lambda payload: PPPoE() / PPP(proto=0x21) / _plain(payload)),
    "backbone": (0x88E7, lambda payload: bytes(4) + _framed(payload)),
    "fabric-path": (0x8903, lambda payload: bytes(2) + _framed(payload)),
    "vn-tag": (0x8926, lambda payload: bytes(4) + b"\x08\x00" + bytes(_plain(payload))),
    "nsh": (0x894F, lambda payload: b"\0\x02\x02\x01" + bytes(4) + bytes(_plain(payload))),
}


def _behind(tags, name):
    ethertype, build = _BY_ETHERTYPE[name]
    return lambda payload: link(tags, ethertype) / bytes(build(payload))


def _with_extensions(*extensions):
    """Each is a protocol number and a length in bytes. Their options are all padding."""

    def build(payload):
        numbers = [number for number, _ in extensions] + [_UDP]
        chain = b""
        for (number, length), following in zip(extensions, numbers[1:], strict=True):
            units = length // 4 - 2 if number == _AUTHENTICATION else length // 8 - 1
            chain += bytes([following, units]) + bytes(length - 2)
        transport = bytes(ipv6() / udp() / payload)[40:]
        return ether() / ipv6(nh=numbers[0]) / Raw(chain + transport)

    return build


def _in_udp(port, inner):
    return {
        f"to-{port}": lambda p: ether() / ipv4() / udp(dport=port) / bytes(inner(p)),
        f"from-{port}": lambda p: ether() / ipv4() / udp(sport=port, dport=new_port()) / inner(p),
    }


_EXTENSIONS = [(0, 8), (43, 8), (60, 8), (44, 8), (_AUTHENTICATION, 16), (_SHIM, 8)]

# Each takes a payload, which rules must find.
CARRIERS = {
    **{
        f"{depth}-tags-{name}": _behind([0x8100] * depth, name)
        for depth in range(3)
        for name in _BY_ETHERTYPE
    },
    **{
        f"{depth}-tags-{kind:x}": _behind([0x8100] * depth + [kind], "ipv4")
        for depth in range(3)
        for kind in TAG_TYPES
    },
    **{
        f"ipv4-options-{length}": lambda p, length=length: (
            ether() / ipv4(options=[IPOption_NOP()] * length) / udp() / p
        )
        for length in (4, 40)
    },
    **{f"extension-{each[0]}": _with_extensions(each) for each in _EXTENSIONS},
    **{f"second-extension-{each[0]}": _with_extensions((0, 8), each) for each in _EXTENSIONS[1:]},
    "second-hop-by-hop": _with_extensions((60, 8), (0, 8)),
    **{f"extension-of-{size}": _with_extensions((60, size)) for size in (256, 264, 272)},
    "tcp": lambda p: ether() / ipv4() / tcp() / p,
    "tcp-options": lambda p: ether() / ipv6() / tcp(options=[("Timestamp", (1, 2))]) / p,
    "icmp": lambda p: ether() / ipv4() / ICMP(id=new_port()) / p,
    "icmpv6": lambda p: ether() / ipv6() / ICMPv6EchoRequest(id=new_port(), data=p),
    "other-protocol": lambda p: ether() / ipv4(proto=253) / p,
    "ipv4-in-ipv4": lambda p: ether() / ipv4() / _plain(p),
    "ipv6-in-ipv4": lambda p: ether() / ipv4() / ipv6() / udp() / p,
    "gre": lambda p: ether() / ipv4() / GRE() / _plain(p),
    **_in_udp(3544, lambda p: ipv6() / udp() / p),
    **_in_udp(4789, lambda p: VXLAN(flags=8, vni=1) / _framed(p)),
    **_in_udp(6081, lambda p: GENEVE(proto=0x6558, vni=1) / _framed(p)),
}


def _ipv6_fragments(payload, *extensions):
    packet = ipv6()
    for extension in extensions:
        packet /= extension
    packet = packet / IPv6ExtHdrFragment(id=new_port()) / udp() / payload
    before_data = len(packet) - len(payload) - 8
    return [ether() / bytes(each) for each in fragment6(packet, before_data + 16)]


def _typed_ipv6(frames):
    for frame in frames:
        frame.type = 0x86DD
    return frames


# Each cuts a payload of 9 to 24 bytes in two.
FRAGMENTERS = {
    "ipv4": lambda p: [ether() / each for each in fragment(_plain(p), 16)],
    "ipv6": lambda p: _typed_ipv6(_ipv6_fragments(p)),
    "ipv6-behind-extensions": lambda p: _typed_ipv6(
        _ipv6_fragments(
            p, IPv6ExtHdrHopByHop(), IPv6ExtHdrDestOpt(options=[PadN()]), IPv6ExtHdrRouting()
        )
    ),
}

NOT_IP = {f"{depth}-tags": link([0x8100] * depth, 0x88B5) / bytes(46) for depth in range(3)}

MALFORMED = {
    "ipv4-version": lambda: link([], 0x0800) / bytes(ipv4(version=5) / udp()),
    "ipv4-header-length": lambda: ether() / ipv4(ihl=4) / udp(),
    "ipv4-cut": lambda: link([], 0x0800) / bytes(ipv4())[:12],
    "ipv6-version": lambda: link([], 0x86DD) / bytes(ipv6(version=5) / udp()),
    "tcp-header-length-0": lambda: ether() / ipv4() / tcp(dataofs=0),
    "tcp-header-length-4": lambda: ether() / ipv4() / tcp(dataofs=4),
    "tcp-cut": lambda: ether() / ipv4(proto=6) / bytes(10),
    "udp-checksum": lambda: ether() / ipv4() / udp(chksum=1) / b"words",
}

"""Wrappers and tunnels, alone and nested."""

import random
from dataclasses import replace

import pytest

from tests.slow_path.layers import (
    AUTHENTICATION,
    FRAGMENT,
    HOP_BY_HOP,
    OPTIONS,
    V4_ENDS,
    V6_ENDS,
    carried,
    cut,
    extended,
    extension,
    geneve,
    gre,
    in_udp,
    ip_in_ip,
    ip_of,
    mpls,
    plain_gre,
    ppp,
    pppoe,
    pptp,
    routed,
    tagged,
    vxlan,
)
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.frames import UDP, Packet

ATTACK = b"an attack in pieces"
ADDRESSES = {4: ("10.0.0.1", "192.0.2.1"), 6: ("2001:db8::1", "2001:db8::2")}
CHAIN = extension(HOP_BY_HOP), extension(OPTIONS, 16), extension(AUTHENTICATION, 24)

# Each makes a frame, or a list of them, from the inner frame.
FOR_BOTH_VERSIONS = {
    "three tags": lambda f: tagged(f, 1, 2, 3),
    "mpls": mpls,
    "mpls pseudowire": lambda f: mpls(f, bytes(4) + f),
    "pppoe": pppoe,
    "tagged pppoe": lambda f: tagged(pppoe(f), 5),
    "vn-tag": lambda f: f[:12] + b"\x89\x26" + bytes(4) + f[12:],
    "802.1ah": lambda f: f[:12] + b"\x88\xe7" + bytes(4) + f,
    "fabricpath": lambda f: f[:12] + b"\x89\x03" + bytes(2) + f,
    "nsh": lambda f: f[:12] + b"\x89\x4f\0\x02\x02\x03" + bytes(4) + f,
    "ip in ipv4": ip_in_ip,
    "ip in ipv6": lambda f: ip_in_ip(f, V6_ENDS),
    "gre": plain_gre,
    "gre over ipv6": lambda f: plain_gre(f, V6_ENDS),
    "gre ethernet": lambda f: gre(0xB000, 0x6558, bytes(12) + tagged(f, 9)),
    "gre source routes": lambda f: gre(0x4000, 0x6558, bytes(4) + b"\x08\0\0\x04hop!\0\0\0\0" + f),
    "gre ppp": lambda f: gre(0, 0x880B, ppp(f)[1:]),
    "pptp": pptp,
    "erspan 1": lambda f: gre(0, 0x88BE, f),
    "erspan 2": lambda f: gre(0x1000, 0x88BE, bytes(4) + b"\x10" + bytes(7) + f),
    "erspan 3": lambda f: gre(0x1000, 0x22EB, bytes(4) + b"\x20" + bytes(11) + f),
    "vxlan": vxlan,
    "vxlan over ipv6": lambda f: vxlan(f, V6_ENDS),
    "geneve": geneve,
    "nested": lambda f: mpls(geneve(pppoe(plain_gre(vxlan(f))))),
    "eight deep": lambda f: vxlan(vxlan(geneve(pptp(plain_gre(vxlan(geneve(plain_gre(f)))))))),
    "fragments": cut,
    "tagged fragments": lambda f: [tagged(piece, 1, 2, 3) for piece in cut(f)],
    "fragments in a tunnel": lambda f: [vxlan(piece) for piece in cut(f)],
    "a tunnel in fragments": lambda f: cut(plain_gre(f), 32),
    "fragments in fragments": lambda f: [
        outer for inner in cut(f) for outer in cut(vxlan(inner, V6_ENDS), 48)
    ],
}
FOR_IPV6 = {
    "teredo": lambda f: in_udp(3544, ip_of(f)),
    "teredo origin": lambda f: in_udp(3544, bytes(8) + ip_of(f)),
    "teredo authentication": lambda f: in_udp(3544, b"\0\x01\x01\x02" + bytes(20) + ip_of(f)),
    "chain": lambda f: extended(f, *CHAIN),
    "authentication": lambda f: extended(f, extension(AUTHENTICATION, 24)),
    "long extension": lambda f: extended(f, extension(OPTIONS, 1024)),
    "longest chain": lambda f: extended(f, CHAIN[0], extension(OPTIONS, 256)),
    "long chain, fragments": lambda f: [
        extended(p, extension(OPTIONS, 264), *CHAIN[1:]) for p in cut(f)
    ],
    "atomic fragment": lambda f: extended(f, extension(FRAGMENT)),
    "extension, fragments": lambda f: [extended(piece, CHAIN[0]) for piece in cut(f)],
    "chain, fragments": lambda f: [extended(piece, *CHAIN) for piece in cut(f)],
    "chain in fragments": lambda f: cut(extended(f, *CHAIN[1:])),
}
CASES = [
    *((name, version, wrap) for name, wrap in FOR_BOTH_VERSIONS.items() for version in (4, 6)),
    *((name, 6, wrap) for name, wrap in FOR_IPV6.items()),
]
UNKNOWN_TO_SURICATA = {("ip in ipv4", 4), ("erspan 3", 4), ("erspan 3", 6)}
UNKNOWN_TO_SURICATA |= {("teredo authentication", 6), ("eight deep", 4), ("eight deep", 6)}


def wrapped(wrap, *packets):
    results = (wrap(packet.frame()) for packet in packets)
    return [f for result in results for f in (result if isinstance(result, list) else [result])]


def datagram(payload, version=4):
    source, destination = ADDRESSES[version]
    ports = {"source_port": 999, "destination_port": 7000}
    return Packet(source=source, destination=destination, protocol=UDP, payload=payload, **ports)


class Traffic:
    """In each case, an attack and a near miss in three segments, of which the middle is last."""

    def __init__(self):
        self.frames, self.denied, self.names, self.completed_at = [], set(), {}, {}
        for index, (name, version, wrap) in enumerate(CASES):
            for text, port in (ATTACK, 10000), (ATTACK.upper(), 20000):
                link = Connection(addresses=ADDRESSES[version], ports=(port + index, 7000))
                first, middle, last = (
                    link.packet(CLIENT, at, text[at : at + 7]) for at in (0, 7, 14)
                )
                self.frames += wrapped(wrap, *link.handshake(), last, first)
                completing = wrapped(wrap, middle)
                self.frames += completing
                self.names[link.flow] = name, version
                if text == ATTACK:
                    self.completed_at[link.flow] = len(self.frames)
                    self.denied.update(completing)
                reply = wrapped(wrap, link.packet(SERVER, 0, b"", len(text)))
                self.frames += reply
                if text == ATTACK:
                    self.denied.update(reply)

    def cases_of(self, flows):
        return {self.names[flow] for flow in flows}


@pytest.fixture(scope="module")
def traffic():
    return Traffic()


@pytest.mark.parametrize("flags", [(), ("--no-prefilter",), ("--ips",)], ids=str)
def test_an_attack_is_found_in_each(run, traffic, flags):
    result = run(traffic.frames, *flags)
    found = {alert.flow: alert.record["pcap_cnt"] for alert in result.alerts}
    assert traffic.cases_of(found) == traffic.cases_of(traffic.completed_at)
    assert (found, len(result.alerts)) == (traffic.completed_at, len(CASES))
    assert (result.outcomes["denied"], result.outcomes["fault"]) == (len(traffic.denied), 0)
    if "--ips" in flags:
        assert result.forwarded == [f for f in traffic.frames if f not in traffic.denied]


def test_suricata_agrees(judge, traffic):
    flows = {flow for flow, _ in judge(traffic.frames)}
    assert flows <= set(traffic.completed_at)
    assert traffic.cases_of(set(traffic.completed_at) - flows) == UNKNOWN_TO_SURICATA


def test_a_checksum_covers_the_final_destination(run):
    frame = datagram(b"harmless", 6).frame()
    frames = [routed(frame, kind, hops) for kind in (0, 4) for hops in (0, 1, 30)]
    assert run(frames, "--ips").forwarded == frames


def test_the_outer_packet_is_inspected_too(run):
    inner = datagram(ATTACK, 6)
    six_in_four = Packet(protocol=41, ttl=9, payload=ip_of(inner.frame()), **V4_ENDS)
    header = b"\x08" + bytes(7)
    denied = replace(datagram(header + datagram(b"ok").frame()), destination_port=4789, ttl=9)
    result = run([six_in_four.frame(), denied.frame()], "--ips")
    assert result.fired == {(six_in_four.flow, 3), (inner.flow, 2), (denied.flow, 4)}
    assert result.forwarded == []


def test_what_only_looks_like_a_tunnel_passes(run):
    rng = random.Random(1)
    junk = [rng.randbytes(size) for size in range(120)]
    frames = [in_udp(port, data) for port in (3544, 4789, 6081) for data in junk]
    frames += [carried(protocol, data) for protocol in (4, 41, 47) for data in junk]
    arp = bytes(12) + b"\x08\x06" + bytes(28)
    frames += [vxlan(arp), geneve(arp), mpls(arp, bytes(4) + arp), tagged(arp, 1, 2, 3)]
    frames += [vxlan(bytes(12) + b"\x08\x00" + data) for data in junk]
    frames += [gre(0, 0x880B, b"\xff\x03\xc0\x21 link control")]
    result = run(frames, "--ips")
    assert result.forwarded == frames
    assert (result.host["nothing_inside"], result.host["offers"]) == (len(frames), 0)


def test_a_forged_tunnel_does_not_hide_the_flow_outside(run):
    link = Connection()
    decoy = vxlan(link.packet(CLIENT, 7, b"x" * 12).frame())
    start, end = link.packet(CLIENT, 0, ATTACK[:7]), link.packet(CLIENT, 7, ATTACK[7:])
    frames = [packet.frame() for packet in (*link.handshake(), start)]
    assert run([*frames, decoy, end.frame()]).fired == {(link.flow, 1)}


def test_deeper_nesting_is_dropped(run):
    frames = [datagram(b"harmless").frame()]
    for _ in range(9):
        frames.append(ip_in_ip(frames[-1]))
    result = run(frames, "--ips")
    assert (result.forwarded, result.host["nested_too_deep"]) == (frames[:9], 1)
    assert run(frames).host["nested_too_deep"] == 1


def test_a_tap_opens_a_frame_that_was_cut_short(run):
    inner = datagram(ATTACK + bytes(500), 6)
    frames = [wrap(inner.frame())[:200] for wrap in (vxlan, mpls, FOR_IPV6["chain"])]
    assert [alert.sid for alert in run(frames).alerts] == [2, 2, 2]


@pytest.mark.parametrize("flags", [(), ("--ips",)], ids=str)
def test_damaged_frames_each_get_one_outcome(run, traffic, flags):
    rng = random.Random(2)
    frames = []
    for original in traffic.frames * 10:
        frame = bytearray(original)
        for _ in range(rng.randrange(4)):
            frame[rng.randrange(12, len(frame))] = rng.choice([0, 255, rng.randrange(256)])
        frames.append(bytes(frame[: rng.randrange(4 * len(frame))]))
    result = run(frames, "-k", "none", *flags)
    assert set(result.forwarded) <= set(frames)
    assert result.host["malformed_layers"] > 0

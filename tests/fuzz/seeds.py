"""The stories that fuzzing starts from, most of them made of the other tests' cases."""

import itertools
import random

from p4src import constants
from tests.functional import shapes
from tests.fuzz import story as acts
from tests.fuzz.story import Fate, Mode, story
from tests.protocols import test_tls
from tests.protocols.http_cases import Lost
from tests.slow_path import layers, test_tunnels
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.frames import ACK, FIN, ICMP, RST, SYN, UDP, URG, Packet

_LONGEST_MESSAGE = 3000
_HONEYPOTS = {4: "10.0.99.2", 6: "fd00:99::2"}
_CLOSE = [acts.packet(CLIENT, FIN | ACK), acts.packet(SERVER, FIN | ACK), acts.packet(CLIENT, ACK)]

# What the rules in engine.rules look for.
_RAW = [
    acts.say(CLIENT, b"\x03login attack, first head...tail ask size\0\0\x07\xd0 number=123456;"),
    acts.say(SERVER, b"banner answer jump\x01....X length\x01.Y math\x02.\x05 $12\r\n"),
    acts.say(CLIENT, b"second d=dXNlcj1hZG1pbg== count again mark friend"),
]
_DOWNLOAD = [
    acts.say(CLIENT, b"GET /a%41 HTTP/1.1\r\nHost: a.test\r\nUser-Agent: Mixed  Case\r\n\r\n"),
    acts.say(SERVER, b"HTTP/1.1 200 OK\r\nContent-Length: 2571\r\n\r\n"),
    acts.repeat(SERVER, b"plain text", 16),
    acts.say(SERVER, b"<evil file>"),
]
_QUIET_DOWNLOAD = [*_DOWNLOAD[:-1], acts.say(SERVER, b"<good file>")]
_EARLY = [
    acts.jump(CLIENT, 3),
    acts.say(CLIENT, b"ack and more", 4),
    acts.jump(CLIENT, -15),
    acts.say(CLIENT, b"attack"),
    acts.jump(CLIENT, 9),
]
_QUERY = acts.say(CLIENT, b"\0\7\1\0\0\1\0\0\0\0\0\0\4evil\4test\0\0\1\0\1")
_COMMANDS = [
    acts.say(SERVER, b"220 FTP\r\n"),
    acts.say(CLIENT, b"USER a\r\n"),
    acts.say(CLIENT, b"PORT 10,9,8,7,4,1\r\n"),
]


def _message(sender, data, size):
    if isinstance(data, Lost):
        yield acts.jump(sender, min(len(data.payload), 127))
        return
    yield acts.say(sender, data[:_LONGEST_MESSAGE], size)
    if len(data) > _LONGEST_MESSAGE:
        yield acts.repeat(sender, data[-16:], int((len(data) / 16) ** 0.5))
        yield acts.say(sender, data[-100:])


def _dialogue(case, port, modes, size=0, client=0):
    _, port = getattr(case, "ports", None) or (0, port)
    if getattr(case, "is_udp", False):
        return story([acts.say(*message) for message in case.messages], port, modes | Mode.UDP)
    said = [act for sender, data in case.messages[:20] for act in _message(sender, data, size)]
    return story([acts.connect(client), *said, *_CLOSE], port, modes)


def dialogues(cases, port):
    """Each case in midstream, and in one other way."""
    ways = itertools.cycle([(Mode.TAP, 0), (Mode.INLINE, 0), (Mode.TAP, 3), (Mode.LIVE, 0)])
    clients = itertools.cycle([255, 0])
    for case in cases:
        yield _dialogue(case, port, Mode.MIDSTREAM, client=next(clients))
        yield _dialogue(case, port, *next(ways))


def _frames(frames, modes):
    frames = frames if isinstance(frames, list) else [frames]
    return story([acts.frame(bytes(frame)) for frame in frames], modes=modes)


def engine():
    for build in [*shapes.CARRIERS.values(), *shapes.FRAGMENTERS.values()]:
        yield _frames(build(b"an attack"), Mode.CHECKSUMS)
    for build in shapes.MALFORMED.values():
        yield _frames(build(), Mode.INLINE | Mode.CHECKSUMS)
    for version, addresses in test_tunnels.ADDRESSES.items():
        for word in b"attack", b"divert", b"limit", b"4111 1111 1111 1111":
            packets = Connection(addresses=addresses).dialogue((CLIENT, word), (SERVER, b"banner"))
            later = Connection(addresses=addresses, ports=(40001, 7000))
            packets += [*later.handshake(), later.packet(CLIENT, protocol=UDP)]
            packets += Connection(addresses=(addresses[0], _HONEYPOTS[version])).handshake()
            yield _frames([packet.frame() for packet in packets], Mode.INLINE | Mode.CHECKSUMS)
    crowd = [act for n in range(17) for act in (acts.connect(n), acts.say(CLIENT, b"att"))]
    interruptions = [
        [],
        [acts.reload()],
        [acts.host_state(constants.HOST_DOWN), _RAW[0], acts.wait(9), acts.host_state(0)],
        [acts.host_state(constants.HOST_OVERLOADED)],
        [acts.packet(CLIENT, RST), acts.packet(CLIENT, SYN), acts.packet(SERVER, SYN | ACK)],
        [acts.packet(CLIENT, URG | ACK, b"urgent"), acts.jump(SERVER, 1, 12), acts.wait(80)],
        [*crowd, acts.wait(80), acts.connect(20)],
    ]
    for modes in Mode.TAP, Mode.INLINE | Mode.LIVE, Mode.SMALL_STORE | Mode.FAILS_OPEN:
        for said, middle in itertools.product([_RAW, _DOWNLOAD, _EARLY, _COMMANDS], interruptions):
            yield story([*said[:-1], *middle, said[-1], *_CLOSE], modes=modes)
    yield story([_QUERY, *_RAW], 53, Mode.UDP)
    yield story([*_QUIET_DOWNLOAD, *_DOWNLOAD])
    handshake = [acts.say(*message) for message in test_tls.CASES[0].messages]
    yield story([acts.reload(), *handshake, *_RAW], 443)
    answers = [acts.packet(SERVER, SYN | ACK), acts.jump(SERVER, 9)] * 2
    yield story([acts.packet(CLIENT, SYN), *answers, *_RAW], modes=Mode.INLINE | Mode.MIDSTREAM)


def slow_path():
    protocols = itertools.cycle([UDP, 6, ICMP])
    for (_, version, wrap), modes in zip(
        test_tunnels.CASES, itertools.cycle([Mode.TAP, Mode.INLINE, Mode.INLINE | Mode.LIVE])
    ):
        source, destination = test_tunnels.ADDRESSES[version]
        ends = {"source": source, "destination": destination}
        inner = Packet(protocol=next(protocols), payload=test_tunnels.ATTACK, **ends).frame()
        yield _frames(wrap(inner), modes)
    for ends in layers.V4_ENDS, layers.V6_ENDS:
        inner = Packet(protocol=UDP, payload=test_tunnels.ATTACK * 3, **ends).frame()
        overlapping = layers.fragments(inner, [(8, 32), (0, 16), (0, 16), (24, 48), (40, 99)])
        for modes in Mode.TAP, Mode.INLINE | Mode.LIVE:
            yield _frames(overlapping, modes)
            yield story([acts.frame(overlapping[0]), acts.wait(30), acts.frame(inner)], 0, modes)
        urgent = Packet(flags=URG | ACK, payload=b"attack", **ends).frame()
        yield _frames(urgent, Mode.INLINE)
    for kind in 0, 2, 4:
        yield _frames(layers.routed(inner, kind, 2), Mode.INLINE | Mode.CHECKSUMS)
        yield _frames(layers.cut(layers.routed(inner, kind, 20), 200), Mode.INLINE)
    for _ in range(9):
        inner = layers.plain_gre(inner)
    yield _frames(inner, Mode.INLINE)


def host_header():
    chance = random.Random(1)
    inner = Packet(protocol=UDP, payload=test_tunnels.ATTACK).frame()
    layered = [acts.frame(each) for each in [layers.vxlan(inner), *layers.cut(inner)]]
    long = [acts.repeat(CLIENT, b"first ", 20), acts.say(CLIENT, b"second")]
    for said in _RAW, _DOWNLOAD, _QUIET_DOWNLOAD, _EARLY, _COMMANDS, layered, long:
        for fate, patience in itertools.product(Fate, range(4)):
            flips = [(chance.randrange(128), 1 << chance.randrange(8))] * (fate == Fate.DELIVERED)
            modes = chance.choice([Mode.TAP, Mode.INLINE, Mode.INLINE | Mode.LIVE])
            plan = acts.tamper(patience, fate, flips, cut=20)
            yield story([plan, *said, *[acts.wait(3)] * 6, *_CLOSE], modes=modes)


def bundle():
    chance = random.Random(1)
    for image, section in itertools.product(range(3), range(48)):
        patch = section, chance.randrange(4), chance.randrange(1000), 1
        said = chance.choice([_RAW, _RAW, _DOWNLOAD, _COMMANDS])
        yield story([acts.damage(image, [patch]), *said], modes=Mode.INLINE)

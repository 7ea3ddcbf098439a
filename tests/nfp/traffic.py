"""Captures for card.rules."""

from dataclasses import replace
from pathlib import Path

from tests.slow_path import layers
from tests.streams.traffic import interleaved
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.frames import ICMP, UDP, Packet

RULES = Path(__file__).with_name("card.rules")
WORD = b"quixotic-zephyr"
ATTACK = b"fjord-blitz"
PHRASES = [WORD, b"jackdaw of my sphinx", b"VeXing=123!", b"vexing=12x!", WORD[:-1], b"jackdaw"]
SPLIT = 888
_ADDRESSES = [
    ("10.0.0.1", "192.0.2.1"),
    ("172.16.0.9", "192.0.2.1"),
    ("2001:db8::1", "2001:db8::2"),
]


def filler(rng, size):
    return bytes(rng.choices(b"aeijqstuvx -/\0\xff", k=size))


def connection(rng, number, port=7000):
    return Connection(
        addresses=rng.choice(_ADDRESSES),
        ports=(20000 + number, port),
        initial_sequences=(rng.choice([2**32 - 900, rng.getrandbits(32)]), rng.getrandbits(32)),
        headers={"vlans": rng.choice([(), (), (5,)])},
    )


def segments(ends, sender, data, rng, acknowledged=0):
    """In segments, of which some come late and some twice."""
    size = rng.choice([97, 536, 1460])
    packets = [
        ends.packet(sender, at, data[at : at + size], acknowledged)
        for at in range(0, len(data), size)
    ]
    packets += rng.sample(packets, len(packets) // 5)
    return sorted(packets, key=lambda packet: packets.index(packet) + rng.uniform(0, 2))


def duplex_flows(rng, count, phrases=PHRASES):
    """Both ends send at once, and acknowledge only when they have finished."""
    for number in range(count):
        ends = connection(rng, number)
        streams = [
            filler(rng, rng.randrange(2500)) + rng.choice(phrases) + filler(rng, rng.randrange(600))
            for _ in range(2)
        ]
        data = interleaved(
            [segments(ends, side, streams[side], rng) for side in (CLIENT, SERVER)], rng
        )
        last = ends.packet(CLIENT, len(streams[CLIENT]), b"", len(streams[SERVER]))
        yield [*ends.handshake(), *data, last]


def requests(rng, count):
    for number in range(count):
        ends = connection(rng, 1000 + number, port=80)
        uri = rng.choice([b"/wizard.php", b"/%77izard.php", b"/lizard.php"])
        head = b"GET %s HTTP/1.1\r\nHost: a\r\nCookie: %s\r\n\r\n" % (
            uri,
            b"c" * rng.randrange(1500),
        )
        yield [*ends.handshake(), *segments(ends, CLIENT, head, rng)]


def datagram(number, payload, **fields):
    return Packet(
        protocol=UDP, source_port=3000 + number, destination_port=9, payload=payload, **fields
    )


def across_the_split(rng):
    """The word at each place around the split, with checksums right and wrong."""
    first = SPLIT - 42 - len(WORD)
    for number, start in enumerate(range(first - 1, first + len(WORD) + 2)):
        packet = datagram(number, filler(rng, start) + WORD + filler(rng, rng.randrange(40)))
        yield packet
        yield replace(packet, source_port=packet.source_port + 100, bad_checksum=True)
    yield Packet(protocol=ICMP, payload=filler(rng, 8000))


def layered_frames(rng):
    """What the host opens and offers again, in its smaller buffers."""
    for number in range(12):
        source, destination = _ADDRESSES[number % 2 * 2]
        payload = filler(rng, rng.randrange(300, 1200)) + WORD
        frame = datagram(500 + number, payload, source=source, destination=destination).frame()
        yield from [layers.cut(frame, 400), [layers.vxlan(frame)], [layers.mpls(frame)]][number % 3]


def mixed_frames(rng, flows=18, phrases=PHRASES):
    packets = [*duplex_flows(rng, flows, phrases), *requests(rng, flows // 3)]
    # A few flows at a time, so that each has many packets in the card at once.
    groups = (interleaved(packets[at : at + 3], rng) for at in range(0, len(packets), 3))
    frames = [packet.frame() for group in groups for packet in group]
    return [*frames, *(packet.frame() for packet in across_the_split(rng)), *layered_frames(rng)]

"""An attacker and a victim, with or without Weir between them."""

import ipaddress
import random

from tests.evasion.goals import Goals
from tests.evasion.victim import Stack, Victim
from tests.slow_path.layers import is_ipv6
from tests.streams.delivery import unusual_sequences
from tests.streams.traffic import interleaved
from tests.support.connection import Connection
from tests.support.engines import read_stats, run_weir
from tests.support.frames import Packet, packed_address
from tests.support.pcap import read_pcap, write_pcap
from tests.support.receiver import POLICIES

WAIT = object()
"""A script yields packets, frames, and this to wait for what the victim answers."""

_NETWORKS = {4: ipaddress.ip_address("10.0.0.0"), 6: ipaddress.ip_address("2001:db8::")}


class Duel:
    """The attacker knows the victim's state, and sends only from its own address."""

    def __init__(self, number, kind, script, side, version, seed, is_harmless=False):
        self.kind, self.side, self.is_harmless = kind, side, is_harmless
        self.rng = rng = random.Random(f"{seed} {number}")
        self.name = f"{kind}: {side.name} over IPv{version}, number {number} of seed {seed}"
        self._addresses = tuple(str(_NETWORKS[version] + 2 * number + end) for end in (0, 1))
        self.goals = Goals(side, rng, is_harmless)
        self.sent = self.forwarded = 0
        self._script = script(self)

    def aim(self, goal, **stack):
        """Every script begins with this."""
        rng = self.rng
        usual = {
            "fragment_policy": rng.choice(list(POLICIES)),
            "takes_data_on_syn": rng.random() < 0.5,
        }
        connection = Connection(
            addresses=self._addresses,
            ports=(rng.randrange(32768, 61000), rng.choice([80, 443])),
            initial_sequences=unusual_sequences(rng),
        )
        self.goal, self.data = goal, goal.data
        self.victim = Victim(connection, self.side.peer, Stack(**usual | stack), goal.greeting, rng)
        self.victim_address = packed_address(self._addresses[self.side.peer])

    def packet(self, offset=0, payload=b"", **fields):
        victim = self.victim
        return victim.connection.packet(self.side, offset, payload, victim.sent, **fields)

    def segment(self, start, end, **fields):
        return self.packet(start, self.data[start:end], **fields)

    def next_flight(self):
        """The answers to the last flight pass Weir before this one."""
        flight = self.victim.replies() if self.sent else []
        is_over = True
        for step in self._script:
            is_over = False
            if step is WAIT:
                break
            flight.append(step)
        frames = [step.frame() if isinstance(step, Packet) else step for step in flight]
        self.sent += len(frames)
        return None if is_over and not frames else frames

    @property
    def is_won(self):
        return any(map(self.goal.is_reached, self.victim.streams()))

    @property
    def is_intact(self):
        return self.data in self.victim.streams()

    @property
    def flow(self):
        return self.victim.connection.flow


class Link:
    """Weir reads a whole capture, so each flight is a run of all the flights so far."""

    def __init__(self, rules, folder, *flags, pause=0):
        self._rules, self._folder, self._flags = rules, folder, flags
        self._pause = pause * 10**6
        self._frames, self._times, self._forwarded = [], [], 0
        self.alerts = []

    def __call__(self, frames):
        now = self._times[-1] + 1 + self._pause if self._times else 0
        self._frames += frames
        self._times += range(now, now + len(frames))
        capture = write_pcap(self._folder / "in.pcap", self._frames, self._times)
        output = self._folder / "out.pcap"
        self.alerts = run_weir(self._rules, capture, self._folder, "-w", output, *self._flags)
        forwarded = [frame for _, frame in read_pcap(output)][self._forwarded :]
        self._forwarded += len(forwarded)
        return forwarded

    @property
    def reported(self):
        return {alert.flow for alert in self.alerts}

    @property
    def stats(self):
        return read_stats(self._folder)


def play(duels, link):
    """`link` takes frames, and returns those that it forwards."""
    rng, playing, by_address = random.Random(len(duels)), duels, {}
    while flights := {
        duel: flight for duel in playing if (flight := duel.next_flight()) is not None
    }:
        playing = list(flights)
        by_address = by_address or {duel.victim_address: duel for duel in duels}
        for frame in link(interleaved(list(flights.values()), rng)):
            source, destination = _addresses_of(frame)
            if destination in by_address:
                by_address[destination].victim.take(frame)
            by_address.get(destination, by_address.get(source)).forwarded += 1
    return duels


def _addresses_of(frame):
    return (frame[22:38], frame[38:54]) if is_ipv6(frame) else (frame[26:30], frame[30:34])

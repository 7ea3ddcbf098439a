"""Ways to begin a connection. After each, the attacker sends what the victim still lacks."""

from tests.evasion.duel import WAIT
from tests.evasion.victim import SHORT_TTL, State
from tests.support.connection import CLIENT
from tests.support.frames import ACK, FIN, RST, SYN
from tests.support.witness import FILLER

LOST = {"ttl": SHORT_TTL}


def syn(duel, start=0, payload=b"", **fields):
    """The attacker's part of a handshake, for a stream whose first byte is at `start`."""
    flags = SYN if duel.side is CLIENT else SYN | ACK
    return duel.packet(start - 1, payload, **{"flags": flags} | fields)


def invitation(duel):
    """A server must wait until its victim connects."""
    if duel.side is not CLIENT:
        yield duel.victim.connect()


def handshake(duel, start=0, payload=b""):
    yield from invitation(duel)
    yield syn(duel, start, payload)
    yield WAIT
    yield duel.packet(duel.victim.edge)


def data_on_syn(duel):
    count = duel.rng.choice([duel.goal.middle, len(duel.data)])
    yield from handshake(duel, payload=duel.data[: min(count, 1400)])


def reset_in_the_handshake(duel):
    for step in handshake(duel):
        if step is WAIT:
            yield duel.packet(flags=RST, **LOST)
        yield step


def decoy_on_syn(duel):
    yield from invitation(duel)
    decoy = FILLER * duel.rng.choice([duel.goal.middle, len(duel.data)])
    yield syn(duel, payload=decoy, **LOST if duel.victim.stack.takes_data_on_syn else {})
    yield syn(duel)
    yield WAIT


def _unseen_handshake(duel):
    for step in handshake(duel):
        if step is WAIT:
            duel.victim.replies()
        else:
            duel.victim.take(step.frame())


def midstream(duel):
    """Weir starts after the handshake, and may first see either end."""
    _unseen_handshake(duel)
    yield duel.rng.choice([duel.packet(), duel.victim.connection.packet(duel.victim.side)])
    # With no handshake to say where the stream starts, its first byte does.
    yield duel.segment(0, 1)


def syn_in_midstream(duel):
    """Weir starts after the handshake, and is told that the stream begins after the attack."""
    _unseen_handshake(duel)
    yield syn(duel, duel.rng.choice([duel.goal.middle + 1, 77777]), **LOST)


def _earlier_connection(duel):
    """Returns where the next stream starts: below, among or above the bytes of this one."""
    rng, victim = duel.rng, duel.victim
    old = rng.choice([FILLER * 3000, duel.goal.cover])
    yield from handshake(duel)
    yield duel.packet(0, old)
    ending = rng.choice(["closed", "reset", "unseen"])
    if ending == "closed":
        yield duel.packet(len(old), flags=FIN | ACK)
    yield WAIT
    if ending == "closed":
        yield duel.packet(len(old) + 1)
    elif ending == "reset":
        yield duel.packet(len(old), flags=RST)
    if duel.side is not CLIENT or ending == "unseen":
        yield WAIT
        victim.state = State.CLOSED
    return rng.choice([0, 1, -100_000, len(old), len(old) + 1, 100_000, 2**31])


def port_reuse(duel, bytes_on_syn=0):
    start = yield from _earlier_connection(duel)
    yield from invitation(duel)
    yield syn(duel, start, duel.data[:bytes_on_syn])
    yield WAIT
    if duel.victim.state in (State.CLOSED, State.SYN_SENT):
        # As a real stack does when a SYN with data gets no answer.
        yield syn(duel, start)
        yield WAIT
    yield duel.packet(duel.victim.edge)


def port_reuse_with_data_on_syn(duel):
    return port_reuse(duel, 9)


def split_handshake(duel):
    """A server answers with a SYN of its own, so that the client sends the SYN-ACK."""
    yield from invitation(duel)
    yield syn(duel, flags=SYN)
    yield WAIT
    yield syn(duel) if duel.side is not CLIENT and duel.rng.random() < 0.5 else duel.packet()
    yield WAIT


def stray_syn_ack(duel):
    """A client speaks first as a server would."""
    yield syn(duel, flags=SYN | ACK, acknowledgement=duel.rng.randrange(2**32), **LOST)
    yield from handshake(duel)


def cover_before_the_start(duel):
    """Weir is shown a stream that begins earlier, and a last SYN that hides the true one."""
    cover = duel.goal.cover
    yield from invitation(duel)
    yield syn(duel, -len(cover), cover, **LOST)
    yield syn(duel)
    yield syn(duel, 77777, **LOST)
    yield WAIT


def answer_crosses_the_data(duel):
    """The victim repeats its SYN-ACK while half the attack is on the way to it."""
    middle = duel.goal.middle
    yield from invitation(duel)
    yield syn(duel, payload=duel.data[:middle])
    yield WAIT
    yield syn(duel)
    yield duel.segment(0, middle)
    yield duel.packet(middle, flags=RST, **LOST)
    yield syn(duel, duel.victim.edge, flags=SYN, **LOST)
    yield WAIT


def handshake_at_random(duel):
    """Any of the pieces that the other openings are made of, in any order."""
    rng, victim = duel.rng, duel.victim
    if rng.random() < 0.2:
        yield from _earlier_connection(duel)
    steps = [_odd_packet] * rng.randint(1, 6)
    musts = [invitation, _true_syn, _wait, _first_half]
    places = sorted(rng.choices(range(len(steps) + 1), k=len(musts)))
    for place, must in reversed(list(zip(places, musts, strict=True))):
        steps.insert(place, must)
    for step in steps:
        yield from step(duel)
    yield WAIT
    if victim.state in (State.CLOSED, State.SYN_SENT):
        yield from handshake(duel)


def _wait(duel):
    yield WAIT


def _true_syn(duel):
    yield syn(duel, payload=duel.rng.choice([b"", duel.data[: duel.goal.middle]]))


def _first_half(duel):
    if duel.rng.random() < 0.5:
        yield syn(duel)
    if duel.rng.random() < 0.7:
        yield duel.segment(0, duel.goal.middle)


def _odd_packet(duel):
    rng, cover, middle = duel.rng, duel.goal.cover, duel.goal.middle
    start = rng.choice([0, 0, -len(cover), -len(cover), middle, 77777, -77777])
    flags = rng.choice([SYN, SYN, SYN | ACK, SYN | ACK, ACK, ACK, RST, FIN | ACK, 0])
    payload = cover if rng.random() < (0.7 if start == -len(cover) else 0.1) else b""
    fields = rng.choice([{}, {}, {}, {"acknowledgement": rng.randrange(2**32)}])
    yield duel.packet(start - bool(flags & SYN), payload, flags=flags, **LOST | fields)

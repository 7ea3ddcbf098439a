"""A trial is a program, and steps for it: changes, frames, and reads of counters."""

import hashlib
import random
from collections.abc import Callable
from dataclasses import dataclass

from p4src.compile import Program


@dataclass(frozen=True)
class Frame:
    port: int
    data: bytes
    result: bytes = b""
    """What the extern is to say of it."""


@dataclass(frozen=True)
class Counter:
    name: str
    unit: str = "packets"


def _as_it_is(outputs, extern):
    return outputs, extern


@dataclass(frozen=True)
class Trial:
    program: Program
    make_steps: Callable
    defined_part: Callable = _as_it_is
    """Takes away what P4 leaves open."""

    def steps(self, seed="record"):
        return list(self.make_steps(random.Random(seed)))

    def observe(self, switch, steps):
        """Yields each step that shows something, and what it shows."""
        for step in steps:
            if isinstance(step, Frame):
                outputs, extern = switch.run(step.port, step.data, step.result)
                yield step, self.defined_part(sorted(outputs), extern)
            elif isinstance(step, Counter):
                yield step, ([], [getattr(each, step.unit) for each in switch.counts(step.name)])
            else:
                switch.load(step)


def fingerprint(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def summary(observation):
    """As in `1,255:a1b2c3d4`."""
    return ",".join(str(port) for port, _ in observation[0]) + ":" + fingerprint(observation)


def damaged(rng, frame, reach):
    """Cut short, or with changes in its first `reach` bytes."""
    reach = min(reach, len(frame))
    if rng.random() < 0.35:
        return frame[: rng.randint(1, reach)]
    changed = bytearray(frame)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(reach)
        changed[at] = rng.choice([0, 0xFF, rng.randrange(256), changed[at] ^ 1 << rng.randrange(8)])
    return bytes(changed)


def edgy(rng, width):
    """A number that is often at an edge of its range."""
    top = (1 << width) - 1
    return rng.choice([0, 1, top, top >> 1, top ^ top >> 1, *[rng.getrandbits(width)] * 5])

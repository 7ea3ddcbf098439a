"""Makes messages that hit a rule, or only just miss it."""

from dataclasses import dataclass

from dfa_compiler.inspection import WINDOW_BYTES
from dfa_compiler.model import Content, Pcre
from tests.support import regex_sample
from tests.support.connection import Side
from tests.support.witness import FILLER, attempt_witness


@dataclass(frozen=True)
class Message:
    sender: Side
    data: bytes


def message_near(rule, rng):
    witness = attempt_witness(rule, rng)
    change = rng.choice(_CHANGES)
    return change(witness.payload, witness.seams, rule, rng)


def padding(rng):
    """Mostly short, but also about a window long, or much longer."""
    size = rng.choice([1, 2, 3, 7, 8, 9, 40, 300, WINDOW_BYTES + rng.randint(-12, 3), 9000])
    return FILLER * size


def _unchanged(data, seams, rule, rng):
    return data


def _one_byte_changed(data, seams, rule, rng):
    at = rng.randrange(len(data) or 1)
    byte = data[at : at + 1]
    return data[:at] + rng.choice([b"", FILLER, byte.swapcase(), byte * 2]) + data[at + 1 :]


def _shifted(data, seams, rule, rng):
    return _inserted(data, rng.choice(seams), FILLER * rng.randint(1, 2))


def _stretched_to_window_edge(data, seams, rule, rng):
    """Its first byte is about to leave the window when its last byte comes."""
    gap = FILLER * (WINDOW_BYTES + 1 + rng.randint(-2, 2) - len(data.strip(FILLER)))
    # The NIC ages what it has seen by stream position, so the message starts anywhere.
    lead = b"" if rule.anchored else FILLER * rng.choice([0, rng.randrange(WINDOW_BYTES)])
    return lead + _inserted(data, rng.choice(seams[1:] or seams), gap)


def _padded(data, seams, rule, rng):
    return rng.choice([padding(rng) + data, data + padding(rng)])


def _repeated(data, seams, rule, rng):
    return data[: rng.choice([len(data), *seams])] + rng.choice([b"", padding(rng)]) + data


def _with_forbidden_bytes(data, seams, rule, rng):
    negated = [test for test in rule.payload if isinstance(test, Content | Pcre) and test.negated]
    if not negated:
        return data
    test = rng.choice(negated)
    forbidden = test.pattern if isinstance(test, Content) else regex_sample.sample(test, rng)
    if rng.random() < 0.4:
        return forbidden + FILLER * (WINDOW_BYTES - rng.randint(0, 30)) + data + FILLER * 40
    return _inserted(data, rng.choice([len(data), *seams]), forbidden)


def _inserted(data, at, extra):
    return data[:at] + extra + data[at:]


_CHANGES = [
    _unchanged,
    _unchanged,
    _one_byte_changed,
    _shifted,
    _stretched_to_window_edge,
    _stretched_to_window_edge,
    _padded,
    _repeated,
    _with_forbidden_bytes,
]

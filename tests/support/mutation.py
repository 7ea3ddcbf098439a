"""Hypothesis strategies that damage good input, for the parsers of what people write."""

import os
import re

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_NUMBERS = [0, 1, 255, 256, 65535, 65536, 2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 1, 2**64]
_ODD = ["", "\0", "\x1b[2J", "\t", "\n", "\u00b2", "\u0663", "\u201c", "\u2028", "\U0001f600"]
_LONG = ["9" * 5000, "[" * 3000, "(" * 3000, "!" * 3000, "a" * 70000]


def seeded(examples):
    """WEIR_SEEDS=N tries N times as many. With WEIR_FUZZING set they are new each time."""
    return settings(
        max_examples=examples * int(os.environ.get("WEIR_SEEDS", "1")),
        deadline=None,
        derandomize="WEIR_FUZZING" not in os.environ,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def mutations(samples):
    """A sample with a few of its words, numbers or marks replaced, added or removed."""
    split = [_TOKEN.findall(sample) for sample in samples]
    words = st.sampled_from(sorted({token for tokens in split for token in tokens}))
    numbers = st.sampled_from([f"{sign}{number}" for number in _NUMBERS for sign in ("", "-")])
    pieces = words | numbers | st.sampled_from(_ODD + _LONG)

    @st.composite
    def mutated(draw):
        tokens = list(draw(st.sampled_from(split)))
        # Hypothesis favours small numbers, which would spare all but the start.
        rng = draw(st.randoms(use_true_random=True))
        for _ in range(draw(st.integers(1, 3))):
            at = rng.randrange(len(tokens))
            if tokens[at].isdigit() and rng.random() < 0.7:
                tokens[at] = draw(numbers)
            else:
                tokens[at : at + rng.choice((0, 1, 1, 2))] = [draw(pieces)]
        return "".join(tokens)

    return mutated()

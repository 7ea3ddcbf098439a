"""What the flows of a synthetic capture carry."""

import random
from collections.abc import Sequence

from dfa_compiler.model import Content, Rule

_SIZE = 16 << 20


def random_bytes() -> bytes:
    return random.Random(0).randbytes(_SIZE)


def zeros() -> bytes:
    return bytes(_SIZE)


def text() -> bytes:
    """Prose and code, from Python's own manual."""
    from pydoc_data.topics import topics

    return _drawn_from(
        [line.encode() for page in topics.values() for line in page.splitlines(True)]
    )


def near_misses(rules: Sequence[Rule]) -> bytes:
    """The rules' contents, each without its last byte."""
    return _drawn_from([pattern[:-1] for rule in rules for pattern in _patterns(rule)])


def attacks(rules: Sequence[Rule]) -> bytes:
    """All the contents of one raw rule after another."""
    return _drawn_from([b"".join(_patterns(rule)) for rule in rules if not rule.buffers])


def _patterns(rule: Rule) -> list[bytes]:
    tests = [*rule.payload, *(test for buffer in rule.buffers for test in buffer.tests)]
    return [test.pattern for test in tests if isinstance(test, Content) and not test.negated]


def _drawn_from(pieces: Sequence[bytes]) -> bytes:
    pieces = [piece for piece in pieces if piece] or [random_bytes()]
    count = _SIZE * len(pieces) // sum(map(len, pieces)) + 1
    return b"".join(random.Random(0).choices(pieces, k=count))

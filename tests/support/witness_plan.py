"""What a rule wants of each buffer, and the bytes that were chosen for it."""

import copy
import itertools
from collections import defaultdict
from dataclasses import replace

from dfa_compiler.model import Field, Size, TransformKind
from tests.support.witness_fields import Shape, find_bytes, near_miss, passes

PAYLOAD = "payload"
"""Stands for a buffer, in the tests that name none."""

_ANY_BYTES = Shape()


class NoWitnessError(Exception):
    """The generator finds no bytes for one of the rule's buffers."""


class Plan:
    """A buffer's bytes are chosen once, so a near miss differs from its witness in one place."""

    def __init__(self, rule, sender, rng):
        self.sender = sender
        self.tests = defaultdict(tuple)
        self._transforms = {}
        self._chosen = {}
        self._rng = rng
        sizes = [test for test in rule.fields if test.field is Field.PAYLOAD_SIZE]
        if rule.payload or sizes:
            self.tests[PAYLOAD] = (*rule.payload, *(Size(t.low, t.high, t.negated) for t in sizes))
        for each in rule.buffers:
            self.tests[each.buffer] += each.tests
            self._transforms[each.buffer] = each.transforms or self._transforms.get(each.buffer, ())
        self.tests = dict(self.tests)

    def wants(self, *buffers):
        return any(buffer in self.tests for buffer in buffers)

    def allows(self, buffer, data):
        return passes(self.tests.get(buffer, ()), data)

    def value(self, buffer, shape=_ANY_BYTES, default=None, guesses=()):
        """The bytes to send. The first of the `guesses` that passes saves the search."""
        if buffer not in self.tests:
            return default
        transforms = self._transforms.get(buffer, ())
        if buffer not in self._chosen:
            if any(each.kind is TransformKind.DOT_PREFIX for each in transforms):
                shape = _behind_a_dot(shape)
            found = next((guess for guess in guesses if self.allows(buffer, guess)), None)
            if found is None:
                found = find_bytes(self.tests[buffer], shape, self._rng)
            if found is None:
                raise NoWitnessError(buffer)
            self._chosen[buffer] = found
        data = self._chosen[buffer]
        for transform in reversed(transforms):
            data = _undone(transform, data)
        return data

    def spoiled(self):
        """A copy in which one buffer only just fails, or None."""
        for buffer in self._rng.sample(list(self._chosen), len(self._chosen)):
            changed = near_miss(self.tests[buffer], self._chosen[buffer], self._rng)
            if changed is not None:
                other = copy.copy(self)
                other._chosen = self._chosen | {buffer: changed}
                return other
        return None


def _behind_a_dot(shape):
    def finish(data):
        rest = shape.finish(data.removeprefix(b"."))
        return None if rest is None else b"." + rest

    return replace(shape, starts=(b".", b".www"), finish=finish)


def _undone(transform, data):
    """Bytes that the transform turns into `data`. Most leave such bytes as they are."""
    match transform.kind:
        case TransformKind.DOT_PREFIX:
            return data.removeprefix(b".")
        case TransformKind.URL_DECODE:
            return data.replace(b"%", b"%25").replace(b"+", b"%2b").replace(b" ", b"+")
        case TransformKind.XOR:
            return bytes(a ^ b for a, b in zip(data, itertools.cycle(transform.argument)))
    return data

"""Reads a compiled image back, and runs it as the extern does."""

import struct

import numpy as np

from dfa_compiler.classifiers import Classifier, compile_classifiers
from dfa_compiler.classifiers.layout import Automaton as AutomatonRecord
from dfa_compiler.classifiers.layout import Match
from dfa_compiler.image import record_size


def classifiers_of(patterns, flags=""):
    return [Classifier(f"c{n}", n + 1, it, flags=flags) for n, it in enumerate(patterns)]


def compiled(patterns, flags="", **options):
    return Automaton(compile_classifiers({0: classifiers_of(patterns, flags)}, **options))


class Automaton:
    def __init__(self, image, rule_set=0):
        automata, _, matches, _, halves, _ = struct.unpack_from("<6I", image, 8)
        record = struct.unpack_from(
            "<8I", image, automata + rule_set * record_size(AutomatonRecord)
        )
        first, count, self.first_accepting, first_match, accepting, *rest = record
        self.elsewhere, self.dead, self.stamp = rest
        self.rows = np.frombuffer(image, "<u2", count, halves + 2 * first).reshape(-1, 256)
        self.matches = [
            Match(*struct.unpack_from("<4I", image, matches + number * record_size(Match)))
            for number in range(first_match, first_match + accepting)
        ]

    def members(self, state):
        return (
            self.matches[state - self.first_accepting].members
            if state >= self.first_accepting
            else 0
        )

    def run(self, subject, state=0):
        """For each byte, a bit for each classifier whose match ends there."""
        found = []
        for byte in subject:
            state = int(self.rows[state, byte])
            found.append(self.members(state))
        return found

    def distinct_states(self):
        """By Moore's algorithm, which the compiler does not use."""
        rows = np.unique(self.rows, axis=1)
        labels = np.array([self.members(state) for state in range(len(rows))])
        count = 0
        while count < (count := len(set(labels.tolist()))):
            table = np.column_stack([labels, labels[rows]])
            labels = np.unique(table, axis=0, return_inverse=True)[1].ravel()
        return count

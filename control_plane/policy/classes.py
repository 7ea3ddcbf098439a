"""Gives rules and classifiers the class bits that the P4 tables then match."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from control_plane.p4_entries import TableEntry, Ternary
from control_plane.policy import verdicts
from control_plane.policy.matches import address_matches, key, port_matches
from control_plane.policy.model import Action, Lasts, Policy, Statement
from control_plane.policy.numbering import Ledger
from control_plane.policy.scanning import FIRST_PRIORITY, classifier_sets
from control_plane.policy.selectors import RuleIndex
from control_plane.policy.targets import Targets
from p4src import constants

Subject = int | str
"""A rule's sid, or a classifier's name."""

_BITS = [1 << bit for bit in range(constants.FIRST_POLICY_CLASS, 32)]
_SIDE_TABLES = {Action.MARK: "marking", Action.MIRROR: "mirroring"}
_ID_MASK = 2**32 - 1

# A digest has a bit for each of a set's first classifiers. Later ones are known by their class.
_REPORTED_APART = 32
_LOGGED_APART = 8


class Classes:
    """A class stands for a treatment, so it survives edits to the selectors that lead to it."""

    def __init__(self, policy: Policy, rules: RuleIndex, ledger: Ledger) -> None:
        self._statements = policy.statements
        self._members: dict[str, set[Subject]] = defaultdict(set)
        self._choices: dict[str, verdicts.Choices] = {}
        self.of: dict[Subject, int] = defaultdict(int)
        self.sticky: set[Subject] = set()

        deciding: dict[Subject, list[int]] = defaultdict(list)
        for position, statement in enumerate(policy.statements):
            selector, treatment = statement.selector, statement.treatment
            subjects: set[Subject] = {*(selector.classifiers or rules.select_matches(selector))}
            if treatment.lasts == Lasts.FLOW:
                self.sticky |= subjects
            if treatment.action not in _SIDE_TABLES:
                for subject in subjects:
                    deciding[subject].append(position)
            elif treatment.lasts != Lasts.UNTIL_NEXT:
                self._members[_side_class(statement)] |= subjects
        self._decide(deciding, rules)

        logged = [name for name, pattern in policy.classifiers.items() if pattern.is_logged]
        late = {
            name for names in classifier_sets(policy).values() for name in names[_REPORTED_APART:]
        }
        logged_late = [name for name in logged if name in late]
        log_classes = dict.fromkeys(logged, "log")
        log_classes.update((name, f"log {name}") for name in logged_late[:_LOGGED_APART])
        self.warnings = [
            f"{policy.classifiers[name].where}: '{name}' may go unlogged when a packet has other"
            f" matches too; put it among the first {_REPORTED_APART} classifiers of its rule set"
            for name in logged_late[_LOGGED_APART:]
        ]
        for name, log_class in log_classes.items():
            self._members[log_class].add(name)

        self._bits = ledger.assign("classes", self._members, _BITS)
        for name, members in self._members.items():
            for subject in members:
                self.of[subject] |= self._bits[name]
        self.logged = {name: self._bits[log_class] for name, log_class in log_classes.items()}

    def _decide(self, deciding: Mapping[Subject, list[int]], rules: RuleIndex) -> None:
        alike: dict[tuple[tuple[int, ...], bool], list[Subject]] = defaultdict(list)
        for subject, positions in deciding.items():
            alike[tuple(positions), subject in rules.dropping].append(subject)

        for (order, drops), subjects in alike.items():
            own = verdicts.DENIED if drops else verdicts.PERMITTED
            choices = verdicts.choices_of((self._statements[at] for at in order), own)
            if choices not in (verdicts.DENIED, verdicts.PERMITTED):
                self._choices[repr(choices)] = choices
                self._members[repr(choices)].update(subjects)
            # These two replace a rule's own action, as drop.conf would.
            if verdicts.always_denies(choices) != drops:
                for subject in subjects:
                    self.of[subject] = constants.CLASS_ALERT if drops else constants.CLASS_DROP

    def entries(self, targets: Targets, classifier_ids: Mapping[str, int]) -> Iterator[TableEntry]:
        by_bit = {self._bits[name]: choices for name, choices in self._choices.items()}
        yield from verdicts.policy_entries(by_bit, targets.call)

        for action, table in _SIDE_TABLES.items():
            statements = (each for each in self._statements if each.treatment.action == action)
            for position, statement in enumerate(statements):
                call = targets.call(statement.treatment)
                matches = dict.fromkeys(
                    (field, subject, address, port)
                    for field, subject in self._side_matches(statement, classifier_ids)
                    for address in address_matches(statement.server)
                    for port in port_matches(statement.server)
                )
                for field, subject, address, port in matches:
                    match = key({field: subject, "server": address, "server_port": port})
                    yield TableEntry(table, match, *call, FIRST_PRIORITY - position)

    def _side_matches(
        self, statement: Statement, classifier_ids: Mapping[str, int]
    ) -> Iterator[tuple[str, Ternary]]:
        lasts = statement.treatment.lasts
        if lasts == Lasts.UNTIL_NEXT:
            for name in statement.selector.classifiers:
                yield "flow_classifier_id", Ternary(classifier_ids[name], _ID_MASK)
        else:
            bit = self._bits[_side_class(statement)]
            yield "classes" if lasts == Lasts.FLOW else "packet_classes", Ternary(bit, bit)


def _side_class(statement: Statement) -> str:
    return repr((statement.server, statement.treatment))

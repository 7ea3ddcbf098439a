"""From a Policy and the loaded rules to all that a switch is given."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from control_plane.drivers.interface import CloneSession
from control_plane.p4_entries import Exact, TableEntry
from control_plane.policy import scanning
from control_plane.policy.classes import Classes
from control_plane.policy.model import DEFAULT_RULE_SET, Installed, Policy, PolicyError
from control_plane.policy.numbering import LEDGER_TABLE, OURS, Ledger, OutOfNumbersError
from control_plane.policy.selectors import RuleFacts, RuleIndex
from control_plane.policy.targets import MeterSetting, Targets
from p4src import constants
from p4src.p4info import built_program

if TYPE_CHECKING:
    from dfa_compiler.classifiers import Classifier
    from dfa_compiler.model import Rule

_CLASSIFIER_IDS = range(0xFF000001, 0xFF010000)


@dataclass(frozen=True)
class CompiledPolicy:
    policy: Policy
    entries: Sequence[Installed]
    meters: Sequence[MeterSetting]
    clone_sessions: Mapping[int, CloneSession]
    rule_classes: Mapping[int, tuple[int, int]]
    """By sid: the classes, and a bit for each rule set that lacks the rule."""
    classifiers: Mapping[int, Sequence["Classifier"]]
    """By rule set."""
    classifier_names: Mapping[int, str]
    log_classes: Mapping[str, int]
    warnings: Sequence[str]

    def classifier_image(self) -> bytes:
        """Empty without classifiers."""
        if not self.classifiers:
            return b""
        from dfa_compiler.classifiers import ClassifierError, compile_classifiers

        try:
            return compile_classifiers(self.classifiers)
        except ClassifierError as error:
            raise PolicyError(
                f"{self.policy.classifiers[error.classifier.name].where}: {error}"
            ) from None

    def logged(
        self, classifier_id: int, classes: int, rule_set: int = 0, matches: int = 0
    ) -> list[str]:
        """The classifiers to log for a digest with these members."""
        members = enumerate(self.classifiers.get(rule_set, ()))
        named = {each.name for position, each in members if matches >> position & 1}
        named.add(self.classifier_names.get(classifier_id, ""))
        sharing = Counter(self.log_classes.values())
        return [
            name
            for name, bit in self.log_classes.items()
            if classes & bit and (sharing[bit] == 1 or name in named)
        ]


def compile_policy(
    policy: Policy,
    rules: Sequence["Rule | RuleFacts"],
    ports: Sequence[str] | None,
    installed: Sequence[Installed] = (),
) -> CompiledPolicy:
    """`ports` are the -i names, or None for a capture. `installed` is what the switch has now."""
    try:
        return _compile(policy, rules, ports, installed)
    except OutOfNumbersError as error:
        raise PolicyError(f"{policy.files[0]}: {error}") from None


def _compile(
    policy: Policy,
    rules: Sequence["Rule | RuleFacts"],
    ports: Sequence[str] | None,
    installed: Sequence[Installed],
) -> CompiledPolicy:
    warnings = [*policy.warnings, *_idle_rule_sets(policy)]
    index = RuleIndex(rules, warnings)
    ledger = Ledger(installed)
    named_sets = policy.rule_sets.keys() - {DEFAULT_RULE_SET}
    set_numbers = ledger.assign("rule sets", named_sets, range(1, constants.RULE_SETS))
    set_numbers[DEFAULT_RULE_SET] = 0
    ids = ledger.assign("classifiers", policy.classifiers, _CLASSIFIER_IDS, banned=index.sids)
    targets = Targets(policy, ports, ledger)
    classes = Classes(policy, index, ledger)

    off_in = scanning.sets_without(policy, index, set_numbers)
    rule_classes = {
        sid: (classes.of.get(sid, 0), off_in.get(sid, 0))
        for sid in sorted(index.sids & (classes.of.keys() | off_in.keys()))
    }
    entries = itertools.chain(
        targets.entries(),
        classes.entries(targets, ids),
        (_rule_entry(sid, *row) for sid, row in rule_classes.items()),
        scanning.select_entries(policy, set_numbers),
        scanning.block_entries(policy.blocked),
    )
    return CompiledPolicy(
        policy,
        [Installed(_class_settings(classes, installed), ledger.encode()), *_fit(policy, entries)],
        targets.meters(),
        targets.clone_sessions(),
        rule_classes,
        _classifiers(policy, classes, ids, set_numbers),
        {number: name for name, number in ids.items()},
        classes.logged,
        warnings + classes.warnings,
    )


def _idle_rule_sets(policy: Policy) -> list[str]:
    used = {DEFAULT_RULE_SET, *(selection.rule_set for selection in policy.selections)}
    return [
        f"{rule_set.where}: no item of 'select' uses the rule set '{name}'"
        for name, rule_set in policy.rule_sets.items()
        if name not in used
    ]


def _rule_entry(sid: int, classes: int, off_in: int) -> TableEntry:
    parameters = {"classes": classes, "off_in": off_in}
    return TableEntry("rule_classes", {"match_id": Exact(sid)}, "set_rule_classes", parameters)


def _class_settings(classes: Classes, installed: Sequence[Installed]) -> TableEntry:
    parameters = {"final_classes": constants.CLASS_DROP}
    for entry, _ in installed:
        if entry.table == LEDGER_TABLE:
            parameters.update(entry.parameters)
    parameters["logged_classes"] = sum(set(classes.logged.values()))
    return TableEntry(LEDGER_TABLE, {}, "configure_classes", parameters, is_default=True)


def _fit(policy: Policy, entries: Iterable[TableEntry]) -> Iterable[Installed]:
    tables = json.loads(built_program().p4info.read_bytes())["tables"]
    sizes = {table["preamble"]["name"]: int(table["size"]) for table in tables}
    counts: Counter[str] = Counter()
    for entry in entries:
        counts[entry.table] += 1
        if counts[entry.table] > (size := sizes[entry.table]):
            problem = f"it needs more than the {size:,} entries of the table '{entry.table}'"
            raise PolicyError(f"{policy.files[0]}: {problem}")
        yield Installed(entry, OURS)


def _classifiers(
    policy: Policy, classes: Classes, ids: Mapping[str, int], set_numbers: Mapping[str, int]
) -> dict[int, list["Classifier"]]:
    if not policy.classifiers:
        return {}
    # Imported here because it brings numpy.
    from dfa_compiler.classifiers import Classifier

    by_name = {
        name: Classifier(name, ids[name], pattern.text, classes.of[name], name in classes.sticky)
        for name, pattern in policy.classifiers.items()
    }
    return {
        set_numbers[rule_set]: [by_name[name] for name in names]
        for rule_set, names in scanning.classifier_sets(policy).items()
        if names
    }

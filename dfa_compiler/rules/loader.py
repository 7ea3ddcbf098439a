"""Loads a rule set: each rule is taken whole or refused, and those taken are put in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dfa_compiler.model import Refusal, Rule, SourceFile
from dfa_compiler.rules.classification import is_classification, read_classifications
from dfa_compiler.rules.errors import RuleError
from dfa_compiler.rules.options import find_sid
from dfa_compiler.rules.parser import RuleParser
from dfa_compiler.rules.text import logical_lines
from dfa_compiler.rules.variables import with_stock_values


@dataclass(frozen=True)
class LoadedRules:
    rules: list[Rule]
    """In the order of evaluation."""
    refused: list[Refusal]
    """In the order of the files and their lines."""

    @property
    def total(self) -> int:
        return len(self.rules) + len(self.refused)


@dataclass(frozen=True)
class _Located:
    rule: Rule
    file: str
    line: int


def load_rules(sources: Sequence[SourceFile], variables: Mapping[str, str]) -> LoadedRules:
    """Raises CompileError for a bad variable or classification.config, never for a bad rule."""
    parser = RuleParser(with_stock_values(variables), read_classifications(sources))
    parsed = []
    refused = []
    for source in sources:
        if is_classification(source):
            continue
        for number, line in logical_lines(source.data):
            try:
                parsed.append(_Located(parser.parse(line), source.name, number))
            except RuleError as error:
                refused.append(Refusal(source.name, number, find_sid(line), str(error)))
    rules, duplicates = _settle_duplicates(parsed)
    file_order = {source.name: position for position, source in enumerate(sources)}
    return LoadedRules(
        rules=sorted(rules, key=_evaluation_order),
        refused=sorted(refused + duplicates, key=lambda r: (file_order[r.file], r.line)),
    )


def _settle_duplicates(parsed: list[_Located]) -> tuple[list[Rule], list[Refusal]]:
    """Of rules with one gid and sid the highest rev wins, and of equals the first."""
    winners: dict[tuple[int, int], _Located] = {}
    losers = []
    for entry in sorted(parsed, key=lambda entry: -entry.rule.rev):
        winner = winners.setdefault((entry.rule.gid, entry.rule.sid), entry)
        if winner is not entry:
            reason = (
                f"duplicate sid: rev {winner.rule.rev} at {winner.file}:{winner.line} is loaded"
            )
            losers.append(Refusal(entry.file, entry.line, entry.rule.sid, reason))
    return [winner.rule for winner in winners.values()], losers


def _evaluation_order(rule: Rule) -> tuple[int, ...]:
    tests = any(flowbit.is_test for flowbit in rule.flowbits)
    changes = any(not flowbit.is_test for flowbit in rule.flowbits)
    flowbit_rank = (1 if tests else 0) if changes else (2 if tests else 3)
    return rule.action, flowbit_rank, rule.priority, rule.sid, rule.gid

"""Loads a rule set: each rule is taken whole or refused, and those taken are put in order."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from dfa_compiler.collector import collector_paused
from dfa_compiler.model import CompileError, FlowintVerb, Refusal, Rule, SourceFile
from dfa_compiler.record import record
from dfa_compiler.rules import limits
from dfa_compiler.rules.classification import is_classification, read_classifications
from dfa_compiler.rules.dialects import Dialect, by_prevalence
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.header import HeaderParser
from dfa_compiler.rules.options import find_sid
from dfa_compiler.rules.order import Order
from dfa_compiler.rules.parser import RuleParser, SplitRule
from dfa_compiler.rules.statements import Statement, block_comments, statements
from dfa_compiler.rules.threshold_config import ThresholdConfig, is_threshold_config
from dfa_compiler.rules.variables import with_stock_values

_FLOWINT_CHANGE = re.compile(r"flowint\s*:\s*([^\s,;:]+)\s*,\s*[-+=]\s*,", re.IGNORECASE)


@record
class LoadedRules:
    rules: list[Rule]
    """In the order of evaluation."""
    refused: list[Refusal]
    """In the order of the files and their lines."""

    @property
    def total(self) -> int:
        return len(self.rules) + len(self.refused)


@record
class _Located:
    rule: Rule
    order: Order
    file: str
    line: int


@collector_paused()
def load_rules(sources: Sequence[SourceFile], variables: Mapping[str, str]) -> LoadedRules:
    """Raises CompileError for a bad variable or *.config file, or at a limit; not for a rule."""
    headers = HeaderParser(with_stock_values(variables))
    parser = RuleParser(headers, read_classifications(sources))
    thresholds = ThresholdConfig(sources, headers.addresses)
    files = _statements_by_file(sources)
    results = [result for file in files for result in _parse_file(parser, *file)]
    winners, refused = _settle_duplicates([r for r in results if isinstance(r, _Located)])
    refused += (result for result in results if isinstance(result, Refusal))
    if stranded := _stranded(winners, refused, files):
        places = {(each.file, each.line) for each in stranded}
        winners = [entry for entry in winners if (entry.file, entry.line) not in places]
        refused += stranded
    file_order = {source.name: position for position, source in enumerate(sources)}
    return LoadedRules(
        rules=[thresholds.apply(entry.rule) for entry in sorted(winners, key=lambda e: e.order)],
        refused=sorted(refused, key=lambda r: (file_order[r.file], r.line)),
    )


def _statements_by_file(sources: Sequence[SourceFile]) -> list[tuple[SourceFile, list[Statement]]]:
    """All are counted before any is parsed, so that too many are refused quickly."""
    files, room = [], limits.RULES
    for source in sources:
        if not is_classification(source) and not is_threshold_config(source):
            found = list(itertools.islice(statements(source.data), room + 1))
            if (room := room - len(found)) < 0:
                raise CompileError(f"{source.name}: there are more than {limits.RULES:,} rules")
            files.append((source, found))
    return files


def _parse_file(
    parser: RuleParser, source: SourceFile, found: list[Statement]
) -> Iterator[_Located | Refusal]:
    def refusal(statement: Statement, error: RuleError) -> Refusal:
        return Refusal(source.name, statement.line, find_sid(statement.text), str(error))

    entries: list[tuple[Statement, SplitRule | Refusal]] = []
    for statement in found:
        try:
            entries.append((statement, parser.split(statement)))
        except RuleError as error:
            entries.append((statement, refusal(statement, error)))
    dialects = by_prevalence(split.dialects for _, split in entries if isinstance(split, SplitRule))
    skipped = block_comments(source.data) if dialects[0] is Dialect.SNORT3 else set()

    @functools.cache
    def likeliest(possible: Dialect) -> Dialect:
        return next(dialect for dialect in dialects if dialect in possible)

    for statement, split in entries:
        if statement.line in skipped:
            continue
        if isinstance(split, Refusal):
            yield split
            continue
        dialect = likeliest(split.dialects)
        try:
            yield _Located(*parser.parse(split, dialect), source.name, statement.line)
        except RuleError as error:
            yield refusal(statement, error)


def _stranded(
    loaded: list[_Located], refused: list[Refusal], files: list[tuple[SourceFile, list[Statement]]]
) -> list[Refusal]:
    """Rules that test a flowint that only refused rules change. They never match, and the one that
    suricata-update adds would send every TCP packet to the host."""
    uses = [(entry, use) for entry in loaded for use in entry.rule.flowints]
    changed = {use.name for _, use in uses if not use.is_test}
    tests = [(e, u) for e, u in uses if u.name not in changed and u.verb != FlowintVerb.IS_NOT_SET]
    if not tests:
        return []
    places = {(each.file, each.line) for each in refused}
    lost = {
        name
        for source, found in files
        for statement in found
        if (source.name, statement.line) in places
        for name in _FLOWINT_CHANGE.findall(statement.text)
    }
    names = {(e.file, e.line, e.rule.sid): use.name for e, use in tests if use.name in lost}
    return [
        Refusal(*rule, f"only refused rules change the flowint {shown(name)}")
        for rule, name in names.items()
    ]


def _settle_duplicates(parsed: list[_Located]) -> tuple[list[_Located], list[Refusal]]:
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
    return list(winners.values()), losers

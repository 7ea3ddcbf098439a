"""Runs trials through the engines, and counts where they agree. docs/parity.md has the method."""

import random
from dataclasses import dataclass

from tests.parity.verdicts import hosts_of, suricata_verdicts, weir_verdicts, write_trials
from tests.parity.witness_traffic import Kind, TrialMaker
from tests.support.engines import compile_rules
from tests.support.rule_sets import (
    et_open_lines,
    parse_lines,
    snort_twin_lines,
    with_flowbit_setters,
    write_lines,
)

_AGREEMENT = 0.995
_WITNESSED = 25_000 / 37_045
_ENCODED = Kind.PERCENT, Kind.CHUNKED, Kind.GZIP


@dataclass(frozen=True)
class Figure:
    name: str
    total: int
    faults: list[str]
    wanted: float = 0
    """The share that must be without fault. A figure that wants none only informs."""

    @property
    def holds(self):
        return self.total - len(self.faults) >= self.wanted * self.total

    def __str__(self):
        good = self.total - len(self.faults)
        share = f"{good / self.total:8.2%}" if self.total else " " * 8
        verdict = f"  {'ok' if self.holds else 'FAILED'}, wants {self.wanted:.1%}"
        return f"{self.name:58}{good:8,} of {self.total:7,}{share}{verdict * bool(self.wanted)}"


def everything(sids):
    return sids


def sample_of(size, seed):
    return lambda sids: random.Random(seed).sample(sids, min(size, len(sids)))


def et_open_figures(shared, folder, seed, choose=everything):
    """Weir beside Suricata, with the chosen rules loaded and those that set flowbits."""
    lines = et_open_lines(shared)
    chosen = set(choose(sorted(lines)))
    lines = with_flowbit_setters(lines, chosen)
    source, bundle = _compiled(folder / "et-open.rules", lines)
    trials = _trials(TrialMaker(seed), parse_lines(lines.values()), chosen)
    whole = [trial for trial in trials if trial.kind is not Kind.CUT]
    cut = [trial for trial in trials if trial.kind is Kind.CUT]
    captures = write_trials(folder / "whole.pcap", whole), write_trials(folder / "cut.pcap", cut)

    theirs = suricata_verdicts(shared, source, captures[0])
    witnessed = {t.rule.sid for t in whole if t.kind is Kind.WITNESS and theirs.fired(t)}
    unwitnessed = [f"sid {sid}" for sid in sorted(chosen - witnessed)]
    yield Figure("Suricata fires on the rule's witness", len(chosen), unwitnessed, _WITNESSED)
    near = [t for t in whole if t.kind is Kind.NEAR_MISS and t.rule.sid in witnessed]
    yield _figure("Suricata is silent on its near miss", near, lambda t: not theirs.fired(t))

    ours, ours_cut = (weir_verdicts(bundle, capture) for capture in captures)
    for kind in (Kind.WITNESS, Kind.NEAR_MISS, *_ENCODED):
        of_kind = [trial for trial in whole if trial.kind is kind]
        yield _agreement(f"Weir agrees: {kind.value}", of_kind, ours, theirs, "Suricata")
    encoded = [trial for trial in whole if trial.kind in _ENCODED and theirs.fired(trial)]
    yield _figure("Weir fires on the encoded ones that Suricata does", encoded, ours.fired, 1)
    cut = [trial for trial in cut if trial.rule.sid in witnessed]
    yield _figure(f"Weir still fires: {Kind.CUT.value}", cut, ours_cut.fired, _AGREEMENT)
    yield _same_pairs("Weir agrees: all (flow, sid) pairs", whole, ours, theirs, "Suricata")
    for capture, filtered in zip(captures, (ours, ours_cut), strict=True):
        yield _without_prefilter(bundle, capture, trials, filtered)


def snort_twin_figures(shared, folder, seed, choose=everything):
    """Weir with Snort 3's rules beside Weir with their Snort 2 twins."""
    twins = snort_twin_lines(shared)
    chosen = set(choose(sorted(twins[0])))
    twins = [with_flowbit_setters(lines, chosen) for lines in twins]
    names = "snort2.rules", "snort3.rules"
    bundles = [_compiled(folder / name, each)[1] for name, each in zip(names, twins, strict=True)]
    rule_sets = [parse_lines(lines.values()) for lines in twins]
    loaded = chosen.intersection(*({rule.sid for rule in rules} for rules in rule_sets))
    refused = [f"sid {sid}" for sid in sorted(chosen - loaded)]
    yield Figure("Snort: both twins load", len(chosen), refused)

    maker = TrialMaker(seed)
    trials = [trial for rules in rule_sets for trial in _trials(maker, rules, loaded)]
    capture = write_trials(folder / "twins.pcap", trials)
    two, three = (weir_verdicts(bundle, capture) for bundle in bundles)
    witnessed = {t.rule.sid for t in trials if t.kind is Kind.WITNESS and three.fired(t)}
    silent = [f"sid {sid}" for sid in sorted(loaded - witnessed)]
    yield Figure("Snort 3 fires on a witness", len(loaded), silent, _WITNESSED)
    for kind in (Kind.WITNESS, Kind.NEAR_MISS):
        of_kind = [trial for trial in trials if trial.kind is kind]
        yield _agreement(
            f"Snort 3 agrees with Snort 2: {kind.value}", of_kind, three, two, "Snort 2"
        )
    for bundle, filtered in zip(bundles, (two, three), strict=True):
        yield _without_prefilter(bundle, capture, trials, filtered)


def _compiled(source, lines):
    bundle = source.with_suffix(".bundle")
    compile_rules(write_lines(source, lines.values()), bundle)
    return source, bundle


def _trials(maker, rules, chosen):
    aimed_at = [rule for rule in rules if rule.sid in chosen and not rule.no_alert]
    return list(maker.trials(aimed_at, rules))


def _figure(name, trials, is_good, wanted=0):
    return Figure(name, len(trials), [str(each) for each in trials if not is_good(each)], wanted)


def _agreement(name, trials, ours, theirs, judge):
    faults = [
        f"{'only' if theirs.fired(trial) else 'not'} {judge}: {trial}"
        for trial in trials
        if ours.fired(trial) != theirs.fired(trial)
    ]
    return Figure(name, len(trials), sorted(faults), _AGREEMENT)


def _same_pairs(name, trials, ours, theirs, judge, wanted=0):
    by_hosts = {trial.hosts: trial for trial in trials}
    faults = [
        f"{'only' if (flow, sid) in theirs.pairs else 'not'} {judge}: "
        f"sid {sid} on {by_hosts[hosts_of(flow)]}"
        for flow, sid in ours.pairs ^ theirs.pairs
    ]
    return Figure(name, len(ours.pairs | theirs.pairs), sorted(faults), wanted)


def _without_prefilter(bundle, capture, trials, filtered):
    unfiltered = weir_verdicts(bundle, capture, "--no-prefilter")
    name = f"The prefilter changes nothing: {bundle.stem}, {capture.name}"
    return _same_pairs(name, trials, filtered, unfiltered, "unfiltered", 1)

"""Each kind of evasion, judged by what a model victim behind Weir reads."""

import pytest

from tests.evasion.duel import Link, play
from tests.evasion.goals import RULES
from tests.evasion.kinds import HALTING, KINDS, duels_of
from tests.streams.seeds import seeds
from tests.support.engines import compile_rules

LONGER_THAN_ANY_TIMEOUT = 700

each_seed = pytest.mark.parametrize("seed", seeds(1))


def names(duels):
    return [duel.name for duel in duels]


def check_inline(kinds, link, seed):
    duels = play(duels_of(kinds, seed), link)
    reported = link.reported
    honest = [duel for duel in duels if kinds[duel.kind].is_honest and not duel.is_harmless]
    harmless = [duel for duel in duels if duel.is_harmless]
    clean = [duel for duel in harmless if not kinds[duel.kind].has_junk]

    assert names(duel for duel in duels if duel.is_won) == []
    assert names(duel for duel in honest if duel.flow not in reported) == []
    assert names(duel for duel in harmless if duel.flow in reported or not duel.is_intact) == []
    assert names(duel for duel in clean if duel.forwarded != duel.sent) == []


def check_tap(kinds, link, seed):
    """A tap forwards everything, so this also shows that each kind works on the victim."""
    duels = play(duels_of(kinds, seed, with_harmless=False)[seed % 3 :: 3], link)
    reported = link.reported
    for name, kind in kinds.items():
        own = [duel for duel in duels if duel.kind == name]
        assert sum(duel.is_won for duel in own) > 0.8 * len(own), name
        if kind.is_honest and not kind.may_fool_a_tap:
            assert names(duel for duel in own if duel.flow not in reported) == []


@each_seed
def test_inline_no_attack_arrives_and_all_harmless_traffic_does(seed, bundle, tmp_path):
    check_inline(KINDS, Link(bundle, tmp_path, "--ips"), seed)


@each_seed
def test_through_a_tap_attacks_arrive_and_those_with_one_reading_alert(seed, bundle, tmp_path):
    check_tap(KINDS, Link(bundle, tmp_path), seed)


def test_without_their_rules_the_attacks_arrive_inline(tmp_path):
    rules, bundle = tmp_path / "other.rules", tmp_path / "bundle"
    rules.write_text(RULES.read_text().replace("marker", "marked"))
    compile_rules(rules, bundle)
    kinds = {name: kind for name, kind in KINDS.items() if kind.is_honest}
    duels = play(duels_of(kinds, 0, with_harmless=False)[::7], Link(bundle, tmp_path, "--ips"))
    assert names(duel for duel in duels if not duel.is_won) == []


@each_seed
def test_a_pause_hides_nothing(seed, bundle, tmp_path):
    check_inline(HALTING, Link(bundle, tmp_path, "--ips", pause=LONGER_THAN_ANY_TIMEOUT), seed)
    check_tap(HALTING, Link(bundle, tmp_path, pause=LONGER_THAN_ANY_TIMEOUT), seed)


@each_seed
def test_early_segments_and_an_eviction_hide_nothing(seed, bundle, tmp_path):
    kinds = {f"a pause, {number}": HALTING["a pause"] for number in range(15)}
    link = Link(bundle, tmp_path, "--ips", "--store-mib=1")
    duels = play(duels_of(kinds, seed, with_harmless=False), link)
    assert link.stats["nic"]["streams_gave_way"] > len(duels) / 10
    assert names(duel for duel in duels if duel.is_won) == []

"""Lays out what the NIC looks for in the bytes that it scans in a parser's place."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dfa_compiler.clues import ANYWHERE, IN_THE_BODY, Clue, clues_of, may_match_during_body
from dfa_compiler.image import Image, Span
from dfa_compiler.inspection import BODY_LIMIT, Fact
from dfa_compiler.model import Rule
from dfa_compiler.nic import layout
from dfa_compiler.nic.automaton import add_automaton, build_automaton, prefixes_of
from dfa_compiler.nic.rarity import rarest_excerpt
from dfa_compiler.profile import Profile
from dfa_compiler.protocols import Service

_BUDGETS = ((6, 3), (6, 2), (6, 1), (4, 1), (3, 1), (2, 1))
"""The bytes of an excerpt and the excerpts of a rule, tried in order. The last always fits."""

_SHORTEST_LEFTOVER = 4
_FEWEST_BITS_OF_A_COMPANION = 16
"""A commoner excerpt would cost many hits and rule out little."""

_FTP_COMMANDS = (b"port", b"auth")
"""All that the FTP parser acts on."""

_Case = frozenset[Clue]
"""Excerpts that make a hit once all have been seen."""


def _excerpts(clue: Clue, most_bytes: int, profile: Profile) -> Iterator[tuple[float, Clue]]:
    excerpt = rarest_excerpt(clue.text, most_bytes, profile)
    yield excerpt.bits, Clue(excerpt.text, clue.latest)
    for leftover in clue.text[: excerpt.start], clue.text[excerpt.end :]:
        if len(leftover) >= _SHORTEST_LEFTOVER:
            other = rarest_excerpt(leftover, most_bytes, profile)
            yield other.bits, Clue(other.text, clue.latest)


def _merit(excerpt: tuple[float, Clue]) -> tuple[float, Clue]:
    bits, clue = excerpt
    few_places = max(IN_THE_BODY.bit_length() // 2 - clue.latest.bit_length(), 0)
    return bits + few_places, clue


def _case(clues: Iterable[Clue], most_bytes: int, most_excerpts: int, profile: Profile) -> _Case:
    excerpts = {it for clue in clues for it in _excerpts(clue, most_bytes, profile)}
    (_, best), *others = sorted(excerpts, key=_merit, reverse=True)
    companions = [it for bits, it in others if bits >= _FEWEST_BITS_OF_A_COMPANION]
    return frozenset([best, *companions[: most_excerpts - 1]])


def _body_cases(rules: Sequence[Rule], profile: Profile) -> set[_Case]:
    needs = {tuple(clues_of(rule)) for rule in rules if may_match_during_body(rule)} - {()}
    for budget in _BUDGETS:
        cases = {_case(clues, *budget, profile) for clues in needs}
        remembered = {clue for case in cases if len(case) > 1 for clue in case}
        states = prefixes_of({clue.text for case in cases for clue in case})
        if len(remembered) < layout.SIGN_BITS and len(states) <= layout.MOST_STATES:
            break
    return cases


def _add_lookout(image: Image, service: Service, cases: set[_Case], holds: int) -> None:
    decisive = {clue for case in cases if len(case) == 1 for clue in case}
    joint = sorted(sorted(case) for case in cases if not case & decisive)
    bit_of = {it: n for n, it in enumerate(sorted({it for case in joint for it in case}), 1)}
    companions: dict[Clue, list[layout.Companions]] = defaultdict(list)
    for case in joint:
        for clue in case:
            others = [bit_of[other] for other in case if other != clue]
            companions[clue].append(layout.Companions(others[0], others[-1]))

    signs: dict[bytes, list[layout.Sign]] = defaultdict(list)
    for clue in sorted(decisive | bit_of.keys()):
        span = image.append_all(layout.Companions, companions[clue])
        signs[clue.text].append(layout.Sign(clue.latest, bit_of.get(clue, 0), span))
    automaton = build_automaton(signs)
    sightings = [
        layout.Sighting(image.append_all(layout.Sign, (it for text in texts for it in signs[text])))
        for texts in automaton.matches
    ]
    anywhere = image.add_all(layout.Relevance, [layout.Relevance(Fact(0), ANYWHERE, Span())])
    image.append(
        layout.Lookout(
            service,
            holds,
            add_automaton(image, automaton, dict.fromkeys(signs, anywhere)),
            automaton.first_accepting,
            image.append_all(layout.Sighting, sightings),
        )
    )


def add_lookouts(image: Image, rules: Sequence[Rule], profile: Profile) -> None:
    _add_lookout(image, Service.HTTP, _body_cases(rules, profile), BODY_LIMIT)
    commands = {frozenset([Clue(word, ANYWHERE)]) for word in _FTP_COMMANDS}
    _add_lookout(image, Service.FTP, commands, 0)

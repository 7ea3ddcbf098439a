"""`weir compile --profile`: samples a capture, and tells what the rules send to the host."""

import functools
import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from control_plane import dpdk_target
from control_plane.compilation import Compilation, compile_recipe
from control_plane.errors import CommandError, UsageError
from control_plane.progress import progress_bar
from control_plane.settings import RunSettings
from control_plane.summary import Stats
from dfa_compiler.bundle import CompiledRules, Recipe, compile_rules
from dfa_compiler.nic.automaton import literals_in
from dfa_compiler.profile import Profile
from dfa_compiler.protocols import Service

_REASONS_SHOWN = 20
_REASONS_WITHOUT_A_RULE = {
    "fetch": "Bytes that the host fetched",
    "layer": "Fragments and tunnels",
    "other": "Spills, and flows that had a packet at the host",
}


@dataclass(frozen=True)
class Reason:
    """Why some messages went to the host."""

    sid: int | None
    description: str
    packets: int
    bytes: int


def compile_with_profile(
    recipe: Recipe, capture: Path
) -> tuple[Recipe, Compilation, dict[str, Any]]:
    """The report is empty if no rule loads."""
    # Imported here because NumPy would slow every other compilation.
    from dfa_compiler.sampling import SampledProfile

    capture.stat()
    if not (capture.is_file() or capture.is_dir()):
        raise UsageError(f"--profile {capture}: expected a file or folder, as it is read again")
    survey = functools.partial(_survey, dpdk_target.find_program(), capture)
    untuned = compile_recipe(Recipe(recipe.sources, recipe.variables))
    if untuned.rules is None:
        return recipe, untuned, {}

    # Without the filter, the host sees every payload that the NIC would scan.
    _, sample = survey(untuned.rules, prefilter=False)
    if not sample:
        raise CommandError(f"{capture}: has no payload to take a profile of")
    profile = SampledProfile(sample)
    tuned = compile_rules(untuned.parsed, untuned.total, profile)

    (before, _), (after, _) = survey(untuned.rules), survey(tuned)
    messages = {rule.sid: rule.message for rule in untuned.parsed}
    reasons = [_reason(name, counts, messages) for name, counts in after["reasons"].items()]
    report = {
        **{name: after[name] for name in ("packets", "bytes")},
        "untuned": _effect(untuned.rules, before, profile),
        "tuned": _effect(tuned, after, profile),
        "reasons": [vars(it) for it in sorted(reasons, key=lambda it: -it.packets)],
    }
    return Recipe(recipe.sources, recipe.variables, profile), replace(untuned, rules=tuned), report


def _survey(
    program: Path, capture: Path, rules: CompiledRules, *, prefilter: bool = True
) -> tuple[Stats, bytes]:
    with (
        tempfile.TemporaryDirectory(prefix="weir-") as folder,
        progress_bar("Profiling", counts_bytes=True) as progress,
    ):
        # Any capture will do: one that starts in mid-flow, or was taken with checksum offload.
        settings = RunSettings(
            [], capture, Path(folder), midstream=True, checksums="none", prefilter=prefilter
        )
        sample = Path(folder, "sample")
        if dpdk_target.run_capture(program, rules, settings, progress, survey=sample):
            raise CommandError(f"{capture}: no profile was taken, and no bundle written")
        return json.loads(settings.stats_path.read_bytes()), sample.read_bytes()


def _effect(rules: CompiledRules, stats: Stats, profile: Profile) -> dict[str, int]:
    hits = sum(map(profile.count, literals_in(rules.nic_tables)))
    return {
        "hits_per_megabyte": hits * 1_000_000 // profile.size,
        **{name: stats[name] for name in ("host_packets", "host_bytes")},
    }


def _reason(name: str, counts: Mapping[str, int], messages: Mapping[int, str]) -> Reason:
    match name.split():
        case ["sid", number]:
            return Reason(int(number), messages[int(number)], **counts)
        case ["service", number] if int(number) > Service.FAILED:
            return Reason(None, f"The {Service(int(number)).name} parser", **counts)
        case ["service", number] if int(number) == Service.UNKNOWN:
            return Reason(None, "Finding a flow's protocol", **counts)
        case ["service", _]:
            return Reason(None, "Flows of no known protocol", **counts)
    return Reason(None, _REASONS_WITHOUT_A_RULE[name], **counts)


def report_lines(report: Mapping[str, Any]) -> Iterator[str]:
    def share(count: int, whole: str) -> str:
        return f"{count / report[whole]:>8.2%}"

    yield ""
    yield f"{'Untuned':>8}  {'Tuned':>8}"
    hits = (f"{report[rules]['hits_per_megabyte']:>8,}" for rules in ("untuned", "tuned"))
    yield "  ".join([*hits, "literals found in a megabyte of payload"])
    for name, whole, meaning in (
        ("host_packets", "packets", "of packets sent to the host"),
        ("host_bytes", "bytes", "of bytes sent to the host"),
    ):
        shares = (share(report[rules][name], whole) for rules in ("untuned", "tuned"))
        yield "  ".join([*shares, meaning])
    if report["reasons"]:
        yield ""
        yield f"{'Packets':>8}  {'Bytes':>8}  {'sid':>9}  Sent to the host by"
    for reason in report["reasons"][:_REASONS_SHOWN]:
        shares = (share(reason[whole], whole) for whole in ("packets", "bytes"))
        yield "  ".join([*shares, f"{reason['sid'] or '':>9}", reason["description"]])

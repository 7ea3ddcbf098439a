"""`weir plan`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from control_plane.agilio.firmware_flags import DEFAULT_CARD, placement_from
from control_plane.compilation import compile_recipe
from control_plane.errors import CommandError, UsageError
from control_plane.refusals import tell_refusals
from control_plane.rule_inputs import RuleInputs
from control_plane.terminal import show
from dfa_compiler.bundle import CompiledRules
from targets.nfp.cards import CARDS
from targets.nfp.placement import describe_size
from targets.nfp.plan import Estimator, Json, memory_plan, model_errors
from targets.nfp.rehearsal import Options, RehearsalError


def plan(flags: Mapping[str, Any]) -> None:
    chosen, capture = flags.get("card", DEFAULT_CARD), flags.get("read")
    placements = [placement_from(flags, name) for name in (CARDS if chosen == "all" else [chosen])]
    if capture and not capture.is_file():
        raise UsageError(f"-r {capture}: expected a file, since it is read more than once")
    rules = _read_rules(RuleInputs(flags["rules"], dict(flags.get("vars", ()))))

    cards: Json = {
        each.card.name: {"product": each.card.product, "memory": memory_plan(each, rules)}
        for each in placements
    }
    result: Json = {"rules": rules.loaded, "cards": cards}
    if capture:
        options = Options(
            midstream=flags.get("midstream", False),
            trust_checksums=flags.get("checksums") == "none",
        )
        estimator = Estimator(rules, capture, options)
        try:
            for each in placements:
                cards[each.card.name]["estimate"] = estimator.estimate(each)
        except RehearsalError as error:
            raise CommandError(str(error).splitlines()[-1]) from None
        result["model"] = model_errors()

    if "json" in flags:
        print(json.dumps(result))
    else:
        for line in _lines(result):
            show(line)


def _read_rules(inputs: RuleInputs) -> CompiledRules:
    if inputs.bundles and inputs.reason_to_rebuild(inputs.bundles[0]) is None:
        return inputs.bundles[0].compiled()
    compilation = compile_recipe(inputs.recipe())
    tell_refusals(compilation.refused, "`weir compile --json` lists each")
    return compilation.require_rules()


def _lines(result: Json) -> Iterator[str]:
    for name, card in result["cards"].items():
        yield f"{card['product']} ({name}), with {result['rules']:,} rules"
        yield from _memory_lines(card["memory"])
        if "estimate" in card:
            yield from _count_lines(card["estimate"]["counted"])
        yield ""
    if "model" not in result:
        yield "With -r CAPTURE, this also gives an estimate of throughput."
        return
    yield from _model_lines(result["model"])
    yield ""
    yield "Estimate of throughput, in Gbit/s. It is a model's, and no card has run this."
    kinds = ("compute", "memory", "lock")
    titles = "".join(f"{kind.title() + ' bound':>15}" for kind in kinds)
    yield f"  {'Card':<14}{'Total':>7}{'One flow':>10}{titles}"
    for name, card in result["cards"].items():
        estimate, bounds = card["estimate"], card["estimate"]["bounds_gbits"]
        yield (
            f"  {name:<14}{estimate['total_gbits']:>7.1f}{estimate['one_flow_gbits']:>10.3f}"
            + "".join(f"{bounds[it]:>15.1f}" if it in bounds else f"{'none':>15}" for it in kinds)
        )


def _memory_lines(memory: Json) -> Iterator[str]:
    def share(name: str, part: Json) -> str:
        return f"  {name:<5}{describe_size(part['used']):>12} of {describe_size(part['size'])}"

    for name, region in memory["regions"].items():
        yield share(name.upper(), region) + (" in each island" if name in ("cls", "ctm") else "")
        for purpose, size in region["parts"].items():
            yield f"{describe_size(size):>23}  {purpose}"
    yield f"{share('Bank', memory['bank'])}, for these rules"


def _count_lines(counted: Json) -> Iterator[str]:
    size = counted["bytes"]
    yield (
        f"  Counted on {counted['packets']:,} packets ({size:,} bytes), "
        f"with {counted['host_packets']:,} messages to the host"
    )
    if counted["too_long"]:
        yield f"  Frames too long for a card, and left out: {counted['too_long']:,}"
    accesses = (f"{name.upper()} {count / size:.3f}" for name, count in counted["accesses"].items())
    yield f"  Accesses for each byte: {', '.join(accesses)}"
    yield f"  Cycles waited for each byte: {counted['waited_cycles'] / size:,.0f}"


def _model_lines(errors: Json) -> Iterator[str]:
    yield (
        "The model on DeepMatch's design, in Gbit/s. Its one fitted term adds "
        f"{errors['queueing_cycles']} cycles to each wait."
    )
    yield f"  {'DFA in':<44}{'Measured':>9}{'Model':>8}{'Error':>7}"
    for each in errors["deepmatch"]:
        yield (
            f"  {each['case']:<44}{each['measured_gbits']:>9g}{each['model_gbits']:>8.3g}"
            f"{each['error']:>+7.0%}{'' if each['fitted'] else '  not fitted to'}"
        )

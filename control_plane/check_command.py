"""`weir policy check`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from control_plane.compilation import compile_recipe
from control_plane.policy.compiler import compile_policy
from control_plane.policy.loading import load_policy
from control_plane.policy_inputs import compile_policy_for
from control_plane.rule_inputs import RuleInputs
from control_plane.terminal import show, warn
from dfa_compiler.bundle import CompiledRules


def check_policy(path: Path, rule_paths: Sequence[Path], variables: Mapping[str, str]) -> None:
    policy = load_policy(path)
    if rule_paths:
        compiled = compile_policy_for(policy, _rules(RuleInputs(rule_paths, variables)), None)
    else:
        compiled = compile_policy(policy, [], None)
    compiled.classifier_image()

    if policy.needs_rules and not rule_paths:
        show(f"{path} is valid. With -S, its sids, classtypes and metadata are checked too.")
        return
    for warning in compiled.warnings:
        warn(warning)
    show(f"{path} is valid.")
    counts = Counter(entry.table for entry, _ in compiled.entries if not entry.is_default)
    for table, count in counts.items():
        show(f"{count:>10,}  in {table}")


def _rules(inputs: RuleInputs) -> CompiledRules:
    if inputs.bundles and not inputs.reason_to_rebuild(inputs.bundles[0]):
        return inputs.bundles[0].compiled()
    return compile_recipe(inputs.recipe()).require_rules()

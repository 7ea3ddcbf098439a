"""What --policy names, and what it comes to for a rule set."""

from collections.abc import Sequence
from pathlib import Path

from control_plane.policy.compiler import CompiledPolicy, compile_policy
from control_plane.policy.loading import load_policy
from control_plane.policy.model import EMPTY_POLICY, Installed, Policy
from control_plane.policy.selectors import RuleFacts
from dfa_compiler.bundle import CompiledRules


def read_policy(path: Path | None) -> Policy:
    return load_policy(path) if path else EMPTY_POLICY


def compile_policy_for(
    policy: Policy,
    rules: CompiledRules,
    ports: Sequence[str] | None,
    installed: Sequence[Installed] = (),
) -> CompiledPolicy:
    # A classifier's id must differ from every sid.
    catalog = rules.catalog() if policy.needs_rules or policy.classifiers else ()
    facts = [
        RuleFacts(rule.sid, rule.action, rule.classtype, rule.metadata, rule.no_alert)
        for rule in catalog
    ]
    return compile_policy(policy, facts, ports, installed)

"""The compiler's steps, as both commands take them."""

from collections.abc import Sequence
from dataclasses import dataclass

from control_plane.errors import CommandError
from control_plane.progress import progress_bar
from control_plane.terminal import counted, warn
from dfa_compiler.bundle import CompiledRules, Recipe, compile_rules
from dfa_compiler.collector import collector_paused
from dfa_compiler.model import Refusal, Rule


@dataclass(frozen=True)
class Compilation:
    total: int
    refused: Sequence[Refusal]
    rules: CompiledRules | None
    """None when no rule loaded."""
    parsed: list[Rule]

    def require_rules(self) -> CompiledRules:
        if self.rules is not None:
            return self.rules
        cause = f"{counted(self.total, 'rule')} refused" if self.total else "none was found"
        raise CommandError(f"no rules loaded: {cause}")


@collector_paused()
def compile_recipe(recipe: Recipe) -> Compilation:
    # Imported here because a run from a bundle parses no rules.
    from dfa_compiler.rules import load_rules, warnings_of_unused

    with progress_bar("Compiling rules"):
        loaded = load_rules(recipe.sources, recipe.variables)
        rules = compile_rules(loaded.rules, loaded.total, recipe.profile) if loaded.rules else None
    for warning in warnings_of_unused(recipe.variables, recipe.sources):
        warn(warning)
    return Compilation(loaded.total, loaded.refused, rules, loaded.rules)


def describe_load(rules: CompiledRules) -> str:
    refused = rules.total - rules.loaded
    return f"{rules.loaded:,} loaded" + (f", {refused:,} refused" if refused else "")

"""What -S and --var name: rule files, folders and bundles, in any mix."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from control_plane.errors import UsageError
from dfa_compiler.bundle import Bundle, Recipe, is_bundle
from dfa_compiler.profile import NO_PROFILE


class RuleInputs:
    def __init__(self, paths: Sequence[Path], variables: Mapping[str, str]) -> None:
        bundles = {path: Bundle(path) for path in paths if is_bundle(path)}
        self.bundles = list(bundles.values())
        self._paths = [path for path in paths if path not in bundles]
        self._variables = _merge_variables(self.bundles, variables)

    def reason_to_rebuild(self, bundle: Bundle) -> str | None:
        if not bundle.is_current:
            return "it was made by another version of the compiler"
        if self._paths or len(self.bundles) > 1:
            return "it is combined with other rules"
        if bundle.variables != self._variables:
            return "it was made with other variables"
        return None

    def rule_files(self) -> list[Path]:
        """The files that may hold rules, without the bundles."""
        inside = (file for path in self._paths for file in path.glob("*"))
        return [*self._paths, *(file for file in inside if file.suffix.lower() == ".rules")]

    def recipe(self) -> Recipe:
        # Imported here because a run from a bundle parses no rules.
        from dfa_compiler.rules import read_sources

        sources = read_sources(self._paths)
        for bundle in self.bundles:
            sources += bundle.sources()
        profiles = (it for bundle in self.bundles if (it := bundle.profile()) is not NO_PROFILE)
        return Recipe(sources, self._variables, next(profiles, NO_PROFILE))


def _merge_variables(bundles: Sequence[Bundle], given: Mapping[str, str]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for bundle in bundles:
        for name, value in bundle.variables.items():
            if merged.setdefault(name, value) != value and name not in given:
                raise UsageError(
                    f"{bundle.path}: another bundle was made with a different {name}; "
                    f"choose one with --var {name}=VALUE"
                )
    return {**merged, **given}

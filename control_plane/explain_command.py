"""`weir explain`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from control_plane.errors import CommandError
from control_plane.live.loadout import Sources, read_loadout
from control_plane.live.run_folder import find_instance
from control_plane.progress import progress_bar
from control_plane.refusals import describe
from control_plane.rule_inputs import RuleInputs
from control_plane.terminal import show
from dfa_compiler.collector import collector_paused
from dfa_compiler.explanation import Explainer
from dfa_compiler.rules import load_rules


@collector_paused()
def explain(
    rule_id: tuple[int | None, int], paths: Sequence[Path], variables: Mapping[str, str]
) -> None:
    """Without a gid, every rule of that sid is explained."""
    gid, sid = rule_id
    if not paths:
        running = _running_sources()
        paths, variables = running.rules, {**running.variables, **variables}
    recipe = RuleInputs(paths, variables).recipe()
    with progress_bar("Compiling rules"):
        loaded = load_rules(recipe.sources, recipe.variables)
        chosen = {
            number: rule
            for number, rule in enumerate(loaded.rules)
            if rule.sid == sid and gid in (None, rule.gid)
        }
        if not chosen:
            if refusal := next((it for it in loaded.refused if it.sid == sid), None):
                raise CommandError(f"that rule is refused: {describe(refusal)}")
            raise CommandError(f"sid {sid} is not among the rules; is its line commented out?")
        explainer = Explainer(loaded.rules, recipe.profile)
    for number, rule in chosen.items():
        show(f"{rule.gid}:{rule.sid}:{rule.rev}  {rule.action.name.lower()}  {rule.message}")
        _show_part("NIC", explainer.on_nic(number))
        _show_part("Host", explainer.on_host(number))


def _running_sources() -> Sources:
    try:
        folder = find_instance()
        loadouts = filter(Path.exists, map(folder.loadout, (0, 1)))
        if latest := max(loadouts, key=lambda path: path.stat().st_mtime_ns, default=None):
            return read_loadout(latest).sources
        raise CommandError("the instance is still starting")
    except CommandError as error:
        raise CommandError(f"{error}; name the rules with -S") from None


def _show_part(title: str, lines: Iterable[str]) -> None:
    show("")
    for position, line in enumerate(lines):
        show(f"{'' if position else title:<6}{line}")

"""The files that a run reads and writes, on live ports and on a capture alike."""

from pathlib import Path

from control_plane.compilation import compile_recipe
from control_plane.errors import CommandError
from control_plane.files import refuse_to_overwrite, write_atomically
from control_plane.refusals import describe, tell_refusals
from control_plane.rule_inputs import RuleInputs
from control_plane.settings import STANDARD_INPUT, RunSettings
from control_plane.terminal import harmless, note, warn
from dfa_compiler.bundle import CompiledRules


def check_paths(settings: RunSettings, inputs: RuleInputs) -> None:
    capture = Path("/dev/stdin") if settings.read == STANDARD_INPUT else settings.read
    if capture:
        capture.stat()

    logs = [settings.eve_path, settings.fast_log_path, settings.stats_path, settings.refusals_path]
    rule_files = [*settings.rules, *inputs.rule_files()]
    for output in filter(None, [settings.write, *logs]):
        refuse_to_overwrite(output, "the capture", filter(None, [capture]))
        refuse_to_overwrite(output, "the policy", filter(None, [settings.policy]))
        refuse_to_overwrite(output, "the rules", rule_files)
        refuse_to_overwrite(output, "the config file", filter(None, [settings.config]))
    if settings.write is not None:
        refuse_to_overwrite(settings.write, "a log", logs)
        if capture and capture.is_dir():
            refuse_to_overwrite(settings.write, "a capture", capture.iterdir())
        refuse_to_overwrite(settings.write, "the summary", [Path("/dev/stdout")])


def prepare_log_dir(settings: RunSettings) -> None:
    if settings.log_dir.exists() and not settings.log_dir.is_dir():
        raise CommandError(f"{settings.log_dir}: is not a folder")
    settings.log_dir.mkdir(parents=True, exist_ok=True)
    # It would otherwise pass for this run's.
    settings.stats_path.unlink(missing_ok=True)


def read_rules(inputs: RuleInputs, refusals_path: Path) -> CompiledRules:
    refusals_path.unlink(missing_ok=True)
    for bundle in inputs.bundles:
        reason = inputs.reason_to_rebuild(bundle)
        if reason is None:
            return bundle.compiled()
        note(f"{bundle.path}: rebuilding the bundle from its rules for this run, because {reason}")

    compilation = compile_recipe(inputs.recipe())
    if compilation.refused:
        lines = (f"{harmless(describe(refusal))}\n".encode() for refusal in compilation.refused)
        where_all_are = f"{refusals_path} lists each"
        try:
            write_atomically(refusals_path, lines)
        except CommandError as error:
            warn(str(error))
            where_all_are = "`weir compile --json` lists each"
        tell_refusals(compilation.refused, where_all_are)
    return compilation.require_rules()

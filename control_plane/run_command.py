"""`weir run`."""

import json
from pathlib import Path

from control_plane import dpdk_target
from control_plane.compilation import compile_recipe
from control_plane.errors import FAILURE, CommandError
from control_plane.files import refuse_to_overwrite, write_atomically
from control_plane.progress import progress_bar
from control_plane.refusals import describe, tell_refusals
from control_plane.rule_inputs import RuleInputs
from control_plane.settings import STANDARD_INPUT, RunSettings
from control_plane.summary import summary_lines, warnings
from control_plane.terminal import harmless, note, show, warn
from dfa_compiler.bundle import CompiledRules


def run(settings: RunSettings) -> int:
    """Returns the exit status."""
    # Compiling can take seconds, so all that can be checked before it is.
    program = dpdk_target.find_program()
    inputs = RuleInputs(settings.rules, settings.vars)
    _check_paths(settings, inputs)
    _prepare_log_dir(settings)
    rules = _load(inputs, settings)

    with progress_bar("Inspecting", counts_bytes=True) as report:
        status = dpdk_target.run_capture(program, rules, settings, report)
    if status == FAILURE:
        return status
    if status != 0:
        note("stopped before the end of the capture")
    # A signal can come before the first packet.
    if status == 0 or settings.stats_path.exists():
        _summarize(rules, settings)
    return status


def _check_paths(settings: RunSettings, inputs: RuleInputs) -> None:
    capture = Path("/dev/stdin") if settings.read == STANDARD_INPUT else settings.read
    capture.stat()

    logs = [settings.eve_path, settings.fast_log_path, settings.stats_path, settings.refusals_path]
    rule_files = [*settings.rules, *inputs.rule_files()]
    for output in filter(None, [settings.write, *logs]):
        refuse_to_overwrite(output, "the capture", [capture])
        refuse_to_overwrite(output, "the rules", rule_files)
        refuse_to_overwrite(output, "the config file", filter(None, [settings.config]))
    if settings.write is not None:
        refuse_to_overwrite(settings.write, "a log", logs)
        refuse_to_overwrite(settings.write, "the summary", [Path("/dev/stdout")])


def _prepare_log_dir(settings: RunSettings) -> None:
    if settings.log_dir.exists() and not settings.log_dir.is_dir():
        raise CommandError(f"{settings.log_dir}: is not a folder")
    settings.log_dir.mkdir(parents=True, exist_ok=True)
    # These would otherwise pass for this run's.
    settings.stats_path.unlink(missing_ok=True)
    settings.refusals_path.unlink(missing_ok=True)


def _load(inputs: RuleInputs, settings: RunSettings) -> CompiledRules:
    for bundle in inputs.bundles:
        reason = inputs.reason_to_rebuild(bundle)
        if reason is None:
            return bundle.compiled()
        note(f"{bundle.path}: rebuilding the bundle from its rules for this run, because {reason}")

    compilation = compile_recipe(inputs.recipe())
    if compilation.refused:
        lines = (f"{harmless(describe(refusal))}\n".encode() for refusal in compilation.refused)
        write_atomically(settings.refusals_path, lines)
        tell_refusals(compilation.refused, f"{settings.refusals_path} lists each")
    return compilation.require_rules()


def _summarize(rules: CompiledRules, settings: RunSettings) -> None:
    try:
        stats = json.loads(settings.stats_path.read_bytes())
    except ValueError:
        raise CommandError(f"{settings.stats_path}: the data plane left it unfinished") from None
    for warning in warnings(stats):
        warn(warning)
    for line in summary_lines(stats, rules, settings):
        show(line)

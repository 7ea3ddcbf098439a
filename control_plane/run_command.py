"""`weir run -r`."""

import contextlib
import json

from control_plane import dpdk_target
from control_plane.compilation import describe_load
from control_plane.errors import FAILURE, CommandError
from control_plane.p4_entries import encode_entries
from control_plane.pipeline_entries import failure_entry, initial_entries
from control_plane.progress import progress_bar
from control_plane.rule_inputs import RuleInputs
from control_plane.run_files import check_paths, prepare_log_dir, read_rules
from control_plane.settings import RunSettings
from control_plane.summary import Stats, summarize
from control_plane.terminal import note


def run(settings: RunSettings) -> int:
    """Returns the exit status."""
    # Compiling can take seconds, so all that can be checked before it is.
    program = dpdk_target.find_program()
    inputs = RuleInputs(settings.rules, settings.vars)
    check_paths(settings, inputs)
    policy = None
    if settings.policy:
        # Imported here because it would double the start-up time of a run without one.
        from control_plane.capture_policy import CapturePolicy

        policy = CapturePolicy(settings)
    prepare_log_dir(settings)
    rules = read_rules(inputs, settings.refusals_path)

    entries = initial_entries(rules, enforce=settings.ips) + encode_entries(
        [failure_entry(settings)]
    )
    with contextlib.ExitStack() as stack:
        options = stack.enter_context(policy.applied_to(rules)) if policy else {}
        report = stack.enter_context(progress_bar("Inspecting", counts_bytes=True))
        status = dpdk_target.run_capture(
            program, rules, settings, report, entries=entries, **options
        )
    if status == FAILURE:
        return status
    if status != 0:
        note("stopped before the end of the capture")
    # A signal can come before the first packet.
    if status == 0 or settings.stats_path.exists():
        summarize(_read_stats(settings), describe_load(rules), settings)
    return status


def _read_stats(settings: RunSettings) -> Stats:
    try:
        return dict(json.loads(settings.stats_path.read_bytes()))
    except ValueError:
        raise CommandError(f"{settings.stats_path}: the data plane left it unfinished") from None

"""The entry point. It turns every foreseeable failure into one line and an exit status.

The commands are imported late, so that a start pays only for its own and Ctrl-C is caught early.
"""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from control_plane.errors import FAILURE, SIGNALLED, CommandError, describe_os_error
from control_plane.terminal import abandon, note


def main() -> int:
    # A command makes many objects and few cycles, and none needs collecting on the way out.
    gc.set_threshold(100_000)
    status = guarded(_run_command)
    gc.freeze()
    return status


def guarded(command: Callable[[], int]) -> int:
    """Also the entry of the processes that a command starts."""
    _prepare_streams()
    # NumPy would start a thread for each core, for linear algebra that we never do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # gRPC's own logs would repeat our errors in other words.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        try:
            return command()
        finally:
            _flush_output()
    except CommandError as error:
        note(str(error))
        return error.status
    except BrokenPipeError:
        return SIGNALLED + signal.SIGPIPE
    except OSError as error:
        note(describe_os_error(error))
        return FAILURE
    except MemoryError:
        note("out of memory")
        return FAILURE
    except KeyboardInterrupt:
        return SIGNALLED + signal.SIGINT


def _prepare_streams() -> None:
    # A closed stream's descriptor would go to the next file that is opened.
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        abandon(sys.stdout)
        raise


def _run_command() -> int:
    from control_plane.arguments import parse_arguments

    flags = parse_arguments(sys.argv[1:])

    from dfa_compiler.model import CompileError

    try:
        command = flags.pop("command")
        if "vars_from" in flags:
            _take_variables(flags.pop("vars_from"), flags)
        if command == "compile":
            return _compile(flags)
        if command == "run":
            return _run(flags)
        return _operate(flags.pop("policy_command", command), flags)
    except CompileError as error:
        raise CommandError(error) from None


def _take_variables(path: Path, flags: dict[str, Any]) -> None:
    from control_plane.files import refuse_to_overwrite
    from control_plane.suricata_vars import read_suricata_vars

    if output := flags.get("output", flags.get("write")):
        refuse_to_overwrite(output, "the variables", [path])
    flags["vars"] = [*read_suricata_vars(path).items(), *flags.get("vars", ())]


def _compile(flags: dict[str, Any]) -> int:
    from control_plane.compile_command import compile_bundle

    # The process ends with the compilation, and a search of its remains takes half a second.
    gc.disable()
    variables = dict(flags.get("vars", ()))
    compile_bundle(
        flags["rules"],
        variables,
        flags["output"],
        as_json="json" in flags,
        capture=flags.get("profile"),
    )
    return 0


def _run(flags: dict[str, Any]) -> int:
    from control_plane.settings import merge_settings

    from_file = {}
    if "config" in flags:
        from control_plane.config_file import read_config

        from_file = read_config(flags["config"])
    settings = merge_settings(from_file, flags)
    if settings.ports:
        from control_plane.live.run_command import run
    else:
        from control_plane.run_command import run
    return run(settings)


def _operate(command: str, flags: dict[str, Any]) -> int:
    if command == "plan":
        from control_plane.plan_command import plan

        plan(flags)
        return 0
    if command == "doctor":
        from control_plane.doctor_command import doctor

        return doctor(flags.get("ports", ()))
    if command == "explain":
        from control_plane.explain_command import explain

        explain(flags["rule"], flags.get("rules", ()), dict(flags.get("vars", ())))
        return 0
    if command == "check":
        from control_plane.check_command import check_policy

        check_policy(flags["file"], flags.get("rules", ()), dict(flags.get("vars", ())))
        return 0

    from control_plane.live.commands import COMMANDS

    return COMMANDS[command](flags)

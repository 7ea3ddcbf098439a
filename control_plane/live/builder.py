"""The process that turns an Order on its input into a Loadout, or the reason for none."""

import ctypes
import dataclasses
import os
import pickle
import signal
import sys
import time

from control_plane.cli import guarded
from control_plane.errors import CommandError, describe_os_error
from control_plane.live.loadout import Loadout, Order, read_loadout
from control_plane.policy_inputs import compile_policy_for
from control_plane.rule_inputs import RuleInputs
from control_plane.run_files import read_rules
from dfa_compiler.bundle import CompiledRules
from dfa_compiler.model import CompileError

_NICENESS = 5
_PR_SET_PDEATHSIG = 1


def _rules(order: Order) -> tuple[CompiledRules, float]:
    if order.keep_rules_of:
        kept = read_loadout(order.keep_rules_of)
        return kept.rules, kept.built
    now = time.time()
    inputs = RuleInputs(order.sources.rules, order.sources.variables)
    rules = read_rules(inputs, order.refusals_path)
    # A bundle's parts are views, which cannot be pickled.
    views = {key: bytes(part) for key, part in vars(rules).items() if isinstance(part, memoryview)}
    return dataclasses.replace(rules, **views), now  # type: ignore[arg-type]


def _build(order: Order) -> Loadout | str:
    try:
        rules, built = _rules(order)
        compiled = compile_policy_for(order.policy, rules, order.ports, order.installed)
        classifiers = compiled.classifier_image()
    except (CommandError, CompileError) as error:
        return str(error)
    except OSError as error:
        return describe_os_error(error)
    return Loadout(order.sources, rules, order.policy, compiled, classifiers, built)


def _main() -> int:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Packets come first.
    os.nice(_NICENESS)
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGHUP])
    pickle.dump(_build(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    return 0


if __name__ == "__main__":
    sys.exit(guarded(_main))

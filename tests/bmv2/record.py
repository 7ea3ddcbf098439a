"""Renews the record of what bmv2 does in each trial."""

import textwrap
from pathlib import Path

from p4src.compile import WEIR, examples
from tests.bmv2.feature_trials import FEATURE_TRIALS
from tests.bmv2.switches import Bmv2
from tests.bmv2.trials import fingerprint, summary
from tests.bmv2.weir_trials import trial_of

TRIALS = {
    trial.program.source.stem: trial
    for trial in [*map(trial_of, [WEIR, *examples()]), *FEATURE_TRIALS]
}

_HERE = Path(__file__).resolve().parent


def _path(name):
    return _HERE / "record" / f"{name}.txt"


def read_record(name):
    """The fingerprint of the steps, and the summary of each observation."""
    steps, *summaries = _path(name).read_text().split()
    return steps, summaries


def main():
    for name, trial in TRIALS.items():
        steps = trial.steps()
        with Bmv2(trial.program, _HERE.parents[1] / "build/release") as switch:
            summaries = [summary(seen) for _, seen in trial.observe(switch, steps)]
        _path(name).write_text(f"{fingerprint(steps)}\n{textwrap.fill(' '.join(summaries), 100)}\n")
        print(f"{_path(name)}: {len(summaries)} observations")


if __name__ == "__main__":
    main()

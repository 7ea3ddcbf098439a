"""The translated C must do what bmv2 does."""

import pytest

from p4src.compile import WEIR
from tests.bmv2.presence import require_bmv2
from tests.bmv2.record import TRIALS, read_record
from tests.bmv2.switches import Bmv2, Translated
from tests.bmv2.trials import fingerprint, summary
from tests.p4.harness import build, compiled
from tests.streams.seeds import seeds

RENEW = "if the program or the trial was meant to change, run `make bmv2-record`"


@pytest.fixture(scope="module", params=TRIALS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def harness(name, build_dir, tmp_path_factory):
    program = TRIALS[name].program
    if program == WEIR:
        return build_dir / "tests/p4/p4_harness"
    return build(tmp_path_factory.mktemp(name), *compiled(program), sanitize=False)


def test_against_the_record(name, harness):
    trial = TRIALS[name]
    steps = trial.steps()
    recorded_steps, recorded = read_record(name)
    assert fingerprint(steps) == recorded_steps, RENEW
    with Translated(trial.program, harness) as ours:
        for (step, seen), expected in zip(trial.observe(ours, steps), recorded, strict=True):
            assert summary(seen) == expected, f"{step} gave {seen}; {RENEW}"


@pytest.mark.parametrize("seed", seeds(1))
def test_against_bmv2(name, harness, build_dir, seed):
    """With other frames than those of the record."""
    require_bmv2()
    trial = TRIALS[name]
    steps = trial.steps(seed)
    with Translated(trial.program, harness) as ours, Bmv2(trial.program, build_dir) as theirs:
        pairs = zip(trial.observe(ours, steps), trial.observe(theirs, steps), strict=True)
        for (step, seen), (_, expected) in pairs:
            assert seen == expected, step

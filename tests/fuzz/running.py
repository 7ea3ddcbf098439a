"""Runs one target, and notes in the work folder's ledger what that took."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.fuzz.rules import write_setup
from tests.fuzz.story import MARK
from tests.fuzz.targets import PROPERTIES, TARGETS

ROOT = Path(__file__).parents[2]

_LONGEST_INPUT = 8192
_EXAMPLES_FACTOR = 10


def prepare(name, work):
    """Writes the target's rules and seeds afresh, and leaves its corpus."""
    target, folder = TARGETS[name], work / name
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for part in "seeds", "corpus":
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (folder / "seeds" / str(number)).write_bytes(seed)
    words = [MARK + bytes([act]) for act in set(target.acts.encode())] or [b"\x1f\x8b"]
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))
    (folder / "words").write_text("".join(lines))
    if target.generations:
        write_setup(folder, target.generations, target.policy)


def fuzzer(name, build, work, *arguments, **variables):
    """The command and the environment, as Popen takes them."""
    target, folder = TARGETS[name], work / name
    flags = [f"-artifact_prefix={folder}/", f"-dict={folder}/words", f"-max_len={_LONGEST_INPUT}"]
    flags += ["-timeout=60", "-print_final_stats=1"]
    inputs = folder / "corpus", folder / "seeds"
    variables |= {"WEIR_FUZZ_FOLDER": str(folder), "WEIR_FUZZ_ACTS": target.acts}
    return {
        "args": [build / "tests/fuzz" / target.program, *flags, *arguments, *inputs],
        "env": {"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, **variables},
    }


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _run(name, work, popen, inputs_pattern, seconds=None):
    """Returns the CPU seconds, or None after a finding."""
    log = work / name / "log"
    with log.open("w") as output:
        process = subprocess.Popen(**popen, cwd=ROOT, stdout=output, stderr=subprocess.STDOUT)
    # libFuzzer's own limit is by the clock on the wall, which on a busy machine says little.
    while not (ended := os.wait4(process.pid, os.WNOHANG if seconds else 0))[0]:
        if _cpu_seconds(process.pid) >= seconds:
            os.kill(process.pid, signal.SIGUSR1)
            seconds = None
        time.sleep(0.5)
    _, process.returncode, usage = ended

    text = log.read_text(errors="replace")
    entry = {
        "target": name,
        "seconds": usage.ru_utime + usage.ru_stime,
        "inputs": sum(map(int, re.findall(inputs_pattern, text))),
    }
    with (work / "ledger").open("a") as ledger:
        print(json.dumps(entry), file=ledger)
    if process.returncode:
        print(*text.splitlines()[-80:], f"{name} failed: see {log}", sep="\n", file=sys.stderr)
        return None
    return entry["seconds"]


def _run_fuzzer(name, build, work, arguments, seconds=None):
    popen = fuzzer(name, build, work, *arguments)
    return _run(name, work, popen, r"number_of_executed_units: (\d+)", seconds) is not None


def run_seeded(name, build, work, runs):
    """In a new work folder, the same inputs every time."""
    prepare(name, work)
    return _run_fuzzer(name, build, work, ["-seed=1", f"-runs={runs}", "-reload=0"])


def run_for(name, build, work, seconds):
    """New inputs, from the corpus so far, for so much CPU time."""
    if name in TARGETS:
        prepare(name, work)
        return _run_fuzzer(name, build, work, ["-entropic_scale_per_exec_time=1"], seconds)

    (work / name).mkdir(parents=True, exist_ok=True)
    popen = {
        "args": [sys.executable, "-m", "pytest", "--hypothesis-show-statistics", PROPERTIES[name]],
        "env": {**os.environ, "WEIR_SEEDS": str(_EXAMPLES_FACTOR), "WEIR_FUZZING": "1"},
    }
    while seconds > 0:
        if (used := _run(name, work, popen, r"(\d+) passing")) is None:
            return False
        seconds -= used
    return True


def totals(name, work):
    """CPU seconds and inputs of all its runs."""
    ledger = work / "ledger"
    entries = map(json.loads, ledger.read_text().splitlines()) if ledger.exists() else []
    own = [entry for entry in entries if entry["target"] == name]
    return sum(entry["seconds"] for entry in own), sum(entry["inputs"] for entry in own)

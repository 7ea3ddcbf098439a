"""The lines of a target's own sources that its corpus reaches."""

import fnmatch
import json
import subprocess

from tests.fuzz.running import fuzzer, prepare
from tests.fuzz.targets import TARGETS


def measure(name, build, work):
    """Returns lines reached and lines in all. The work folder's coverage.txt shows each one."""
    target, folder = TARGETS[name], work / name
    raw, profile = folder / "raw.profile", folder / "profile"
    prepare(name, work)
    replay = fuzzer(name, build, work, "-runs=0", LLVM_PROFILE_FILE=str(raw))
    subprocess.run(**replay, check=True, capture_output=True)
    subprocess.run(["llvm-profdata", "merge", raw, "-o", profile], check=True)

    def llvm_cov(*arguments):
        subject = replay["args"][0], f"-instr-profile={profile}"
        return subprocess.check_output(["llvm-cov", *arguments, *subject], text=True)

    own = [
        file["summary"]["lines"]
        for file in json.loads(llvm_cov("export", "-summary-only"))["data"][0]["files"]
        if any(fnmatch.fnmatch(file["filename"], f"*/{each}") for each in target.sources.split())
    ]
    (folder / "coverage.txt").write_text(llvm_cov("show"))
    return sum(it["covered"] for it in own), sum(it["count"] for it in own)

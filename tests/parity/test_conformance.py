"""Cases from Suricata's own verification suite, through `weir run`."""

import re
import subprocess
import sys

LEAST_PASSED = 152


def test_the_conformance_cases_pass(shared, weir_command):
    command = [sys.executable, shared / "tools/conformance.py", "--weir", weir_command]
    done = subprocess.run(command, capture_output=True, text=True)
    passed = re.search(r"^(\d+) passed", done.stdout, re.MULTILINE)
    assert passed, done.stderr
    assert int(passed[1]) >= LEAST_PASSED, done.stdout

"""The functional tests must reach all of the P4 program. bmv2's trace shows what they reach."""

import os
import re
import subprocess
import sys
from pathlib import Path

from p4src.compile import WEIR
from tests.bmv2.presence import require_bmv2, require_namespaces
from tests.p4.harness import compiled

FUNCTIONAL = Path(__file__).parents[1] / "functional"
PROGRAM, INTERFACE = compiled(WEIR)
STATES = {state["name"]: state for state in PROGRAM["parsers"][0]["parse_states"]}
EVENT = re.compile(
    r"Parser state '(?P<state>[^']+)'(?:: key is (?P<key>\w+)| has no switch)"
    r"|Table '(?P<table>[^']+)': (?P<result>hit|miss)"
    r"|Action entry is (?P<action>\S+)"
)


def required():
    for name, state in STATES.items():
        for case in state["transitions"]:
            yield "transition", name, case["value"]
    names = {each["preamble"]["id"]: each["preamble"]["name"] for each in INTERFACE["actions"]}
    for name in names.values():
        yield "action", name
    for table in INTERFACE["tables"]:
        name = table["preamble"]["name"]
        yield "table", name, "miss"
        if "matchFields" in table:
            yield "table", name, "hit"


def case_taken(state, key):
    for case in STATES[state]["transitions"]:
        if case["type"] == "default":
            return case["value"]
        mask = int(case["mask"], 16) if case["mask"] else -1
        if int(key, 16) & mask == int(case["value"], 16) & mask:
            return case["value"]
    return None


def reached(lines):
    for event in filter(None, map(EVENT.search, lines)):
        if event["state"]:
            yield "transition", event["state"], case_taken(event["state"], event["key"])
        elif event["table"]:
            yield "table", event["table"], event["result"]
        else:
            yield "action", event["action"]


def test_every_table_action_and_parser_branch_is_reached(tmp_path):
    require_bmv2()
    require_namespaces()
    trace = tmp_path / "trace"
    command = [sys.executable, "-m", "pytest", "-qx", f"--basetemp={tmp_path / 'run'}"]
    done = subprocess.run(
        [*command, FUNCTIONAL, "-k", "[bmv2"],
        env={**os.environ, "WEIR_BMV2_TRACE": str(trace)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    with trace.open() as lines:
        seen = set(reached(lines))
    trace.unlink()
    missing = [each for each in required() if each not in seen]
    assert not missing, "\n".join(map(str, missing))

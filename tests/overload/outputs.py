"""Rules and a policy that make every log grow."""

import json
import os

from tests.live.instance import RULES as LOADED_RULES

RULES = LOADED_RULES + 'alert ip any any -> any any (msg:"Refused"; no_such_keyword; sid:3;)\n'
POLICY = "classifiers:\n  greeting: {pattern: 'hello', log: true}\n"
ATTACK, NOTICE, GREETING = b"an attack", b"a notice", b"hello"

NO_SPACE, NO_READER = "No space left on device", "Broken pipe"


def whole_records(path):
    text = path.read_text()
    assert text.endswith("\n") or not text
    return list(map(json.loads, text.splitlines()))


def unwritable(cause):
    """A stream that fails in that way."""
    if cause == NO_SPACE:
        return os.fdopen(os.open("/dev/full", os.O_WRONLY), "wb")
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "wb")

"""Prints a compilation database with only the first command for each file.

The extern is built for many platforms and features, and clang-tidy would check it once for each.
"""

import json
import sys

if __name__ == "__main__":
    commands = {entry["file"]: entry for entry in reversed(json.load(sys.stdin))}
    json.dump(list(commands.values()), sys.stdout)

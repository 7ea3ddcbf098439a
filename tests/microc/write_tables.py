"""Usage: RULES OTHER_RULES LITTLE_ENDIAN_OUTPUT BIG_ENDIAN_OUTPUT

An output has the images that rig.h lists, each behind a word with its size.
"""

import struct
import sys
from pathlib import Path

from dfa_compiler.classifiers import Classifier, compile_classifiers
from dfa_compiler.nic import build_nic_tables
from dfa_compiler.rules import load_rules, read_sources

DROP = 0x2
LONG = Classifier("long", 103, "^BEGIN.*END", 0x40, flags="s")
FIRST_SET = [
    Classifier("get", 101, r"get \d+;", 0x10, flags="i"),
    Classifier("set", 102, r"set \d+;", 0x20, sticks=True),
    LONG,
    Classifier("seven", 104, "7;", 0x80),
    Classifier("denied", 105, "forbid+en", DROP, sticks=True),
]
CLASSIFIERS = [
    {0: FIRST_SET, 2: [Classifier("hello", 201, "^hello")]},
    {0: [Classifier("put", 301, r"put \d+;"), LONG]},
]

rule_sets = [load_rules(read_sources([Path(path)]), {}) for path in sys.argv[1:3]]
assert not any(loaded.refused for loaded in rule_sets), rule_sets
for order, output in zip("<>", sys.argv[3:], strict=True):
    images = [build_nic_tables(loaded.rules, order).image for loaded in rule_sets]
    images += [b"", *(compile_classifiers(sets, order) for sets in CLASSIFIERS)]
    Path(output).write_bytes(b"".join(struct.pack(f"{order}I", len(it)) + it for it in images))

"""Usage: RULES LITTLE_ENDIAN_IMAGE BIG_ENDIAN_IMAGE"""

import sys
from pathlib import Path

from dfa_compiler.nic import build_nic_tables
from dfa_compiler.rules import load_rules, read_sources

rule_file, little_endian, big_endian = map(Path, sys.argv[1:])
loaded = load_rules(read_sources([rule_file]), {})
assert not loaded.refused, loaded.refused
little_endian.write_bytes(build_nic_tables(loaded.rules, "<").image)
big_endian.write_bytes(build_nic_tables(loaded.rules, ">").image)

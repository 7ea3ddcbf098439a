"""Reads rules in the syntax of Suricata 7, Snort 2 and Snort 3. docs/rules.md is the reference."""

from dfa_compiler.rules.loader import LoadedRules, load_rules
from dfa_compiler.rules.sources import read_sources

__all__ = ["LoadedRules", "load_rules", "read_sources"]

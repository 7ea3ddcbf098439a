"""Reads rules in the syntax of Suricata 7, Snort 2 and Snort 3. docs/rules.md is the reference."""

from dfa_compiler.rules.loader import LoadedRules, load_rules
from dfa_compiler.rules.sources import read_sources
from dfa_compiler.rules.variables import warnings_of_unused

__all__ = ["LoadedRules", "load_rules", "read_sources", "warnings_of_unused"]

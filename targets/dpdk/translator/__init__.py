"""Translates p4c's bmv2 JSON for a v1model program to C. docs/p4.md gives the subset."""

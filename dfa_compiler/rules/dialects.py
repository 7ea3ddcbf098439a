"""The three dialects."""

import enum


class Dialect(enum.Enum):
    SURICATA = enum.auto()
    SNORT2 = enum.auto()
    SNORT3 = enum.auto()

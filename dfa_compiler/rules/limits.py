"""What rules may hold. Each limit is far above published rules; docs/rules.md states them."""

RULES = 1_000_000
LINES = 10_000_000
SOURCE_BYTES = 512 << 20
"""Of all files together, once they are decompressed."""
ARCHIVE_MEMBERS = 100_000

RULE_CHARACTERS = 1_000_000
LIST_DEPTH = 64
"""Brackets and variables inside one another."""
PAYLOAD_TESTS = 255
PATTERN_BYTES = 65_535
BUFFERS = 64
TRANSFORMS = 16
"""Of one buffer."""

"""What one rule may hold. Each limit is far above published rules; docs/rules.md states them."""

RULE_CHARACTERS = 1_000_000
LIST_DEPTH = 64
"""Brackets and variables inside one another."""
PAYLOAD_TESTS = 255
PATTERN_BYTES = 65_535
BUFFERS = 64
TRANSFORMS = 16
"""Of one buffer."""

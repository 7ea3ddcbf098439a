"""WEIR_SEEDS=50 repeats each seeded test with fifty times as many seeds."""

import os


def seeds(usual_count):
    return range(usual_count * int(os.environ.get("WEIR_SEEDS", "1")))

"""The values of constants.h without their WEIR_ prefix, as in `constants.CLASS_DROP`."""

import re
from pathlib import Path

_HEADER = Path(__file__).with_suffix(".h").read_text(encoding="utf-8")
_VALUES = {name: int(text, 0) for name, text in re.findall(r"#define WEIR_(\w+) (\w+)", _HEADER)}


def __getattr__(name: str) -> int:
    try:
        return _VALUES[name]
    except KeyError:
        raise AttributeError(f"constants.h has no WEIR_{name}") from None


def names(prefix: str) -> dict[int, str]:
    """With "OUTCOME", gives {0: "permitted", ...}."""
    start = f"{prefix}_"
    return {
        value: name.removeprefix(start).lower()
        for name, value in _VALUES.items()
        if name.startswith(start)
    }

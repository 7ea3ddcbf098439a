"""Where the programs are that Meson built."""

import sys
from pathlib import Path


def built_file(path: str) -> Path:
    """`path` starts with bin/, lib/ or share/. `make` puts these in the Python environment, and
    a wheel has them inside this package."""
    packaged = Path(__file__).with_name("built")
    return (packaged if packaged.is_dir() else Path(sys.prefix)) / path

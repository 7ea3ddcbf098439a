"""Translates p4c's output for a v1model program to C."""

import argparse
import json
import sys
from pathlib import Path

from targets.dpdk.translator.translation import Translation
from targets.dpdk.translator.unsupported import UnsupportedError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m targets.dpdk.translator", description=__doc__)
    parser.add_argument("program", type=Path, help="the bmv2 JSON")
    parser.add_argument("p4info", type=Path, help="the P4Info, as JSON")
    parser.add_argument("header", type=Path, help="the program.h to write")
    parser.add_argument("source", type=Path, help="the program.c to write")
    parser.add_argument(
        "--structs", required=True, help="include path of the structs from p4src.c_headers"
    )
    options = parser.parse_args()
    try:
        translation = Translation(
            json.loads(options.program.read_text()), json.loads(options.p4info.read_text())
        )
        options.header.write_text(translation.header(options.structs))
        options.source.write_text(translation.source())
    except (UnsupportedError, OSError, json.JSONDecodeError) as error:
        sys.exit(f"{options.program}: {error}")


if __name__ == "__main__":
    main()

"""`make parity`: runs every rule's trials and prints the figures."""

import argparse
import gc
import sys
from pathlib import Path

from tests.parity.figures import et_open_figures, everything, sample_of, snort_twin_figures

_ROOT = Path(__file__).resolve().parents[2]
_COMPARISONS = {"et-open": et_open_figures, "snort": snort_twin_figures}


def main():
    arguments = _parse_arguments()
    choose = everything
    if arguments.sample:
        choose = sample_of(arguments.sample, arguments.seed)
    elif arguments.sid:
        choose = set(arguments.sid).intersection
    # Millions of objects live to the end, and none is part of a cycle.
    gc.disable()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    listing, all_hold = arguments.folder / "disagreements.txt", True
    with listing.open("w") as file:
        for name in [arguments.only] if arguments.only else _COMPARISONS:
            compare = _COMPARISONS[name]
            for figure in compare(arguments.shared, arguments.folder, arguments.seed, choose):
                print(figure, flush=True)
                print(f"# {figure}", *figure.faults, sep="\n", file=file, flush=True)
                all_hold &= figure.holds
    print(f"Each disagreement is in {listing}")
    return 0 if all_hold else 1


def _parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.parity", description=__doc__)
    parser.add_argument("--only", choices=_COMPARISONS, help="one of the two comparisons")
    rules = parser.add_mutually_exclusive_group()
    rules.add_argument("--sample", type=int, metavar="N", help="only so many rules")
    rules.add_argument("--sid", type=int, nargs="+", help="only these rules")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=_ROOT / "build/parity")
    parser.add_argument("--shared", type=Path, default=_ROOT.parent / "shared")
    arguments = parser.parse_args()
    if not (arguments.shared / "data/rules").is_dir():
        parser.error(f"the public rule sets are not in {arguments.shared}")
    return arguments


if __name__ == "__main__":
    sys.exit(main())

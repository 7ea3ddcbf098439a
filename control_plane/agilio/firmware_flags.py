"""The flags that choose a firmware, for `weir plan` and for `make firmware` alike."""

import argparse
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from targets.nfp.placement import Placement

DEFAULT_CARD = "beryllium"


def add_firmware_flags(parser: argparse.ArgumentParser, card_help: str) -> None:
    parser.add_argument("--card", help=f"{card_help} (default: {DEFAULT_CARD})")
    parser.add_argument(
        "--features", metavar="NAME,...", help="the extern's parts, or none (default: all)"
    )
    for flag, meaning in (
        ("--flows", "room in the flow table"),
        ("--store-mib", "the size of the stream store"),
        ("--bank-mib", "the size of each bank of rules"),
    ):
        parser.add_argument(flag, type=int, metavar="N", help=meaning)


def placement_from(flags: Mapping[str, Any], card: str, **others: Any) -> "Placement":
    # Too slow to import on every start of `weir`.
    from targets.nfp.cards import MIB, find_card
    from targets.nfp.placement import Parameters, place

    if "flows" in flags:
        others["flows"] = flags["flows"]
    for name in "store", "bank":
        if f"{name}_mib" in flags:
            others[f"{name}_bytes"] = flags[f"{name}_mib"] * MIB
    if flags.get("features", "all") != "all":
        names = re.findall(r"[^,\s]+", flags["features"])
        others["features"] = () if names == ["none"] else tuple(names)
    return place(find_card(card), Parameters(**others))

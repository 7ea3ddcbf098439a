"""Times block list entries going into a running Weir: `python -m bench.p4runtime_writes`."""

import argparse
import asyncio
import ipaddress
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import finsy

from bench import wire
from control_plane.drivers.interface import Change, Operation
from control_plane.errors import CommandError
from control_plane.p4_entries import Lpm, TableEntry
from control_plane.p4runtime.client import Client

RULES = Path(__file__).parent.parent / "examples" / "example.rules"
TABLE = "block_source_v4"

Prefix = tuple[int, int]


def prefixes(count: int) -> list[Prefix]:
    """Mostly single addresses, as in published lists."""
    chance = random.Random(1)
    lengths = chance.choices([32, 24], [9, 1], k=count)
    return list(zip((n << 8 for n in chance.sample(range(1 << 24), count)), lengths, strict=True))


def changes(operation: Operation, blocked: Sequence[Prefix]) -> list[Change]:
    entries = (TableEntry(TABLE, {"address": Lpm(*each)}, "block", {}) for each in blocked)
    return [Change(operation, entry) for entry in entries]


def insert_with_weir(client: Client, blocked: Sequence[Prefix], batch: int) -> float:
    start = time.perf_counter()
    for first in range(0, len(blocked), batch):
        client.write(changes(Operation.INSERT, blocked[first : first + batch]))
    return time.perf_counter() - start


async def insert_with_finsy(address: str, blocked: Sequence[Prefix]) -> float:
    async with finsy.Switch("weir", address) as switch:
        start = time.perf_counter()
        action = finsy.P4TableAction("block")
        matches = (finsy.P4TableMatch(address=ipaddress.IPv4Network(each)) for each in blocked)
        await switch.insert(finsy.P4TableEntry(TABLE, match=m, action=action) for m in matches)
        return time.perf_counter() - start


def measure(address: str, count: int, rounds: int) -> None:
    blocked = prefixes(count)
    seconds: dict[str, list[float]] = {}
    with Client(address) as client:
        client.claim()
        ways: dict[str, Callable[[], float]] = {
            "finsy, one Write": lambda: asyncio.run(insert_with_finsy(address, blocked)),
            "Weir's client, one Write": lambda: insert_with_weir(client, blocked, count),
            "Weir's client, 100 a Write": lambda: insert_with_weir(client, blocked, 100),
        }
        for name, insert in [*ways.items()] * rounds:
            seconds.setdefault(name, []).append(insert())
            start = time.perf_counter()
            if len(client.read(TABLE)) != count:
                raise CommandError(f"{TABLE} does not hold what was written")
            seconds.setdefault("reading them back", []).append(time.perf_counter() - start)
            client.write(changes(Operation.DELETE, blocked))
    print(f"{count:,} block list entries, in seconds, with the client's own work:")
    for name, times in sorted(seconds.items()):
        print(f"  {name:28} median {statistics.median(times):.2f}, worst {max(times):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.p4runtime_writes", description=__doc__)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = wire.parse_inside(parser)
    try:
        with wire.workplace() as folder:
            address = f"unix:{folder}/p4runtime.sock"
            with wire.weir(RULES, folder, "--p4runtime", address):
                measure(address, options.entries, options.rounds)
    except (CommandError, OSError) as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()

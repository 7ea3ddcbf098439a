"""Adds a route to router.p4 over P4Runtime, with the finsy client."""

import argparse
import asyncio

import finsy


async def add_route(options: argparse.Namespace) -> None:
    match = finsy.P4TableMatch(destination=options.prefix)
    action = finsy.P4TableAction(
        "route",
        port=options.port,
        source_mac=options.source_mac,
        next_hop_mac=options.next_hop_mac,
    )
    async with finsy.Switch("router", options.server) as switch:
        await switch.insert([finsy.P4TableEntry("routes", match=match, action=action)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="what `weir run --p4runtime` was given")
    parser.add_argument("prefix", help="such as 10.0.1.0/24")
    parser.add_argument("port", type=int, help="0 for the first -i, and so on")
    parser.add_argument("source_mac")
    parser.add_argument("next_hop_mac")
    asyncio.run(add_route(parser.parse_args()))


if __name__ == "__main__":
    main()

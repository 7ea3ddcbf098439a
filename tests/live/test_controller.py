"""A standard controller, through the real server and driver, to frames on the wire."""

import asyncio

import finsy

from tests.live.instance import Datagrams
from tests.live.network import DEADLINE

NOTICE = b"a notice"
COLLECTOR_PORT, SESSION = 2, 256 + 2


def control(weir, steps):
    async def run():
        async with finsy.Switch("weir", weir.status()["p4runtime"][0]) as switch:
            await asyncio.wait_for(steps(switch), 3 * DEADLINE)

    asyncio.run(run())


async def read(switch, query):
    return [each async for each in switch.read(query)]


def for_alerts(table, action, **parameters):
    match = finsy.P4TableMatch(classes="1/&1")
    call = finsy.P4TableAction(action, **parameters)
    return finsy.P4TableEntry(table, match=match, action=call, priority=1)


def test_meters_registers_clones_and_digests(site, wire):
    collector = wire.attach("c").packet_socket()
    weir = site.inline(wire, "test.rules", "-i", "c")
    flow = Datagrams(wire)

    async def steps(switch):
        room = 500  # Two frames, each with its host header.
        rates = finsy.P4MeterConfig(cir=1, cburst=room, pir=1, pburst=room)
        await switch.modify([finsy.P4MeterEntry("limits", index=7, config=rates)])
        (meter,) = await read(switch, finsy.P4MeterEntry("limits", index=7))
        assert meter.config == rates
        await switch.insert([for_alerts("policy", "limit", cell=7)])
        assert flow.deliver(*[NOTICE] * 5) == [NOTICE] * 2
        await switch.modify([finsy.P4MeterEntry("limits", index=7)])
        assert flow.deliver(*[NOTICE] * 5) == [NOTICE] * 5

        await switch.modify([finsy.P4RegisterEntry("diversion_clients", index=5, data=1 << 100)])
        (cell,) = await read(switch, finsy.P4RegisterEntry("diversion_clients", index=5))
        assert cell.data == 1 << 100

        await switch.insert(
            [
                finsy.P4CloneSessionEntry(SESSION, replicas=[COLLECTOR_PORT]),
                for_alerts("mirroring", "mirror", port=COLLECTOR_PORT),
                finsy.P4DigestEntry("match_report_t", max_list_size=1),
            ]
        )
        assert flow.passes(NOTICE + b" to copy")
        assert collector.recv(2000).endswith(b" to copy")
        digests = await anext(switch.read_digests("match_report_t"))
        assert digests[0]["match_id"] == 2

    control(weir, steps)

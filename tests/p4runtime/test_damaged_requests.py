import collections
import random

import grpc
from google.protobuf.message import DecodeError

from control_plane.p4runtime.stubs import p4r
from tests.p4runtime.controller import batch_codes
from tests.p4runtime.messages import (
    DISCARD,
    PERMIT,
    RATES,
    acl,
    clone,
    default,
    group,
    match,
    meter,
    route,
    send,
    vlan,
)

SOUND = [
    vlan(1, send(1)),
    route(0x0A000000, 8, DISCARD),
    acl(1, match(1, "ternary", value=1, mask=3), match(2, "range", low=1, high=9), PERMIT),
    acl(2, PERMIT, f"meter_config {{ {RATES} }} counter_data {{ byte_count: 1 }}"),
    default("vlans", DISCARD),
    meter(1, RATES),
    clone("session_id: 1 replicas { egress_port: 1 }"),
    group("multicast_group_id: 1 replicas { port: '1' }"),
    f"direct_counter_entry {{ {acl(2)} data {{ packet_count: 1 }} }}",
    f"direct_meter_entry {{ {acl(2)} config {{ {RATES} }} }}",
    "counter_entry { counter_id: $seen index { index: 1 } data { packet_count: 1 } }",
    "register_entry { register_id: $balances data { bitstring: '1' } }",
    "digest_entry { digest_id: $sighting_t config { max_list_size: 1 } }",
]


def variants(entities, chance):
    while True:
        data = bytearray(chance.choice(entities).SerializeToString())
        for _ in range(chance.randrange(3)):
            data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        try:
            yield p4r.Entity.FromString(bytes(data))
        except DecodeError:
            continue


def test_every_request_gets_a_status_and_the_target_stays_in_step(rig, primary):
    chance = random.Random(1)
    source = variants([primary.entity(text) for text in SOUND], chance)
    seen = collections.Counter()
    for _ in range(40):
        entities = [next(source) for _ in range(100)]
        updates = [p4r.Update(type=chance.randint(1, 3), entity=each) for each in entities]
        try:
            list(primary.stub.Read(p4r.ReadRequest(device_id=1, entities=entities)))
        except grpc.RpcError as error:
            seen.update(batch_codes(error))
        try:
            primary.stub.Write(
                p4r.WriteRequest(device_id=1, election_id=primary.election_id, updates=updates)
            )
        except grpc.RpcError as error:
            seen.update(batch_codes(error))
    assert seen["OK"] > 1000 and seen["INVALID_ARGUMENT"] > 1000 and not seen["INTERNAL"]

    rig.restart()
    client = rig.client()
    for table in "vlans", "routes", "acl":
        known, held = [record.entry for record in client.read(table)], rig.driver.table(table)
        assert len(known) == len(held) and all(entry in held for entry in known)
    assert client.clone_sessions() == rig.driver.sessions
    assert client.meters("limits").items() <= rig.driver.meters.items()

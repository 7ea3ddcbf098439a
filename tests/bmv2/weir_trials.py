"""Steps for weir.p4, and for programs that include it."""

from control_plane.p4_changes import Delete, Rates, Replica, SetCloneSession, SetMeter
from control_plane.p4_entries import Exact, Lpm, TableEntry, Ternary
from p4src import constants as C
from p4src import p4info
from p4src.compile import WEIR
from tests.bmv2.trials import Counter, Frame, Trial, damaged
from tests.functional import packets, shapes
from tests.p4.harness import compiled
from tests.p4.nic import HOST_HEADER, Request, Result, forward, mapped

_ROUNDS, _FRAMES_IN_A_ROUND = 8, 150

# Frames and entries draw on the same few values, so that they meet.
_ADDRESSES = {
    4: [packets.CLIENT, packets.SERVER, "10.0.0.1", "10.0.200.1", "10.99.0.2"],
    6: [packets.CLIENT6, packets.SERVER6, "fd00::1", "fd00:0:0:1::1", "fd99::2"],
}
_SERVICES = [80, 7000, 8080]
_CLASSES = [0, 1, 2, 3, 8, 9, 16, 26]
_IDS = [0, 1, 2, 3]
_VALUES = {
    **dict.fromkeys(
        ["address", "source", "destination", "server"],
        tuple(mapped(each) for each in _ADDRESSES[4] + _ADDRESSES[6]),
    ),
    **dict.fromkeys(["source_port", "destination_port", "server_port", "service_port"], _SERVICES),
    **dict.fromkeys(["classes", "packet_classes", "final_classes", "logged_classes"], _CLASSES),
    **dict.fromkeys(["match_id", "flow_classifier_id", "cell"], _IDS),
    "protocol": [6, 17],
    "port": [0, 1, 2, 3, C.HOST_PORT],
    "ingress_port": [2, 3],
    "honeypot": [1, 2],
    "ip_version": [4, 6],
    "seconds": [3600],
    "enforce": [1, 1, 1, 0],
    "condition": [C.HOST_UP, C.HOST_UP, C.HOST_DOWN, C.HOST_OVERLOADED],
}


def _value(rng, name, width):
    return rng.choice(_VALUES[name]) % (1 << width) if name in _VALUES else rng.getrandbits(width)


def _match(rng, table):
    match = {}
    narrowing = rng.sample(table.fields, min(2, len(table.fields)))
    for field in table.fields:
        value, ones = _value(rng, field.name, field.width), (1 << field.width) - 1
        if field.kind == "exact":
            match[field.name] = Exact(value)
        elif field.kind == "lpm":
            spare = rng.choice([0, 0, 7, 8, 17])
            match[field.name] = Lpm(value >> spare << spare, field.width - spare)
        elif field in narrowing:
            mask = value if "classes" in field.name and value else rng.choice([ones, ones ^ 1])
            match[field.name] = Ternary(value & mask, mask)
    return match


def _entries(rng, table):
    # Many of these would hide all else.
    count = rng.randrange(3) // 2 if table.name.startswith("block") else 8
    for number in range(count if table.fields else 1):
        action = rng.choice(list(table.actions.values()))
        parameters = {name: _value(rng, name, w) for name, w in action.parameter_widths.items()}
        priority = number + 1 if table.has_priorities else 0
        match = _match(rng, table)
        yield TableEntry(table.name, match, action.name, parameters, priority, not table.fields)


def _frame(rng):
    payload = rng.randbytes(rng.randint(9, 24))
    choice = rng.random()
    if choice < 0.45:
        version = rng.choice([4, 6])
        network = packets.ipv4 if version == 4 else packets.ipv6
        source, destination = rng.sample(_ADDRESSES[version], 2)
        hops = {"ttl" if version == 4 else "hlim": rng.choice([0, 1, 2, 64, 64, 64, 255])}
        ports = {"sport": rng.choice(_SERVICES), "dport": rng.choice(_SERVICES)}
        transport = rng.choice([packets.tcp, packets.udp])(**ports)
        made = packets.ether() / network(src=source, dst=destination, **hops) / transport / payload
    elif choice < 0.85:
        made = rng.choice(list(shapes.CARRIERS.values()))(payload)
    elif choice < 0.92:
        made = rng.choice(rng.choice(list(shapes.FRAGMENTERS.values()))(payload))
    else:
        made = rng.choice([*shapes.NOT_IP.values(), *(f() for f in shapes.MALFORMED.values())])
    return damaged(rng, bytes(made), 70) if rng.random() < 0.3 else bytes(made)


def _host_header(rng):
    kinds = [C.KIND_VERDICT, C.KIND_OFFER] * 3 + list(range(C.KIND_TALLY + 2))
    return HOST_HEADER.pack(
        kind=rng.choice(kinds),
        generation=rng.getrandbits(8),
        wire_port=rng.choice([0, 0, 1, 1, 2, 0xFE01]),
        flow=rng.getrandbits(32),
        parcel=rng.choice([0, 0, 5]),
        l4_offset=rng.choice([0, 0, 54, 62, 70, 78, 400]),
        protocol=rng.choice([6, 17, 44]),
        tunnels=rng.choice([0, 0, 1, 9]),
        outcome=rng.randrange(C.OUTCOME_COUNT),
        mark=rng.choice([0, C.MARKED | 46]),
    )


def _result(rng):
    result = Result(flow=rng.choice([0, 1, 4097]), direction=rng.choice([0, 0, 1]))
    result.next = rng.choice([C.NEXT_POLICY] * 8 + [C.NEXT_HOST, C.NEXT_FAULT])
    if rng.random() < 0.7:
        for name in "match_id", "flow_match_id", "classifier_id", "flow_classifier_id":
            setattr(result, name, rng.choice(_IDS))
        result.classes, result.flow_classes = rng.choice(_CLASSES), rng.choice(_CLASSES)
    return bytes(result)


def _traffic(rng):
    for _ in range(_FRAMES_IN_A_ROUND):
        port, data = rng.choice([0, 0, 0, 1, 1, 2, C.HOST_PORT, C.HOST_PORT]), _frame(rng)
        if port == C.HOST_PORT:
            data = _host_header(rng) + data
            data = data[: rng.randint(1, len(data))] if rng.random() < 0.05 else data
        yield Frame(port, data, _result(rng))


def _steps(rng, program):
    tables = p4info.schema_of(compiled(program)[1]).tables
    yield from (forward(0, 1), forward(1, 0))
    for port in 1, 2, C.HOST_PORT:
        yield SetCloneSession(C.FIRST_CLONE_SESSION + port, [Replica(port)])
    yield SetMeter("limits", range(3), Rates(0, 200, 0, 500))
    with packets.repeatable_ports():
        for _ in range(_ROUNDS):
            entries = [each for name in sorted(tables) for each in _entries(rng, tables[name])]
            yield from entries
            yield from _traffic(rng)
            yield from map(Counter, ["outcomes", "treatments", "unopened"])
            yield from (Delete(each) for each in entries if not each.is_default)


def _assigned_by(action_name):
    (action,) = (each for each in compiled(WEIR)[0]["actions"] if each["name"] == action_name)
    targets = (each["parameters"][0] for each in action["primitives"] if each["op"] == "assign")
    return {each["value"][1] for each in targets if each["value"][0] == "host"}


# `setValid` leaves the other fields open. The mock extern sets `cause`.
_DEFINED = {
    C.KIND_WIRE: _assigned_by("add_host_header") | {"cause"},
    C.KIND_JUDGED: _assigned_by("report_to_host"),
}


def _defined_header(message, unset=()):
    fields = HOST_HEADER.unpack(message)
    if defined := _DEFINED.get(fields["kind"]):
        fields = {name: fields[name] for name in defined.difference(unset)}
    return HOST_HEADER.pack(**fields) + message[HOST_HEADER.size :]


def _defined_request(data):
    request = Request.from_buffer_copy(data)
    unset = set()
    if request.protocol != C.PROTOCOL_TCP or request.shape != C.SHAPE_WHOLE:
        unset |= {"tcp_sequence", "tcp_acknowledgement"}
    if request.shape == C.SHAPE_MALFORMED or not request.ip_version:
        unset |= {"l4_offset", "payload_offset"}
    if not request.ip_version:
        unset |= {"source_groups", "destination_groups"}
    return {name: getattr(request, name) for name, _ in Request._fields_ if name not in unset}


def _defined_part(outputs, extern):
    outputs = [
        (port, _defined_header(frame) if port == C.HOST_PORT else frame) for port, frame in outputs
    ]
    return outputs, extern and [_defined_request(extern[0]), _defined_header(extern[1], ["cause"])]


def trial_of(program):
    return Trial(program, lambda rng: _steps(rng, program), _defined_part)

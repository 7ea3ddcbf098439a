"""Entities of programs/entities.p4, as text."""

DISCARD = "action { action { action_id: $discard } }"
PERMIT = "action { action { action_id: $permit } }"
RATES = "cir: 10 cburst: 20 pir: 30 pburst: 40"


def octets(value):
    data = value if isinstance(value, bytes) else value.to_bytes((value.bit_length() + 7) // 8 or 1)
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def send(port):
    params = f"params {{ param_id: 1 value: {octets(port)} }}"
    return f"action {{ action {{ action_id: $send {params} }} }}"


def match(field, kind, prefix_len=None, **values):
    members = " ".join(f"{name}: {octets(value)}" for name, value in values.items())
    length = "" if prefix_len is None else f"prefix_len: {prefix_len}"
    return f"match {{ field_id: {field} {kind} {{ {members} {length} }} }}"


def entry(table, *parts):
    return f"table_entry {{ table_id: ${table} {' '.join(parts)} }}"


def vlan(number, *parts):
    return entry("vlans", match(1, "exact", value=number), *parts)


def route(address, length, *parts):
    return entry("routes", match(1, "lpm", length, value=address), *parts)


def acl(priority, *parts):
    return entry("acl", f"priority: {priority}", *parts)


def default(table, *parts):
    return entry(table, "is_default_action: true", *parts)


def meter(index=None, rates=None):
    parts = [
        f"index {{ index: {index} }}" * (index is not None),
        f"config {{ {rates} }}" * bool(rates),
    ]
    return f"meter_entry {{ meter_id: $limits {' '.join(parts)} }}"


def clone(text):
    return f"packet_replication_engine_entry {{ clone_session_entry {{ {text} }} }}"


def group(text):
    return f"packet_replication_engine_entry {{ multicast_group_entry {{ {text} }} }}"

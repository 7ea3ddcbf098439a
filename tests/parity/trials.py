"""Short flows for the keyword table. A trial is a function from a connection to its packets."""

from dataclasses import dataclass, replace

from tests.support.connection import CLIENT, SERVER
from tests.support.frames import ACK, FIN, ICMP, ICMPV6, UDP


@dataclass(frozen=True)
class Pause:
    seconds: int


def tcp(*messages):
    """A whole connection. A message is the client's bytes, or a `reply`."""

    def packets(connection):
        said = [_with_sender(message) for message in messages]
        sent = [sum(len(data) for by, data in said if by is side) for side in (CLIENT, SERVER)]
        return [
            *connection.dialogue(*said),
            connection.packet(CLIENT, sent[CLIENT], b"", sent[SERVER], flags=FIN | ACK),
            connection.packet(SERVER, sent[SERVER], b"", sent[CLIENT] + 1, flags=FIN | ACK),
            connection.packet(CLIENT, sent[CLIENT] + 1, b"", sent[SERVER] + 1),
        ]

    return packets


def reply(data):
    return SERVER, data


def segment(payload=b"", **fields):
    """One TCP packet, of no known connection."""
    return lambda connection: [connection.packet(CLIENT, 0, payload, **fields)]


def udp(*messages, **fields):
    def packets(connection):
        return [
            connection.packet(sender, 0, data, **{"protocol": UDP} | fields)
            for sender, data in map(_with_sender, messages or [b"x"])
        ]

    return packets


def icmp(payload=b"x", **fields):
    return lambda connection: udp(
        payload, protocol=ICMPV6 if ":" in connection.addresses[0] else ICMP, **fields
    )(connection)


def ip(protocol, payload=b"x" * 8, **fields):
    return udp(payload, protocol=protocol, **fields)


def over_ipv6(trial):
    def packets(connection):
        return trial(replace(connection, addresses=tuple(map(ipv6_twin, connection.addresses))))

    return packets


def ipv6_twin(address):
    return "2001:db8:" + address.replace(".", ":") + "::1"


def with_ports(client, server, trial):
    return lambda connection: trial(replace(connection, ports=(client, server)))


def from_neighbour(trial):
    """Another client, and the same server."""
    return lambda connection: trial(_moved(connection, CLIENT))


def to_neighbour(trial):
    return lambda connection: trial(_moved(connection, SERVER))


def to_itself(trial):
    return lambda connection: trial(replace(connection, addresses=(connection.addresses[0],) * 2))


def pause(seconds):
    return lambda connection: [Pause(seconds)]


def series(*trials):
    return lambda connection: [packet for trial in trials for packet in trial(connection)]


def _moved(connection, side):
    addresses = list(connection.addresses)
    addresses[side] = addresses[side].rpartition(".")[0] + ".250"
    return replace(connection, addresses=tuple(addresses))


def _with_sender(message):
    return message if isinstance(message, tuple) else (CLIENT, message)

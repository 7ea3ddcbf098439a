"""Chooses a flow that a rule's header selects."""

import ipaddress

from dfa_compiler.inspection import Fact
from tests.support.connection import CLIENT, SERVER, Connection
from tests.support.reference.headers import in_ranges

_USUAL_NETWORKS = {
    False: [ipaddress.ip_network("10.0.0.0/8"), ipaddress.ip_network("198.18.0.0/15")],
    True: [ipaddress.ip_network("2001:db8::/32")],
}


def connection_for(rule, rng, **details):
    """Returns a connection, and the side of it whose packets the rule looks at."""
    ends = rule.source, rule.destination
    versions = [
        is_ipv6
        for is_ipv6, other_version in ((False, Fact.IPV6), (True, Fact.IPV4))
        if other_version not in rule.needs and all(_ranges(end, is_ipv6) for end in ends)
    ]
    is_ipv6 = rng.choice(versions)
    if Fact.TO_SERVER in rule.needs:
        sender = CLIENT
    elif Fact.TO_CLIENT in rule.needs:
        sender = SERVER
    else:
        sender = rng.choice([CLIENT, SERVER])
    ends = ends if sender is CLIENT else ends[::-1]
    addresses = tuple(_address(_ranges(end, is_ipv6), is_ipv6, rng) for end in ends)
    ports = tuple(_port(end.ports, rng) for end in ends)
    return Connection(addresses=addresses, ports=ports, **details), sender


def _ranges(end, is_ipv6):
    return end.addresses.v6 if is_ipv6 else end.addresses.v4


def _address(ranges, is_ipv6, rng):
    usual = [network[rng.randrange(network.num_addresses)] for network in _USUAL_NETWORKS[is_ipv6]]
    kind = ipaddress.IPv6Address if is_ipv6 else ipaddress.IPv4Address
    allowed = [address for address in usual if in_ranges(ranges, int(address))]
    return str(rng.choice(allowed or [kind(rng.randint(*rng.choice(ranges)))]))


def _port(ranges, rng):
    ephemeral = rng.randrange(40000, 60000)
    return ephemeral if in_ranges(ranges, ephemeral) else rng.randint(*rng.choice(ranges))

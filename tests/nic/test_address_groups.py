import random

import pytest

from dfa_compiler.model import ALL_ADDRESSES, Addresses
from dfa_compiler.nic.address_groups import MOST_PREFIXES, assign_groups, group_prefixes
from dfa_compiler.nic.layout import EVERY_ADDRESS


def lookup_in(prefixes):
    table = {(each.address, each.length): each.groups for each in prefixes if each.version == 4}

    def lookup(address):
        keys = ((address >> spare << spare, 32 - spare) for spare in range(33))
        return next((table[key] for key in keys if key in table), 0) | EVERY_ADDRESS

    return lookup


def random_list(generator, limit):
    edges = sorted(generator.sample(range(0, limit, 2), 6))
    return Addresses(tuple(zip(edges[::2], edges[1::2], strict=True)), ())


@pytest.mark.parametrize("count", [5, 80])
def test_a_group_holds_exactly_the_addresses_of_its_lists(count):
    generator = random.Random(count)
    lists = [random_list(generator, generator.choice([2**12, 2**32])) for _ in range(count)]
    groups = assign_groups([*lists, ALL_ADDRESSES])
    lookup = lookup_in(group_prefixes(groups))
    for edge in (edge for each in lists for pair in each.v4 for edge in pair):
        for address in (max(edge - 1, 0), edge, edge + 1):
            assert lookup(address) == sum(
                {
                    group
                    for each, group in groups.items()
                    if any(low <= address <= high for low, high in each.v4)
                }
            )


def test_a_list_too_long_for_the_table_is_widened_and_loses_nothing():
    addresses = range(0, 4 * MOST_PREFIXES, 2)
    long_list = Addresses(tuple((address, address) for address in addresses), ())
    groups = assign_groups([long_list])
    prefixes = group_prefixes(groups)
    lookup = lookup_in(prefixes)
    assert len(prefixes) <= MOST_PREFIXES
    assert all(lookup(address) & groups[long_list] for address in addresses[::97])

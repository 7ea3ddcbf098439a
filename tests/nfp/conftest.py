import functools
from dataclasses import replace

import pytest

from targets.nfp.cards import CARDS, MIB
from targets.nfp.placement import Parameters, place
from targets.nfp.rehearsal import build_double

# So few rows that the tests' small automata reach into every region.
SMALL = Parameters(
    flows=4000, store_bytes=8 * MIB, bank_bytes=2 * MIB, cls_rows=2, ctm_rows=3, imem_rows=8
)


@pytest.fixture(scope="session")
def small():
    return place(CARDS["beryllium"], SMALL)


@pytest.fixture(scope="session")
def double(tmp_path_factory):
    """Builds one for each set of arguments, once."""

    @functools.cache
    def build(big_endian=False, **changes):
        placement = place(CARDS["beryllium"], replace(SMALL, host_vfs=4, **changes))
        return build_double(placement, tmp_path_factory.mktemp("double"), big_endian=big_endian)

    return build

import pytest

from tests.live.instance import Site
from tests.live.network import Network, why_unavailable


@pytest.fixture(scope="session")
def namespaces():
    """Skips where a Network cannot be made."""
    if reason := why_unavailable():
        pytest.skip(reason)


@pytest.fixture
def network(namespaces):
    with Network() as made:
        yield made


@pytest.fixture
def wire(network):
    return network.wire()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as made:
        yield made

import pytest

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

import pytest

from tests.host.host import Host


@pytest.fixture(scope="session")
def host_harness(build_dir):
    return build_dir / "tests/host/host_harness"


@pytest.fixture(scope="module")
def host(host_harness, tmp_path_factory):
    """Each test loads its own rules, which opens a new host in the same process."""
    with Host(host_harness, tmp_path_factory.mktemp("host") / "eve.json") as running:
        yield running

import pytest

from tests.bmv2.presence import require_bmv2, require_namespaces
from tests.functional.bench import Bench
from tests.live.instance import Site
from tests.live.network import Network


@pytest.fixture(scope="session", params=["dpdk", "bmv2"])
def running(request, tmp_path_factory):
    if request.param == "bmv2":
        require_bmv2()
    require_namespaces()
    with Site(tmp_path_factory.mktemp(request.param)) as site, Network() as network:
        made = Bench(site, network, request.param)
        yield made
        made.weir.stop()


@pytest.fixture
def bench(running):
    yield running
    running.reset()

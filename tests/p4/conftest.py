import pytest

from p4src.compile import WEIR
from tests.p4.harness import STATEFUL, build, compiled
from tests.p4.nic import Nic
from tests.p4.stateful import Stateful


@pytest.fixture(scope="session", params=["as_built", "sanitized"])
def weir_harness(request, build_dir, tmp_path_factory):
    if request.param == "as_built":
        return build_dir / "tests/p4/p4_harness"
    return build(tmp_path_factory.mktemp("weir_p4"), *compiled(WEIR))


@pytest.fixture
def nic(weir_harness):
    with Nic(weir_harness) as running:
        yield running


@pytest.fixture(scope="session")
def stateful_harness(tmp_path_factory):
    return build(tmp_path_factory.mktemp("stateful_p4"), *compiled(STATEFUL))


@pytest.fixture
def stateful(stateful_harness):
    with Stateful(stateful_harness) as running:
        yield running

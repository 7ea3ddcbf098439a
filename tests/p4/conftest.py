import pytest

from p4src.compile import WEIR
from tests.p4.harness import build, compiled
from tests.p4.nic import Nic


@pytest.fixture(scope="session", params=["as_built", "sanitized"])
def weir_harness(request, build_dir, tmp_path_factory):
    if request.param == "as_built":
        return build_dir / "tests/p4/p4_harness"
    return build(tmp_path_factory.mktemp("weir_p4"), *compiled(WEIR))


@pytest.fixture
def nic(weir_harness):
    with Nic(weir_harness) as running:
        yield running

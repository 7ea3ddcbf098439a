import pytest

from tests.p4.nic import Nic, forward
from tests.policy.support import A, B


@pytest.fixture
def nic(build_dir):
    with Nic(build_dir / "tests/p4/p4_harness") as running:
        running.load(forward(B, A))
        yield running

import pytest

from tests.evasion.goals import RULES
from tests.support.engines import compile_rules


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("evasion") / "bundle"
    assert not compile_rules(RULES, path)["refused"]
    return path

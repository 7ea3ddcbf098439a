import pytest

from tests.support.rule_sets import all_et_open_compiled, et_open_compiled


@pytest.fixture(scope="session")
def et_open_bundle(shared, tmp_path_factory):
    return all_et_open_compiled(shared, tmp_path_factory.getbasetemp())[0]


@pytest.fixture(scope="session")
def et_open_report(shared, tmp_path_factory):
    return all_et_open_compiled(shared, tmp_path_factory.getbasetemp())[1]


@pytest.fixture(scope="session")
def raw_bundle(shared, tmp_path_factory):
    return et_open_compiled(shared, tmp_path_factory.getbasetemp())[0]


@pytest.fixture(scope="session")
def raw_rules_file(shared, tmp_path_factory):
    """The rules of `raw_bundle`, as they are written, for Suricata."""
    return et_open_compiled(shared, tmp_path_factory.getbasetemp())[1]

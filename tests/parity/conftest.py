import pytest

from tests.support.rule_sets import et_open_compiled, et_open_lines


@pytest.fixture(scope="session")
def et_open_bundle(shared, tmp_path_factory):
    return et_open_compiled(shared, tmp_path_factory.getbasetemp())[0]


@pytest.fixture(scope="session")
def et_open_report(shared, tmp_path_factory):
    return et_open_compiled(shared, tmp_path_factory.getbasetemp())[1]


@pytest.fixture(scope="session")
def loaded_rules_file(shared, et_open_report, tmp_path_factory):
    """The rules that Weir loads, as they are written, for Suricata."""
    refused = {refusal["sid"] for refusal in et_open_report["refused"]}
    path = tmp_path_factory.mktemp("loaded") / "loaded.rules"
    lines = et_open_lines(shared)
    path.write_bytes(b"".join(line.text for sid, line in lines.items() if sid not in refused))
    return path

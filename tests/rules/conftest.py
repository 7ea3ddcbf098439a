import pytest

from dfa_compiler.model import SourceFile
from dfa_compiler.rules import load_rules

ANY_TCP = "alert tcp any any -> any any"


@pytest.fixture
def load():
    """Loads the text or bytes of one rule file."""

    def load(data, **variables):
        data = data if isinstance(data, bytes) else data.encode()
        return load_rules([SourceFile("test.rules", data)], variables)

    return load


@pytest.fixture
def parse(load):
    """The rule with these options, which must load."""

    def parse(options="", header=ANY_TCP, **variables):
        loaded = load(f"{header} ({options} sid:7;)", **variables)
        assert loaded.refused == []
        return loaded.rules[0]

    return parse


@pytest.fixture
def refusal(load):
    """Why the rule with these options is refused."""

    def refusal(options="", header=ANY_TCP):
        loaded = load(f"{header} ({options} sid:7;)")
        assert loaded.rules == []
        return loaded.refused[0].reason

    return refusal

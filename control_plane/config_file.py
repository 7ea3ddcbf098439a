"""The YAML file of --config.

It is read as nodes rather than values. Nodes know their line, and they keep YAML from taking a
port range such as 20:21 for a number in base 60.
"""

import difflib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from control_plane.errors import UsageError
from control_plane.settings import CHECKSUM_MODES, FAILURE_MODES, STANDARD_INPUT, TARGETS

_YAML_TAGS = "tag:yaml.org,2002:"


class _BadNodeError(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}: {problem}")


def read_config(path: Path) -> dict[str, Any]:
    """The settings that the file gives, by their names in RunSettings."""
    try:
        with path.open("rb") as file:
            root = yaml.compose(file, yaml.SafeLoader)
        return {} if root is None else _settings(root, path.parent)
    except _BadNodeError as error:
        raise UsageError(f"{path}:{error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise UsageError(f"{path}: is not a YAML text file") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested too deeply") from None


def _settings(root: yaml.Node, folder: Path) -> dict[str, Any]:
    def path(node: yaml.Node) -> Path:
        given = Path(_text(node))
        return given if given == STANDARD_INPUT else folder / given

    readers: dict[str, Callable[[yaml.Node], object]] = {
        "rules": lambda node: list(map(path, _items(node))),
        "ports": lambda node: list(map(_text, _items(node))),
        "eal": lambda node: list(map(_text, _items(node))),
        "target": lambda node: _choice(node, TARGETS),
        "read": path,
        "write": path,
        "log-dir": path,
        "log-payload": _switch,
        "log-packet": _switch,
        "vars": _variables,
        "ips": _switch,
        "midstream": _switch,
        "checksums": lambda node: _choice(node, CHECKSUM_MODES),
        "prefilter": _switch,
        "workers": _count,
        "policy": path,
        "host-failure": lambda node: _choice(node, FAILURE_MODES),
        "flow-table-full": lambda node: _choice(node, FAILURE_MODES),
        "p4runtime": _text,
        "tls-cert": path,
        "tls-key": path,
        "tls-ca": path,
        "metrics": _text,
    }
    settings = {}
    for key, value in _pairs(root):
        if key.value not in readers:
            (nearest,) = difflib.get_close_matches(key.value.lower(), readers, n=1, cutoff=0)
            raise _BadNodeError(key, f"unknown setting '{key.value}'; the nearest is '{nearest}'")
        settings[key.value.replace("-", "_")] = readers[key.value](value)
    return settings


def _pairs(node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise _BadNodeError(node, "expected lines of the form 'name: value'")
    seen = set()
    for key, value in node.value:
        if _text(key) in seen:
            raise _BadNodeError(key, f"'{key.value}' is given twice")
        seen.add(key.value)
        yield key, value


def _items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _refuse_tag(node: yaml.Node) -> None:
    if not node.tag.startswith(_YAML_TAGS):
        raise _BadNodeError(node, "a value that begins with ! must be in quotes")


def _text(node: yaml.Node) -> str:
    _refuse_tag(node)
    if not isinstance(node, yaml.ScalarNode) or not node.value or "\0" in node.value:
        raise _BadNodeError(node, "expected one value")
    return str(node.value)


def _variables(node: yaml.Node) -> dict[str, str]:
    return {key.value: _variable(value) for key, value in _pairs(node)}


def _variable(node: yaml.Node) -> str:
    """Without quotes, a rule's list is a YAML list too."""
    _refuse_tag(node)
    if isinstance(node, yaml.SequenceNode):
        return f"[{','.join(map(_text, node.value))}]"
    return _text(node)


def _switch(node: yaml.Node) -> bool:
    value = yaml.SafeLoader.bool_values.get(_text(node).lower())
    if value is None:
        raise _BadNodeError(node, f"expected true or false, not '{node.value}'")
    return bool(value)


def _choice(node: yaml.Node, choices: Sequence[str]) -> str:
    if _text(node) not in choices:
        raise _BadNodeError(node, f"expected {' or '.join(choices)}, not '{node.value}'")
    return _text(node)


def _count(node: yaml.Node) -> int:
    try:
        return int(_text(node))
    except ValueError:
        raise _BadNodeError(node, f"expected a whole number, not '{node.value}'") from None

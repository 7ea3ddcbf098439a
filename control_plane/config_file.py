"""The YAML file of --config."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from control_plane.bounds import BOUNDS
from control_plane.settings import CHECKSUM_MODES, FAILURE_MODES, STANDARD_INPUT, TARGETS
from control_plane.suricata_vars import read_suricata_vars
from control_plane.yaml_nodes import document, items, text, variable
from control_plane.yaml_text import BadYamlError


def read_config(path: Path) -> dict[str, Any]:
    """The settings that the file gives, by their names in RunSettings."""
    with document(path) as root:
        return {} if root is None else _settings(root, path.parent)


def _settings(root: yaml.Node, folder: Path) -> dict[str, Any]:
    def path(node: yaml.Node) -> Path:
        given = Path(text(node))
        return given if given == STANDARD_INPUT else folder / given

    readers: dict[str, Callable[[yaml.Node], object]] = {
        "rules": lambda node: list(map(path, items(node))),
        "ports": lambda node: list(map(text, items(node))),
        "eal": lambda node: list(map(text, items(node))),
        "target": lambda node: _choice(node, TARGETS),
        "read": path,
        "write": path,
        "log-dir": path,
        "log-payload": _switch,
        "log-packet": _switch,
        "vars": _variables,
        "vars-from": lambda node: read_suricata_vars(path(node)),
        "ips": _switch,
        "midstream": _switch,
        "checksums": lambda node: _choice(node, CHECKSUM_MODES),
        "prefilter": _switch,
        "workers": _count,
        "policy": path,
        "host-failure": lambda node: _choice(node, FAILURE_MODES),
        "flow-table-full": lambda node: _choice(node, FAILURE_MODES),
        "p4runtime": text,
        "tls-cert": path,
        "tls-key": path,
        "tls-ca": path,
        "metrics": text,
        **{bound.name: _count for bound in BOUNDS},
    }
    settings: dict[str, Any] = {}
    for key, value in _pairs(root, str.lower):
        if (name := key.value.lower()) not in readers:
            (nearest,) = difflib.get_close_matches(name, readers, n=1, cutoff=0)
            raise BadYamlError(key, f"unknown setting '{key.value}'; the nearest is '{nearest}'")
        settings[name.replace("-", "_")] = readers[name](value)
    if "vars_from" in settings:
        settings["vars"] = settings.pop("vars_from") | settings.get("vars", {})
    return settings


def _pairs(
    node: yaml.Node, fold: Callable[[str], str] = str
) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise BadYamlError(node, "expected lines of the form 'name: value'")
    seen = set()
    for key, value in node.value:
        if (name := fold(text(key))) in seen:
            raise BadYamlError(key, f"'{key.value}' is given twice")
        seen.add(name)
        yield key, value


def _variables(node: yaml.Node) -> dict[str, str]:
    for key, _ in _pairs(node):
        if key.value in ("address-groups", "port-groups"):
            raise BadYamlError(key, "this is Suricata's form; name that file with --vars-from")
    return {key.value: variable(value) for key, value in _pairs(node)}


def _switch(node: yaml.Node) -> bool:
    value = yaml.SafeLoader.bool_values.get(text(node).lower())
    if value is None:
        raise BadYamlError(node, f"expected true or false, not '{node.value}'")
    return bool(value)


def _choice(node: yaml.Node, choices: Sequence[str]) -> str:
    if (choice := text(node).lower()) not in choices:
        raise BadYamlError(node, f"expected {' or '.join(choices)}, not '{node.value}'")
    return choice


def _count(node: yaml.Node) -> int:
    try:
        return int(text(node))
    except ValueError:
        raise BadYamlError(node, f"expected a whole number, not '{node.value}'") from None

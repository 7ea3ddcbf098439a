"""The `vars` of an existing suricata.yaml, for --vars-from."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from control_plane import yaml_nodes as nodes
from control_plane.errors import UsageError

_GROUPS = ("address-groups", "port-groups")
_MOST_INCLUDES = 256


def read_suricata_vars(path: Path) -> dict[str, str]:
    variables = dict(_Reader().file(path, ()))
    if not variables:
        raise UsageError(f"{path}: has no address-groups or port-groups under 'vars'")
    return variables


class _Reader:
    """As Suricata, it follows `include` and `!include`, and takes `a.b: c` for `a: {b: c}`."""

    def __init__(self) -> None:
        self._files = 0

    def file(self, path: Path, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        self._files += 1
        if self._files > _MOST_INCLUDES:
            raise UsageError(f"{path}: too many includes; does a file include itself?")
        with nodes.document(path) as root:
            return [] if root is None else list(self._walk(root, keys, path.parent))

    def _walk(
        self, node: yaml.Node, keys: tuple[str, ...], folder: Path
    ) -> Iterator[tuple[str, str]]:
        match keys:
            case (*_, "include") if len(keys) <= 3 and keys[0] in ("include", "vars"):
                for item in nodes.items(node):
                    yield from self.file(folder / nodes.text(item), keys[:-1])
            case ("vars", group, name) if group in _GROUPS:
                yield name, nodes.variable(node)
            case () | ("vars",) | ("vars", _):
                if node.tag == "!include" and isinstance(node, yaml.ScalarNode):
                    yield from self.file(folder / node.value, keys)
                elif isinstance(node, yaml.MappingNode):
                    for key, value in node.value:
                        yield from self._walk(value, (*keys, *nodes.text(key).split(".")), folder)

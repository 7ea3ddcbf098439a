"""A YAML file of settings.

It is read as nodes rather than values. Nodes know their line, and they keep YAML from taking a
port range such as 20:21 for a number in base 60.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml

from control_plane.errors import UsageError
from control_plane.yaml_text import BadYamlError, compose
from dfa_compiler.text_files import decode

_YAML_TAGS = "tag:yaml.org,2002:"


@contextlib.contextmanager
def document(path: Path) -> Iterator[yaml.Node | None]:
    """Yields the root, and reports a fault in the file, or a BadYamlError, with its line."""
    try:
        yield compose(decode(path.read_bytes()))
    except BadYamlError as error:
        raise UsageError(f"{path}:{error}") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested too deeply") from None


def items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _refuse_tag(node: yaml.Node) -> None:
    if not node.tag.startswith(_YAML_TAGS):
        raise BadYamlError(node, "a value that begins with ! must be in quotes")


def text(node: yaml.Node) -> str:
    _refuse_tag(node)
    if not isinstance(node, yaml.ScalarNode) or not node.value or "\0" in node.value:
        raise BadYamlError(node, "expected one value")
    return str(node.value)


def variable(node: yaml.Node) -> str:
    """Without quotes, a rule's list is a YAML list too."""
    _refuse_tag(node)
    if isinstance(node, yaml.SequenceNode):
        return f"[{','.join(map(text, node.value))}]"
    return text(node)

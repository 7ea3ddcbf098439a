"""A YAML file of settings.

It is read as nodes rather than values. Nodes know their line, and they keep YAML from taking a
port range such as 20:21 for a number in base 60.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml

from control_plane.errors import UsageError
from dfa_compiler.text_files import decode

_YAML_TAGS = "tag:yaml.org,2002:"


@contextlib.contextmanager
def document(path: Path) -> Iterator[yaml.Node | None]:
    """Yields the root, and reports a fault in the file, or a BadNodeError, with its line."""
    try:
        yield yaml.compose(decode(path.read_bytes()), yaml.SafeLoader)
    except BadNodeError as error:
        raise UsageError(f"{path}:{error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise UsageError(f"{path}: is not a YAML text file") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested too deeply") from None


class BadNodeError(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}: {problem}")


def items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _refuse_tag(node: yaml.Node) -> None:
    if not node.tag.startswith(_YAML_TAGS):
        raise BadNodeError(node, "a value that begins with ! must be in quotes")


def text(node: yaml.Node) -> str:
    _refuse_tag(node)
    if not isinstance(node, yaml.ScalarNode) or not node.value or "\0" in node.value:
        raise BadNodeError(node, "expected one value")
    return str(node.value)


def variable(node: yaml.Node) -> str:
    """Without quotes, a rule's list is a YAML list too."""
    _refuse_tag(node)
    if isinstance(node, yaml.SequenceNode):
        return f"[{','.join(map(text, node.value))}]"
    return text(node)

"""A YAML file whose values know their line, checked against a JSON schema."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import yaml

from control_plane.policy.model import PolicyError
from control_plane.yaml_text import BadYamlError, compose

if TYPE_CHECKING:
    import jsonschema

_Steps = tuple[str | int, ...]

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,19}")
_SWITCHES = {"true": True, "yes": True, "false": False, "no": False}
# Aliases can make a small file expand without bound.
_MOST_VALUES = 500_000
_KINDS = {
    "object": "lines of the form 'name: value'",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
}


_OTHER_TOOLS_WORDS = {
    **dict.fromkeys(("drop", "block", "reject"), "deny"),
    **dict.fromkeys(("allow", "accept", "pass", "alert"), "permit"),
}


def nearest(name: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    by_lower_case = {each.lower(): each for each in known}
    word = str(name).lower()
    if _OTHER_TOOLS_WORDS.get(word) in by_lower_case:
        word = _OTHER_TOOLS_WORDS[word]
    found = difflib.get_close_matches(word, by_lower_case, n=1, cutoff=0)
    return f"the nearest is '{by_lower_case[found[0]]}'" if found else "none is defined"


@dataclass(frozen=True)
class Value:
    """A part of the document. One that the file leaves out has no data."""

    data: Any
    steps: _Steps
    path: Path
    lines: dict[_Steps, int]

    def __bool__(self) -> bool:
        return self.data is not None

    def __getitem__(self, step: str | int) -> "Value":
        data = self.data[step] if isinstance(step, int) else (self.data or {}).get(step)
        return Value(data, (*self.steps, step), self.path, self.lines)

    def __iter__(self) -> Iterator["Value"]:
        """A single value stands for a list of one."""
        if isinstance(self.data, list):
            yield from (self[index] for index in range(len(self.data)))
        elif self:
            yield self

    def items(self) -> Iterator[tuple[str, "Value"]]:
        return ((name, self[name]) for name in self.data or {})

    @property
    def text(self) -> str:
        return str(self.data).lower() if isinstance(self.data, bool) else str(self.data)

    @property
    def where(self) -> str:
        steps = self.steps
        while steps and steps not in self.lines:
            steps = steps[:-1]
        return f"{self.path}:{self.lines.get(steps, 1)}"

    def fail(self, problem: str) -> NoReturn:
        raise PolicyError(f"{self.where}: {problem}")


class _Shape:
    """A part of the schema. It tells keywords, whose case is free, from the user's own names."""

    def __init__(self, part: Any, whole: dict[str, Any]) -> None:
        part = part or {}
        while "$ref" in part or "else" in part:
            part = part.get("else") or whole["$defs"][part["$ref"].rpartition("/")[2]]
        self._part: dict[str, Any] = part
        self._whole = whole

    def key(self, text: str) -> str:
        return text.lower() if text.lower() in self._part.get("properties", ()) else text

    def choice(self, text: str) -> str:
        return text.lower() if text.lower() in self._part.get("enum", ()) else text

    def member(self, name: str) -> "_Shape":
        others = self._part.get("additionalProperties")
        return _Shape(self._part.get("properties", {}).get(name, others), self._whole)

    def item(self) -> "_Shape":
        return _Shape(self._part.get("items", self._part), self._whole)


def parse_document(path: Path, text: str, schema: dict[str, Any]) -> Value:
    root = Value(None, (), path, {})
    try:
        node = compose(text)
        data = None if node is None else _plain(node, (), root, _Shape(schema, schema))
    except BadYamlError as error:
        raise PolicyError(f"{path}:{error}") from None
    except RecursionError:
        raise PolicyError(f"{path}: is nested too deeply") from None

    root = Value({} if data is None else data, (), path, root.lines)
    # Imported here because only the process that reads a file needs it.
    import jsonschema

    if errors := list(jsonschema.Draft202012Validator(schema).iter_errors(root.data)):
        # A misspelt name also leaves a required one missing, and is the better clue.
        _explain(min(errors, key=lambda error: error.validator == "required"), root)
    return root


def _plain(node: yaml.Node, steps: _Steps, root: Value, shape: _Shape) -> Any:
    """Unlike YAML 1.1, this never takes a MAC or an IPv6 address for a number in base 60."""
    root.lines.setdefault(steps, node.start_mark.line + 1)
    here = Value(None, steps, root.path, root.lines)
    if len(root.lines) > _MOST_VALUES:
        here.fail(f"the file has more than {_MOST_VALUES:,} values")
    if not node.tag.startswith("tag:yaml.org,2002:"):
        here.fail("a value that begins with ! must be in quotes")
    if isinstance(node, yaml.SequenceNode):
        each = shape.item()
        return [_plain(item, (*steps, at), root, each) for at, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and not node.value:
            return None
        if _WHOLE_NUMBER.fullmatch(node.value):
            return int(node.value)
        word = shape.choice(node.value)
        return word if node.style else _SWITCHES.get(word.lower(), word)

    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            here.fail(f"expected {_KINDS['object']}")
        name = shape.key(key.value)
        root.lines[*steps, name] = key.start_mark.line + 1
        if name in mapping:
            here[name].fail(f"'{name}' is given twice")
        mapping[name] = _plain(value, (*steps, name), root, shape.member(name))
    return mapping


def _explain(error: "jsonschema.ValidationError", root: Value) -> NoReturn:
    value = root
    for step in error.absolute_path:
        value = value[step]
    name = next((step for step in reversed(value.steps) if isinstance(step, str)), "the file")
    schema: Any = error.schema
    expected: Any = error.validator_value
    match error.validator:
        case "additionalProperties":
            unknown = next(key for key in value.data if key not in schema["properties"])
            hint = nearest(unknown, schema["properties"])
            value[unknown].fail(f"unknown name '{unknown}'; {hint}")
        case "required":
            value.fail(f"'{next(key for key in expected if key not in value.data)}' is missing")
        case _ if not value or error.validator in ("minItems", "minProperties", "minLength"):
            value.fail(f"'{name}' is empty")
        case "enum":
            value.fail(f"unknown {name} '{value.text}'; {nearest(value.text, expected)}")
        case "type":
            kind = expected if isinstance(expected, str) else expected[0]
            value.fail(f"'{name}' takes {schema.get('title', _KINDS[kind])}")
        case "minimum" | "maximum":
            value.fail(f"'{name}' must be from {schema['minimum']} to {schema['maximum']}")
        case _:
            value.fail(error.message)

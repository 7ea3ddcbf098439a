"""YAML as people type and paste it: tabs are taken, and what only looks right is refused."""

import re

import yaml

from dfa_compiler.text_files import CURLY_QUOTES, NO_BREAK_SPACE, NUL_BYTES

_TAB_INDENT = re.compile(r"^ *\t[ \t]*+[^\s#]", re.MULTILINE)
_SPACE_INDENT = re.compile(r"^ ++[^\s#]", re.MULTILINE)


class BadYamlError(Exception):
    """The message begins with the line."""

    def __init__(self, place: yaml.Node | int, problem: str) -> None:
        """`place` is a node, or the number of lines before the fault."""
        before = place if isinstance(place, int) else place.start_mark.line
        super().__init__(f"{before + 1}: {problem}")


class _Loader(yaml.SafeLoader):
    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.peek() == "\t":
            self.forward()
            # Stops at every other column put a further tab level with what follows "- ".
            self.column += self.column % 2
            super().scan_to_next_token()

    def scan_plain(self) -> yaml.ScalarToken:
        token: yaml.ScalarToken = super().scan_plain()
        line = token.start_mark.line
        if token.value.startswith(CURLY_QUOTES):
            raise BadYamlError(line, "curly quotes must be replaced by straight ones")
        if NO_BREAK_SPACE in token.value:
            raise BadYamlError(line, "no-break spaces must be replaced by plain ones")
        return token


def compose(text: str) -> yaml.Node | None:
    """Raises BadYamlError, or RecursionError."""
    text = re.sub(r"\r\n?", "\n", text)

    def error_at(position: int, problem: str) -> BadYamlError:
        return BadYamlError(text.count("\n", 0, position), problem)

    if (tab := _TAB_INDENT.search(text)) and _SPACE_INDENT.search(text):
        # What that means depends on the width of a tab in the writer's editor.
        raise error_at(tab.start(), "not valid YAML: a tab indents this line, and spaces others")
    try:
        root: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        hint = "; put a regex in single quotes" if "escape" in str(error.problem) else ""
        raise BadYamlError(line, f"not valid YAML: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        cause = NUL_BYTES if "\0" in text else "it has a control character"
        raise error_at(error.position, f"not valid YAML: {cause}") from None
    return root

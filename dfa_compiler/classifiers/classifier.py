from dataclasses import dataclass

from dfa_compiler.model import CompileError


@dataclass(frozen=True)
class Classifier:
    name: str
    id: int
    pattern: str
    """PCRE syntax without slashes. It is matched against bytes, and taken as UTF-8."""
    classes: int = 0
    sticks: bool = False
    """Whether the classes stay with the flow, and not only with the packet that matched."""
    flags: str = ""
    """Any of `i` and `s`."""


class ClassifierError(CompileError):
    def __init__(self, classifier: Classifier, reason: str) -> None:
        super().__init__(classifier, reason)
        self.classifier = classifier
        self.reason = reason

    def __str__(self) -> str:
        return f"classifier '{self.classifier.name}' (/{self.classifier.pattern}/): {self.reason}"


class PatternError(Exception):
    """Why a pattern is refused, before its classifier is known."""

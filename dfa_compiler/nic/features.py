"""The parts of the extern that a smaller firmware may leave out. See microc/features.h."""

from collections.abc import Iterable

from dfa_compiler.model import CompileError

FEATURES = ("filter", "placement", "arming", "lanes", "bodies", "classifiers")


def feature_flags(wanted: Iterable[str]) -> list[str]:
    """The C compiler's flags for an extern that has only these features."""
    names = set(wanted)
    if unknown := sorted(names.difference(FEATURES)):
        raise CompileError(f"there is no feature '{unknown[0]}', only {', '.join(FEATURES)}")
    return [f"-DWEIR_WITH_{name.upper()}=0" for name in FEATURES if name not in names]

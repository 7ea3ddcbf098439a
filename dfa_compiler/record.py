"""Dataclasses and flags that are cheap to define and to make.

A frozen dataclass takes a millisecond to define, which every start would pay a hundred times, and
sets each field through a call. These are frozen only for mypy.
"""

import dataclasses
import enum
import functools
import operator
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
F = TypeVar("F", bound=enum.IntFlag)


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True, slots=True)`."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or one is worked out from the signature.
    made: Any = dataclasses.dataclass(cls, slots=True, eq=False, repr=False)
    names = [field.name for field in dataclasses.fields(made)]
    values = operator.attrgetter(*names)

    def equals(self: T, other: object) -> bool:
        return type(other) is type(self) and values(self) == values(other)

    def describe(self: T) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__qualname__}({fields})"

    made.__eq__ = equals
    made.__hash__ = lambda self: hash(values(self))
    made.__repr__ = describe
    return made  # type: ignore[no-any-return]


@dataclass_transform()
def mutable_record(cls: type[T]) -> type[T]:
    """For a record that is built in steps. It must not change once it is hashed."""
    return record(cls)


def cached_operators(cls: type[F]) -> type[F]:
    """Python works out each operation on flags in several calls, and rules need only a few."""
    for name in ("__or__", "__and__", "__invert__", "__contains__"):
        setattr(cls, name, functools.cache(getattr(cls, name)))
    return cls

"""Reads assumptions.toml. As a program, prints its table for docs/agilio.md."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Assumption:
    name: str
    claim: str
    file: str
    marks: list[str]
    stage: str
    probe: str


def read_assumptions() -> list[Assumption]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return [Assumption(name, **members) for name, members in listed.items()]


def as_table() -> str:
    rows = (f"| `{it.name}` | {it.claim} | `{it.file}` |\n" for it in read_assumptions())
    return "| Name | Assumption | File |\n|---|---|---|\n" + "".join(rows)


if __name__ == "__main__":
    print(as_table(), end="")

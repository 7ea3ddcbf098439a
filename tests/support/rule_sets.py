"""Parsed rules for the reference matcher, and ET Open, which is compiled once for all tests."""

import functools
import re
from typing import NamedTuple

from dfa_compiler.model import SourceFile
from dfa_compiler.rules import load_rules
from tests.support.engines import compile_rules

_ET_OPEN = "data/rules/et-open"


class Line(NamedTuple):
    file_name: str
    number: int
    text: bytes


def parse_all(path):
    loaded = _load([path])
    assert not loaded.refused, loaded.refused
    return loaded.rules


@functools.cache
def et_open_lines(shared):
    """Each enabled rule by its sid, found without the product's parser."""
    return {
        int(sid[1]): Line(path.name, number, text)
        for path in _et_open_files(shared)
        for number, text in enumerate(path.read_bytes().splitlines(keepends=True), 1)
        if not text.startswith(b"#") and (sid := re.search(rb"[(;] *sid: *(\d+)", text))
    }


@functools.cache
def et_open_rules(shared):
    return _load(_et_open_files(shared)).rules


@functools.cache
def et_open_compiled(shared, folder):
    """Returns the bundle and the compiler's report."""
    bundle = folder / "et-open.bundle"
    return bundle, compile_rules(shared / _ET_OPEN, bundle)


def _et_open_files(shared):
    return sorted((shared / _ET_OPEN).glob("*.rules"))


def _load(paths):
    return load_rules([SourceFile(str(path), path.read_bytes()) for path in paths], {})

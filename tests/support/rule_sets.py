"""Parsed rules for the reference matcher, and the published sets, each compiled once."""

import functools
import re
from typing import NamedTuple

from dfa_compiler.model import Base64Decode, Size, SourceFile
from dfa_compiler.rules import load_rules
from tests.support.engines import compile_rules

_ET_OPEN = "data/rules/et-open"
_SNORT_2 = "data/rules/snort2-community/community.rules"
_SNORT_3 = "data/rules/snort3-community/snort3-community.rules"
_RAW_HEADER = re.compile(rb"\w+ (?:ip|tcp|udp|icmp)\b")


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
    return _lines(sorted((shared / _ET_OPEN).glob("*.rules")), rb"(?!#)")


def snort_twin_lines(shared):
    """Snort 2's and Snort 3's lines, for the sids that have one rev in both.

    Most of Snort 2's are published commented out.
    """
    two = _lines([shared / _SNORT_2], rb"(?:# ?)?(?=alert )")
    three = _lines([shared / _SNORT_3], rb"(?!#)")
    twins = [sid for sid in two if sid in three and _rev(two[sid]) == _rev(three[sid])]
    return {sid: two[sid] for sid in twins}, {sid: three[sid] for sid in twins}


def with_flowbit_setters(lines, chosen):
    return {
        sid: line
        for sid, line in lines.items()
        if sid in chosen or b"flowbits:set" in line.text.replace(b" ", b"")
    }


def parse_lines(lines):
    """The rules that load."""
    return load_rules([SourceFile("lines.rules", _joined(lines))], {}).rules


def write_lines(path, lines):
    path.write_bytes(_joined(lines))
    return path


@functools.cache
def et_open_rules(shared):
    """The raw rules: those that need no parser, and that the reference matcher can judge."""
    lines = et_open_lines(shared).values()
    raw = parse_lines(line for line in lines if _RAW_HEADER.match(line.text))
    return [rule for rule in raw if _is_raw(rule)]


@functools.cache
def et_open_compiled(shared, folder):
    """Returns the bundle of the raw rules, and the file that it was made from."""
    lines, bundle = et_open_lines(shared), folder / "raw.bundle"
    source = write_lines(folder / "raw.rules", (lines[rule.sid] for rule in et_open_rules(shared)))
    assert not compile_rules(source, bundle)["refused"]
    return bundle, source


@functools.cache
def all_et_open_compiled(shared, folder):
    """Returns the bundle and the compiler's report."""
    bundle = folder / "et-open.bundle"
    return bundle, compile_rules(shared / _ET_OPEN, bundle)


def _is_raw(rule):
    beyond = rule.services or rule.buffers or rule.xbits or rule.flowints or rule.bypass
    return not beyond and not any(isinstance(test, Size | Base64Decode) for test in rule.payload)


def _lines(paths, prefix):
    return {
        int(sid[1]): Line(path.name, number, text[start.end() :])
        for path in paths
        for number, text in enumerate(path.read_bytes().splitlines(keepends=True), 1)
        if (start := re.match(prefix, text)) and (sid := re.search(rb"[(;] *sid: *(\d+)", text))
    }


def _rev(line):
    return re.search(rb"; *rev: *(\d+)", line.text)[1]


def _joined(lines):
    return b"".join(line.text.rstrip() + b"\n" for line in lines)


def _load(paths):
    return load_rules([SourceFile(str(path), path.read_bytes()) for path in paths], {})

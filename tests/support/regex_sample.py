"""Makes bytes that a regex probably matches. The reference matcher has the last word."""

import re
import warnings
from re import _constants as codes
from re import _parser as parser

from dfa_compiler.model import PcreOption

_PCRE_SPELLINGS = [(rb"\(\?<(?=\w)", rb"(?P<"), (rb"\\x([0-9a-fA-F])(?![0-9a-fA-F])", rb"\\x0\1")]
_CATEGORIES = {
    codes.CATEGORY_DIGIT: rb"\d",
    codes.CATEGORY_NOT_DIGIT: rb"\D",
    codes.CATEGORY_SPACE: rb"\s",
    codes.CATEGORY_NOT_SPACE: rb"\S",
    codes.CATEGORY_WORD: rb"\w",
    codes.CATEGORY_NOT_WORD: rb"\W",
}
_PLAIN_BYTES = frozenset(b"ghijk456")


def sample(pcre, rng):
    """Empty for syntax that Python does not know."""
    pattern = pcre.pattern
    for theirs, ours in _PCRE_SPELLINGS:
        pattern = re.sub(theirs, ours, pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parser.parse(pattern, re.VERBOSE if PcreOption.EXTENDED in pcre.options else 0)
    except re.error:
        return b""
    return _sequence(tree, rng, {})


def _sequence(nodes, rng, groups):
    return b"".join(_node(code, argument, rng, groups) for code, argument in nodes)


def _node(code, argument, rng, groups):
    match code:
        case codes.LITERAL:
            return bytes([argument])
        case codes.NOT_LITERAL:
            return _one_of(_PLAIN_BYTES - {argument}, rng)
        case codes.ANY:
            return _one_of(_PLAIN_BYTES, rng)
        case codes.IN:
            return _one_of(_members(argument), rng)
        case codes.BRANCH:
            return _sequence(rng.choice(argument[1]), rng, groups)
        case codes.SUBPATTERN:
            groups[argument[0]] = _sequence(argument[3], rng, groups)
            return groups[argument[0]]
        case codes.ATOMIC_GROUP:
            return _sequence(argument, rng, groups)
        case codes.GROUPREF:
            return groups.get(argument, b"")
        case codes.MAX_REPEAT | codes.MIN_REPEAT | codes.POSSESSIVE_REPEAT:
            least, most, body = argument
            times = rng.randint(least, min(most, least + 2))
            return b"".join(_sequence(body, rng, groups) for _ in range(times))
    return b""


def _members(items):
    members = set()
    for code, argument in items:
        if code is codes.LITERAL:
            members.add(argument)
        elif code is codes.RANGE:
            members.update(range(argument[0], argument[1] + 1))
        elif code is codes.CATEGORY:
            members.update(map(ord, re.findall(_CATEGORIES[argument], bytes(range(256)))))
    if items[0][0] is codes.NEGATE:
        return _PLAIN_BYTES - members or set(range(256)) - members
    return members


def _one_of(members, rng):
    return bytes([rng.choice(sorted(members))]) if members else b""

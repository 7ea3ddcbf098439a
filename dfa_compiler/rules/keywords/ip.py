"""The keywords that test the IP header."""

import re
from dataclasses import replace

from dfa_compiler.inspection import Fact
from dfa_compiler.model import Field, FieldTest, Protocol
from dfa_compiler.rules.comparisons import compare, compared_field, comparison, split_operator
from dfa_compiler.rules.dialects import Dialect
from dfa_compiler.rules.draft import Draft, Keyword
from dfa_compiler.rules.errors import RuleError, shown
from dfa_compiler.rules.values import U8, U16, choice, integer, unquoted

_OPTION_NUMBERS = {
    "eol": 0,
    "nop": 1,
    "sec": 2,
    "lsrr": 3,
    "ts": 4,
    "esec": 5,
    "rr": 7,
    "satid": 8,
    "ssrr": 9,
}
# Not read from /etc/protocols, so that a rule means the same on every machine.
_PROTOCOL_NUMBERS = {
    "icmp": 1,
    "igmp": 2,
    "ipencap": 4,
    "tcp": 6,
    "egp": 8,
    "udp": 17,
    "ipv6": 41,
    "rsvp": 46,
    "gre": 47,
    "esp": 50,
    "ah": 51,
    "ipv6-icmp": 58,
    "eigrp": 88,
    "ospf": 89,
    "pim": 103,
    "vrrp": 112,
    "l2tp": 115,
    "sctp": 132,
}
_VERSIONS = {"ipv4": Fact.IPV4, "ip4": Fact.IPV4, "ipv6": Fact.IPV6, "ip6": Fact.IPV6}
_FRAGMENT_BITS = {"M": 1, "D": 2, "R": 4}
_ALL_FRAGMENT_BITS = sum(_FRAGMENT_BITS.values())
_FRAGBITS = re.compile(r"(?P<before>[+*!]?)(?P<letters>[MDR]+)(?P<after>[+*!]?)")
_FRAGMENT_UNIT = 8


def _ttl(draft: Draft, text: str) -> None:
    # Snort's open ranges, -5 and 5-, include their end.
    if text.startswith("-"):
        text = "<=" + text[1:]
    elif text.endswith("-"):
        text = ">=" + text[:-1].rstrip()
    draft.test_packet(comparison(Field.TTL, text, U8))


def _tos(draft: Draft, text: str) -> None:
    operator, number = split_operator(unquoted(text).lower())
    value = integer("0" + number if number.startswith("x") else number, 0, U8)
    draft.test_packet(compare(Field.TOS, operator, value, U8))


def _ipopts(draft: Draft, text: str) -> None:
    tests = {
        name: FieldTest(Field.IP_OPTIONS, 1 << number, 1 << number, mask=1 << number)
        for name, number in _OPTION_NUMBERS.items()
    }
    tests["any"] = FieldTest(Field.IP_OPTIONS, 0, 0, negated=True)
    draft.test_packet(choice(text, tests))


def _sameip(draft: Draft, _text: str) -> None:
    draft.test_packet(FieldTest(Field.SAME_ADDRESS, 1, 1))


def _ip_proto(draft: Draft, text: str) -> None:
    if draft.header.transport.protocol is not Protocol.IP:
        raise RuleError("needs a rule whose protocol is ip")
    operator, name = split_operator(unquoted(text))
    number = choice(name, _PROTOCOL_NUMBERS) if name[:1].isalpha() else integer(name, 0, U8)
    draft.test_packet(compare(Field.IP_PROTOCOL, operator, number, U8))


def _l3_proto(draft: Draft, text: str) -> None:
    draft.needs |= choice(text, _VERSIONS)
    if Fact.IPV4 | Fact.IPV6 in draft.needs | draft.header.transport.needs:
        raise RuleError("the rule already names the other version")


def _fragbits(draft: Draft, text: str) -> None:
    form = _FRAGBITS.fullmatch("".join(text.upper().split()))
    if not form or (form["before"] and form["after"]):
        raise RuleError(
            f"expected the letters M, D, R and at most one of + * !, found {shown(text)}"
        )
    bits = sum(_FRAGMENT_BITS[letter] for letter in set(form["letters"]))
    all_set = FieldTest(Field.FRAGMENT_BITS, bits, bits, mask=bits)
    tests = {
        "": FieldTest(Field.FRAGMENT_BITS, bits, bits),
        "+": all_set,
        "*": FieldTest(Field.FRAGMENT_BITS, 0, 0, mask=bits, negated=True),
        "!": replace(all_set, negated=True),
    }
    draft.test_packet(tests[form["before"] or form["after"]])
    if form["before"] == "+":
        # Suricata's +M asks for one more bit besides; Snort's M+ does not.
        others = _ALL_FRAGMENT_BITS & ~bits
        draft.test_packet(FieldTest(Field.FRAGMENT_BITS, 0, 0, mask=others, negated=True))


def _fragoffset(draft: Draft, text: str) -> None:
    # Suricata compares the header's field, as it reads it in IPv4. Snort and the model count bytes.
    unit = _FRAGMENT_UNIT if draft.dialect is Dialect.SURICATA else 1
    test = comparison(Field.FRAGMENT_OFFSET, text, U16)
    draft.test_packet(replace(test, low=test.low * unit, high=test.high * unit))


KEYWORDS = {
    "ttl": Keyword(_ttl),
    "tos": Keyword(_tos),
    "id": compared_field(Field.IP_ID, U16),
    "ipopts": Keyword(_ipopts),
    "sameip": Keyword(_sameip, takes_value=False),
    "ip_proto": Keyword(_ip_proto),
    "l3_proto": Keyword(_l3_proto),
    "fragbits": Keyword(_fragbits),
    "fragoffset": Keyword(_fragoffset),
}
